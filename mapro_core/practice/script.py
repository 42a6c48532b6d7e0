"""The scripts of the practice model: each agent's bad habits, and the words in a prompt that cause or cure them."""

import re
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any

from pydantic import TypeAdapter
from ruamel.yaml import YAML

from mapro_core.knowledge.sentences import sentences
from mapro_core.pipeline.graph import Edge

SAMPLES = ("review-verdict", "ticket-routing", "scam-screening")
NEGATION = re.compile(r"\b(not|never|avoid|without)\b|n't\b", re.IGNORECASE)


@dataclass(frozen=True)
class Habit:
    """A way to go wrong on a `share` of the rows. With no `caused_by`, an agent has it until a sentence cures it.

    `says` is the faulty output. `fixes` and `causes` are sentences for the mutator to propose.
    """

    share: float
    says: str
    blame: str
    fixes: tuple[str, ...]
    causes: tuple[str, ...] = ()
    caused_by: str | None = None
    cured_by: str | None = None

    def cause(self, prompt: str) -> str | None:
        return _asking(self.caused_by, prompt)

    def held_under(self, prompt: str) -> bool:
        return bool(self.caused_by is None or self.cause(prompt)) and not _asking(self.cured_by, prompt)


@dataclass(frozen=True)
class Part:
    """What an agent says when all is well, when a parent has misled it, and when it slips on a hard row."""

    says: str
    habits: tuple[Habit, ...]
    misled: str = ""
    slips: str = ""

    def habits_under(self, prompt: str) -> list[Habit]:
        return [habit for habit in self.habits if habit.held_under(prompt)]

    def habit_in(self, text: str) -> Habit | None:
        return next((habit for habit in self.habits if _said(habit.says, text)), None)

    def misled_in(self, text: str) -> bool:
        return _said(self.misled, text)

    def wrong_in(self, text: str) -> bool:
        return bool(self.habit_in(text)) or self.misled_in(text) or _said(self.slips, text)


@dataclass(frozen=True)
class Script:
    sample: str
    labels: tuple[str, ...]
    edges: frozenset[Edge]
    parts: dict[str, Part]


@dataclass(frozen=True)
class StockEdits:
    useless: tuple[str, ...]
    harmful: tuple[Habit, ...]


@cache
def stock_edits() -> StockEdits:
    return TypeAdapter(StockEdits).validate_python(_load("any-agent"))


@cache
def scripts() -> tuple[Script, ...]:
    """Every sample's script, with the harmful habits that any agent can pick up."""
    harmful = stock_edits().harmful
    return tuple(
        replace(script, parts={name: replace(p, habits=p.habits + harmful) for name, p in script.parts.items()})
        for script in TypeAdapter(list[Script]).validate_python([_load(sample) for sample in SAMPLES])
    )


def _load(name: str) -> Any:
    path = files("mapro_core.practice") / "scripts" / f"{name}.yaml"
    return YAML(typ="safe").load(path.read_text(encoding="utf-8"))


def _asking(pattern: str | None, prompt: str) -> str | None:
    """The first sentence that asks for the pattern: "Do not be creative" does not ask for creativity."""
    for sentence in sentences(prompt) if pattern else ():
        found = re.search(pattern or "", sentence, re.IGNORECASE)
        if found and not NEGATION.search(re.split("[,;:]", sentence[: found.start()])[-1]):
            return sentence
    return None


def _said(line: str, text: str) -> bool:
    """A scripted line is known by its words before the first blank."""
    return bool(line) and line.partition("{")[0] in text
