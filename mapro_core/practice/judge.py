"""The simulated judge and critic. They see a prompt's habits, but through noise."""

import math
import random

from mapro_core.practice.briefing import Briefing, Fields
from mapro_core.practice.mutator import addition
from mapro_core.practice.script import Part, stock_edits

NOISE = 0.07  # the standard deviation of a score
FLAWLESS, LOWEST = 0.9, 0.05  # the mean score of a prompt with no habit, and the least that any gets
ROWS_OF_A_KIND = 0.08  # the judge's guess at the share of rows that one rule covers
FAULTY_OUTPUT, FAULTY_MESSAGE = 0.8, 0.7  # what is left of a score when the text itself shows a habit


def judge_pool(briefing: Briefing) -> Fields:
    part, outputs = briefing.script.parts[briefing.sheet["agent"]], briefing.each("output")
    fields = {}
    for name, prompt in _candidates(briefing).items():
        shown = part.habit_in(outputs[name])
        worth = _reliability(part, prompt) * (FAULTY_OUTPUT if shown else 1)
        fields[name] = {
            "reason": shown.blame if shown else "It does its job here.",
            "score": _noisy(worth, briefing.rng),
        }
    return fields


def judge_handoff(briefing: Briefing) -> Fields:
    sender, receiver = (briefing.script.parts[briefing.sheet[end]] for end in ("sender", "receiver"))
    fields = {}
    for name, message in briefing.each("message").items():
        shown = sender.habit_in(message)
        scores = {
            candidate: _noisy(_reliability(receiver, prompt, message) * (FAULTY_MESSAGE if shown else 1), briefing.rng)
            for candidate, prompt in _candidates(briefing).items()
        }
        fields[name] = {"reason": shown.blame if shown else "The message is sound.", **scores}
    return fields


def criticise(briefing: Briefing) -> Fields:
    part = briefing.script.parts[briefing.sheet["agent"]]
    worths = {name: _reliability(part, prompt) for name, prompt in _candidates(briefing).items()}
    best, worst = max(worths, key=worths.__getitem__), min(worths, key=worths.__getitem__)
    return {"good": [best], "bad": [worst] if worths[worst] < worths[best] else []}


def degrade(briefing: Briefing) -> Fields:
    flaw = briefing.rng.choice([text for habit in stock_edits().harmful for text in habit.causes])
    return {"edits": [addition(briefing.prompt, flaw) | {"fix": 1}]}


def _candidates(briefing: Briefing) -> dict[str, str]:
    """Each prompt's lines, though not in their order, where it is shown as its changes from the first."""
    prompts = briefing.each("candidate")
    for name, changes in briefing.each("changes").items():
        diff = changes.splitlines()
        kept = [line for line in prompts["C1"].splitlines() if f"-{line}" not in diff]
        prompts[name] = "\n".join(kept + [line[1:] for line in diff if line.startswith("+")])
    return {name: prompt for name, prompt in prompts.items() if name.startswith("C")}


def _reliability(part: Part, prompt: str, handed: str = "") -> float:
    habits = part.habits_under(prompt, handed)
    return math.prod(1 - habit.share * (ROWS_OF_A_KIND if habit.rows else 1) for habit in habits)


def _noisy(worth: float, rng: random.Random) -> float:
    return round(min(1.0, max(LOWEST, rng.gauss(FLAWLESS * worth, NOISE))), 2)
