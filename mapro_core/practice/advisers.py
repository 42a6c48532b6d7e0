"""Simulated advisers. They read the same sheets as a real model, and answer with the same fields."""

import math
import random
import re
from collections.abc import Callable, Mapping
from typing import Any

from mapro_core.practice.script import Habit, Part, Script, stock_edits

Sheet = Mapping[str, str]
Fields = dict[str, Any]

JUDGE_NOISE = 0.07
GOOD_EDITS, HARMFUL_EDITS = 0.5, 0.2
"""The mutator's shares of each; the rest of its edits change nothing."""


def judge_pool(script: Script, sheet: Sheet, luck: random.Random) -> Fields:
    part = script.parts[sheet["agent"]]
    fields = {}
    for name, prompt in _candidates(sheet).items():
        shown, habits = part.habit_in(sheet[f"{name}_output"]), part.habits_under(prompt)
        risk = f"Fine here, but I expect this elsewhere: {habits[0].blame}" if habits else "Clear, and does its job."
        worth = _reliability(part, prompt) * (0.9 if shown else 1)
        fields[name] = {"reason": shown.blame if shown else risk, "score": _noisy(worth, luck)}
    return fields


def judge_handoff(script: Script, sheet: Sheet, luck: random.Random) -> Fields:
    sender, receiver = script.parts[sheet["sender"]], script.parts[sheet["receiver"]]
    worths = {name: math.sqrt(_reliability(receiver, prompt)) for name, prompt in _candidates(sheet).items()}
    fields = {}
    for name, message in _messages(sheet).items():
        habit = sender.habit_in(message)
        fields[name] = {"reason": habit.blame if habit else "The receiver can work with this."} | {
            candidate: _noisy(worth * (0.7 if habit else 1), luck) for candidate, worth in worths.items()
        }
    return fields


def degrade(script: Script, sheet: Sheet, luck: random.Random) -> Fields:
    right, wrong = luck.sample(script.labels, 2)
    habit = luck.choice(script.parts[sheet["agent"]].habits)
    return {"bad_output": habit.says.format(right=right, wrong=wrong, quote="...")}


def criticise(script: Script, sheet: Sheet, luck: random.Random) -> Fields:
    return {"good": not script.parts[sheet["agent"]].wrong_in(sheet["output"])}


def blame(script: Script, sheet: Sheet, luck: random.Random) -> Fields:
    """A sender that only passed on another's mistake is not at fault."""
    habits = {name: script.parts[sheet[f"{name}_sender"]].habit_in(text) for name, text in _messages(sheet).items()}
    return {
        name: {"complaint": habit.blame if habit else "", "at_fault": bool(habit)} for name, habit in habits.items()
    }


def mutate(script: Script, sheet: Sheet, luck: random.Random) -> Fields:
    sentences = re.split(r"(?:^|\n)\d+\. ", sheet.get("prompt", ""))[1:]
    prompt, stock = "\n".join(sentences), stock_edits()
    part = script.parts[sheet["agent"]]
    habits, shown = part.habits_under(prompt), part.habit_in(sheet.get("output", ""))
    blamed = [habit for habit in habits if habit == shown or habit.blame in sheet.get("blames", "")]
    good = [_fix(habit, text, sentences) for habit in blamed or habits for text in habit.fixes]
    good += [_add(text, "This helped before.") for text in re.findall(r"^- (.+)", sheet.get("helped_before", ""), re.M)]
    harmful = [_add(text, "A bolder approach may help.") for habit in stock.harmful for text in habit.causes]
    useless = [_add(text, "A reminder may steady the agent.") for text in stock.useless]
    roll = luck.random()
    wanted = good if roll < GOOD_EDITS else harmful if roll < GOOD_EDITS + HARMFUL_EDITS else useless
    ruled_out = "\n".join((prompt, sheet.get("vetoed", ""), sheet.get("avoid", "")))
    fresh = ([edit for edit in edits if edit["instruction"] not in ruled_out] for edits in (wanted, useless))
    return luck.choice(next(filter(None, fresh), useless))


def vary(script: Script, sheet: Sheet, luck: random.Random) -> Fields:
    return {"instruction": f"Make the prompt more {luck.choice(('precise', 'direct', 'concrete', 'brief'))}."}


ADVISERS: dict[str, Callable[[Script, Sheet, random.Random], Fields]] = {
    adviser.__name__: adviser for adviser in (judge_pool, judge_handoff, degrade, criticise, blame, mutate, vary)
}
"""By the name of the instruction that each one answers."""


def _candidates(sheet: Sheet) -> dict[str, str]:
    own = {tag.removesuffix("_prompt"): text for tag, text in sheet.items() if re.fullmatch(r"C\d+_prompt", tag)}
    return {name: f"{sheet.get('shared_prompt', '')}\n{text}" for name, text in own.items()}


def _messages(sheet: Sheet) -> dict[str, str]:
    return {tag: text for tag, text in sheet.items() if re.fullmatch(r"M\d+", tag)}


def _reliability(part: Part, prompt: str) -> float:
    return math.prod(1 - habit.share for habit in part.habits_under(prompt))


def _noisy(worth: float, luck: random.Random) -> float:
    return round(min(1.0, max(0.05, luck.gauss(0.9 * worth, JUDGE_NOISE))), 2)


def _add(text: str, why: str) -> Fields:
    return {"why": why, "action": "add", "sentence": 0, "instruction": text}


def _fix(habit: Habit, text: str, sentences: list[str]) -> Fields:
    """Replace the sentence that causes the habit, or add the cure if none does."""
    number = next((n for n, sentence in enumerate(sentences, 1) if habit.cause(sentence)), 0)
    return {"why": habit.blame, "action": "replace" if number else "add", "sentence": number, "instruction": text}
