"""The simulated adviser's replies to the product's judge and critic. It scores what it can see, with noise."""

import json
import random

from benchmarks.arena.worlds.rulebook import rulebook
from benchmarks.arena.worlds.sheets import Fields, Sheet
from benchmarks.arena.worlds.tickets import desk_in, facts_in

NOISE = 0.12
PER_RULE = 0.04  # It likes a prompt that says more, and cannot tell whether a rule is true.
_REASON = "It mostly gives what the next step needs."


def judge_pool(sheet: Sheet, chance: random.Random) -> Fields:
    prompts, flag = _candidates(sheet), facts_in(sheet.get("input", "")).flag
    scores = {}
    for name, prompt in prompts.items():
        output, merit = sheet[f"output:{name}"], 0.5
        if desk := desk_in(output):
            merit += 0.3 if desk == sheet.get("right_final_answer") else -0.3
        elif flag and flag not in output:
            merit -= 0.2
        merit += PER_RULE * (len(rulebook(prompt).desks) - len(rulebook(prompts["C1"]).desks))
        scores[name] = {"reason": _REASON, "score": _score(merit, chance)}
    return scores


def judge_handoff(sheet: Sheet, chance: random.Random) -> Fields:
    def merit(message: str, prompt: str) -> float:
        formats_agree = ("Topic:" in message) == rulebook(prompt).reads_fields
        return (0.65 if formats_agree else 0.3) + (0.15 if facts_in(message).flag else 0)

    prompts = _candidates(sheet)
    return {
        tag.removeprefix("message:"): {"reason": _REASON}
        | {name: _score(merit(message, prompt), chance) for name, prompt in prompts.items()}
        for tag, message in sheet.items()
        if tag.startswith("message:")
    }


def criticise(sheet: Sheet, chance: random.Random) -> Fields:
    rewards = {name: reward for name, reward in json.loads(sheet["rewards"]).items() if reward is not None}
    ranked = sorted(rewards, key=lambda name: _score(rewards[name], chance))
    return {"good": ranked[-1:], "bad": ranked[:-1][:1]}


def _candidates(sheet: Sheet) -> dict[str, str]:
    """The lines of each candidate, which a sheet shows whole or as its changes from the first."""
    prompts = {}
    for tag, text in sheet.items():
        kind, _, name = tag.partition(":")
        if kind == "candidate" and name.startswith("C"):
            prompts[name] = text
        elif kind == "changes" and name.startswith("C"):
            changes = text.splitlines()
            kept = [line for line in sheet["candidate:C1"].splitlines() if f"-{line}" not in changes]
            prompts[name] = "\n".join([*kept, *(line[1:] for line in changes if line.startswith("+"))])
    return prompts


def _score(merit: float, chance: random.Random) -> float:
    return round(min(1.0, max(0.0, chance.gauss(merit, NOISE))), 2)
