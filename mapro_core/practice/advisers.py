"""Simulated advisers. They read the same sheets as a real model, and answer with the same fields."""

import json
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
        shown = part.habit_in(sheet[f"output:{name}"])
        worth = _reliability(part, prompt) * (0.9 if shown else 1)
        fields[name] = {"reason": shown.blame if shown else "Does its job here.", "score": _noisy(worth, luck)}
    return fields


def judge_handoff(script: Script, sheet: Sheet, luck: random.Random) -> Fields:
    sender, receiver = script.parts[sheet["sender"]], script.parts[sheet["receiver"]]
    worths = {name: math.sqrt(_reliability(receiver, prompt)) for name, prompt in _candidates(sheet).items()}
    fields = {}
    for name, message in _named(sheet, "message").items():
        habit = sender.habit_in(message)
        fields[name] = {"reason": habit.blame if habit else "The receiver can work with this."} | {
            candidate: _noisy(worth * (0.7 if habit else 1), luck) for candidate, worth in worths.items()
        }
    return fields


def degrade(script: Script, sheet: Sheet, luck: random.Random) -> Fields:
    return {"edits": [_add(1, _prompt(sheet), luck.choice(luck.choice(stock_edits().harmful).causes))]}


def criticise(script: Script, sheet: Sheet, luck: random.Random) -> Fields:
    worths = {name: _reliability(script.parts[sheet["agent"]], text) for name, text in _candidates(sheet).items()}
    ranked = sorted(worths, key=worths.__getitem__)
    return {"good": ranked[-1:], "bad": ranked[:-1][:1]}


def blame(script: Script, sheet: Sheet, luck: random.Random) -> Fields:
    known = {fault["fault"]: fault["number"] for fault in _lines(sheet, "open_faults")}
    faults: dict[tuple[str, str], list[int]] = {}
    for row in _lines(sheet, "failed"):
        for agent, output, *_ in row["replies"]:
            if (habit := script.parts[agent].habit_in(output)) and agent not in sheet.get("locked", "").split(", "):
                faults.setdefault((agent, habit.blame), []).append(row["row"])
    misleads = dict(sorted(script.edges))
    return {
        "faults": [
            {
                "fault": text,
                "rows": rows,
                "agent": agent,
                "misleads": misleads.get(agent, ""),
                "continues": known.get(text, 0),
            }
            for (agent, text), rows in faults.items()
        ]
    }


def complain(script: Script, sheet: Sheet, luck: random.Random) -> Fields:
    senders, (row,) = _lines(sheet, "senders"), _lines(sheet, "failed")
    habits = {agent: script.parts[agent].habit_in(output) for agent, output, *_ in row["replies"] if agent in senders}
    return {"complaints": [{"agent": agent, "complaint": habit.blame} for agent, habit in habits.items() if habit]}


def mutate(script: Script, sheet: Sheet, luck: random.Random) -> Fields:
    habits, prompt, edits = script.parts[sheet["edit"]].habits_under(_prompt(sheet)), _prompt(sheet), []
    for number, fault in _named(sheet, "fault").items():
        habit = next((habit for habit in habits if habit.blame in fault), None)
        fresh = [text for text in (habit.fixes if habit else ()) if text not in fault + sheet.get("vetoed", "")]
        if habit and fresh:
            edits.append(_fix(int(number), prompt, habit, luck.choice(fresh)))
    return {"edits": edits}


def mutate_small(script: Script, sheet: Sheet, luck: random.Random) -> Fields:
    prompt, count = _prompt(sheet), int(sheet["count"])
    habits = script.parts[sheet["edit"]].habits_under(prompt)
    good = [_fix(0, prompt, habit, luck.choice(habit.fixes)) for habit in habits]
    useless = [_add(0, prompt, text) for text in stock_edits().useless]
    edits = [*luck.sample(good, len(good)), *luck.sample(useless, len(useless))]
    fresh = [edit for edit in edits if edit["text"] not in prompt + sheet.get("vetoed", "")]
    return {"edits": [edit | {"fix": number} for number, edit in enumerate(fresh[:count], 1)]}


def tidy(script: Script, sheet: Sheet, luck: random.Random) -> Fields:
    return {"edits": []}


def reword(script: Script, sheet: Sheet, luck: random.Random) -> Fields:
    return {"prompts": [f"{_prompt(sheet)} {text}" for text in stock_edits().useless[: int(sheet["count"])]]}


def vary(script: Script, sheet: Sheet, luck: random.Random) -> Fields:
    return {"instruction": f"Make the prompt more {luck.choice(('precise', 'direct', 'concrete', 'brief'))}."}


ADVISERS: dict[str, Callable[[Script, Sheet, random.Random], Fields]] = {
    adviser.__name__: adviser
    for adviser in (
        judge_pool,
        judge_handoff,
        degrade,
        criticise,
        blame,
        complain,
        mutate,
        mutate_small,
        tidy,
        reword,
        vary,
    )
}
"""By the name of the instruction that each one answers."""


def _named(sheet: Sheet, tag: str) -> dict[str, str]:
    return {name.partition(":")[2]: text for name, text in sheet.items() if name.startswith(f"{tag}:")}


def _lines(sheet: Sheet, section: str) -> list[Any]:
    return [json.loads(line) for line in sheet.get(section, "").split("\n") if line]


def _prompt(sheet: Sheet) -> str:
    return sheet[f"prompt:{sheet['edit']}"]


def _candidates(sheet: Sheet) -> dict[str, str]:
    prompts = _named(sheet, "candidate")
    for name, changes in _named(sheet, "changes").items():
        diff = changes.splitlines()
        kept = [line for line in prompts["C1"].splitlines() if f"-{line}" not in diff]
        prompts[name] = "\n".join(kept + [line[1:] for line in diff if line.startswith("+")])
    return {name: text for name, text in prompts.items() if re.fullmatch(r"C\d+", name)}


def _reliability(part: Part, prompt: str) -> float:
    return math.prod(1 - habit.share for habit in part.habits_under(prompt))


def _noisy(worth: float, luck: random.Random) -> float:
    return round(min(1.0, max(0.05, luck.gauss(0.9 * worth, JUDGE_NOISE))), 2)


def _add(number: int, prompt: str, text: str) -> Fields:
    return {"fix": number, "find": prompt, "put": "below", "text": text}


def _fix(number: int, prompt: str, habit: Habit, text: str) -> Fields:
    cause = habit.cause(prompt)
    return {"fix": number, "find": cause, "put": "instead", "text": text} if cause else _add(number, prompt, text)
