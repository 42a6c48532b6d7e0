"""The scripts of the practice model: each agent's bad habits, and the words in a prompt that cause or cure them."""

import re
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from typing import Any

from pydantic import TypeAdapter
from ruamel.yaml import YAML

from mapro_core.pipeline.graph import Edge
from mapro_core.practice.wording import assigns, mentions, sentence_asking

SAMPLES = ("review-verdict", "ticket-routing", "scam-screening", "support-desk")


@dataclass(frozen=True)
class Mark:
    """What a cured agent puts before its reply, on rows of the habit's kind and on the others."""

    yes: str
    no: str


@dataclass(frozen=True)
class Call:
    """How a tool is called when all is well: its one parameter is sent what the pattern `finds` in the row."""

    parameter: str
    finds: str
    sends: str


@dataclass(frozen=True)
class Habit:
    """A way to go wrong. With no `caused_by`, an agent has it until a sentence cures it. Patterns ignore case."""

    says: str  # the faulty reply
    blame: str
    fixes: tuple[str, ...]  # wordings of the cure, the shortest last
    share: float = 1.0  # of the rows that it can spoil
    rows: str | None = None  # the words by which those rows are known
    label: str | None = None  # their right answer
    taken_for: str | None = None  # the answer given in its place. With `label`, a cure must name the right one.
    hears: str | None = None  # It shows only where a parent wrote this.
    caused_by: str | None = None
    cured_by: str | None = None
    mark: Mark | None = None
    sends: str = ""  # Of a tool: the faulty argument. With none, the tool is not called.
    causes: tuple[str, ...] = ()  # sentences that bring it on
    vague: tuple[str, ...] = ()  # fixes that change nothing
    too_broad: tuple[str, ...] = ()  # fixes that cure it and bring on another

    def cause(self, prompt: str) -> str | None:
        return sentence_asking(self.caused_by, prompt) if self.caused_by else None

    def is_cured(self, prompt: str) -> bool:
        if self.cured_by and self.label and self.taken_for:
            return assigns(self.cured_by, self.label, prompt)
        return bool(self.cured_by and mentions(self.cured_by, prompt))

    def held_under(self, prompt: str) -> bool:
        return bool(self.caused_by is None or self.cause(prompt)) and not self.is_cured(prompt)

    def covers(self, row: str, right: str) -> bool:
        return self.label in (None, right) and self.taken_for != right and bool(self.rows is None or self.cue(row))

    def cue(self, row: str) -> str:
        """The row's words that set the habit off."""
        found = re.search(rf"\b(?:{self.rows})\b", row, re.IGNORECASE) if self.rows else None
        return found[0] if found else ""


@dataclass(frozen=True)
class Part:
    """What an agent says when all is well, when a parent has misled it, and when it slips on a hard row.

    A tool is a part too. Its habits come from its description, and show in the reply of the agent that has it.
    """

    says: str
    habits: tuple[Habit, ...]
    misled: str = ""
    slips: str = ""
    routes: dict[str, str] = field(default_factory=dict)  # Of a router: the agent for each label.
    actions: tuple[str, ...] = ()  # The only labels that it can give. It replies in JSON, with what it says as a note.
    call: Call | None = None

    def answer_for(self, label: str) -> str:
        """What it should say on a row with this label."""
        return self.routes.get(label, label)

    def habits_under(self, prompt: str, handed: str = "") -> list[Habit]:
        """`handed` is what its parents wrote."""
        return [habit for habit in self.habits if (habit.hears or "") in handed and habit.held_under(prompt)]

    def habit_in(self, text: str) -> Habit | None:
        return next((habit for habit in self.habits if _said(habit.says, text)), None)

    def misled_in(self, text: str) -> bool:
        return _said(self.misled, text)

    def slipped_in(self, text: str) -> bool:
        return _said(self.slips, text)

    def wrong_in(self, text: str) -> bool:
        return bool(self.habit_in(text)) or self.misled_in(text) or self.slipped_in(text)


@dataclass(frozen=True)
class Script:
    """No prompt gets the `hard_rows` right. `sounds_like` has the words that draw an agent to each label."""

    sample: str
    labels: tuple[str, ...]
    edges: frozenset[Edge]
    parts: dict[str, Part]
    hard_rows: str
    sounds_like: dict[str, str] = field(default_factory=dict)

    def parents(self, agent: str) -> list[str]:
        return sorted(source for source, target in self.edges if target == agent)

    def tools(self, agent: str) -> list[str]:
        return [parent for parent in self.parents(agent) if self.parts[parent].call]

    def readers(self, agent: str) -> list[str]:
        return sorted(target for source, target in self.edges if source == agent)


@dataclass(frozen=True)
class StockEdits:
    """What a mutator can do to any prompt: add a sentence that changes nothing or does harm, or swap a word."""

    useless: tuple[str, ...]
    harmful: tuple[Habit, ...]
    synonyms: dict[str, str]


@cache
def stock_edits() -> StockEdits:
    return TypeAdapter(StockEdits).validate_python(_load("any-agent"))


@cache
def scripts() -> tuple[Script, ...]:
    """Every sample's script, with the harmful habits that any agent can pick up."""
    loaded = TypeAdapter(list[Script]).validate_python([_load(sample) for sample in SAMPLES])
    return tuple(_with_habits(script, stock_edits().harmful) for script in loaded)


def _with_habits(script: Script, habits: tuple[Habit, ...]) -> Script:
    parts = {name: replace(part, habits=part.habits + habits) for name, part in script.parts.items()}
    return replace(script, parts=parts)


def _load(name: str) -> Any:
    path = files("mapro_core.practice") / "scripts" / f"{name}.yaml"
    return YAML(typ="safe").load(path.read_text(encoding="utf-8"))


def _said(line: str, text: str) -> bool:
    """A scripted line is known by its words before the first placeholder."""
    return bool(line) and line.partition("{")[0] in text
