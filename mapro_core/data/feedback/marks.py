"""Read the marks that people and evaluators gave to outputs. One that is not understood is never taken as good."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal
from unicodedata import normalize

from mapro_core.data.column_names import is_bookkeeping
from mapro_core.data.feedback.mark_names import (
    counts_stars,
    holds_bad_outputs,
    is_mark_name,
    is_verdict_name,
    is_yes_or_no,
    meaning_of,
)
from mapro_core.data.table import Record, as_text

Mark = Literal["good", "bad", "neither"]

FEW_VALUES = 12  # A column with more different texts than this holds data, and not marks.
LONGEST_MARK = 40  # characters
BAD_BELOW, GOOD_FROM = 0.5, 0.75  # as shares of a number's scale
MOST_STARS = 5
USUAL_SCALES = (1, MOST_STARS, 10, 100)

BLANK = frozenset({"", "neutral", "none", "null", "nan", "n/a"})
_YES = frozenset({"yes", "y", "true", "up", "positive", "+"})
_NO = frozenset({"no", "n", "false", "down", "negative", "-"})
FLAGS = _YES | _NO | {"x", "0", "1"}
_NUMERIC_FLAGS = frozenset({"0", "1", "-1", "0.0", "1.0"})

_THUMBS_DOWN = re.compile(r"thumbs?[\W_]?down|\N{THUMBS DOWN SIGN}.?|:-1:|downvoted?|disliked?")
_BAD_WORD = re.compile(
    r"(?:bad|poor|wrong|incorrect|inaccurate|unhelpful|not[\W_](?:helpful|good|correct)|fail(?:ed|ure)?|reject(?:ed)?"
    r"|error)\b|[✗✘❌✖].?\Z"
)
_GOOD_WORD = re.compile(
    r"(?:thumbs?[\W_]?up|\N{THUMBS UP SIGN}.?|:\+1:|up(?:voted?)|liked?|good|great|excellent|perfect|helpful|correct"
    r"|right|ok|pass(?:ed)?|success|accepted|approved|[✓✔✅].?)[.!]*"
)
_LETTER_GRADE = re.compile(r"[a-f][+-]?")
_NUMBER = re.compile(
    r"(?P<amount>[-+]?\d{1,9}(?:[.,]\d+)?(?:e[-+]?\d{1,2})?) ?"
    r"(?:(?P<percent>%)|(?:/|of|out of) ?(?P<out_of>[1-9]\d{0,3})|(?P<stars>stars?))?"
)


@dataclass(frozen=True)
class MarkColumn:
    """A column that may hold marks. `cells` pairs a record's index with each value that it has there."""

    name: str
    cells: Sequence[tuple[int, str]]
    values: frozenset[str]
    marks: dict[str, Mark]
    has_blanks: bool

    @property
    def bad_values(self) -> set[str]:
        return {value for value, mark in self.marks.items() if mark == "bad"}

    @property
    def unclear_values(self) -> set[str]:
        """Those that are not understood, where the column's name or its other values show that they are marks."""
        if is_bookkeeping(self.name) or not self._holds_marks:
            return set()
        return {value for value in self.values if value not in self.marks and not is_good_word(value)}

    @property
    def may_hold_unread_marks(self) -> bool:
        """Marks come in every language, but all have few values, are numbers, or are given in some rows only."""
        if is_bookkeeping(self.name) or self.values <= self.marks.keys():
            return False
        return self._has_few_values or self.has_blanks or all(map(_NUMBER.fullmatch, self.values))

    @property
    def _holds_marks(self) -> bool:
        has_verdicts = any(is_good_word(value) or _BAD_WORD.fullmatch(value) for value in self.values)
        are_grades = "f" in self.values and all(map(_LETTER_GRADE.fullmatch, self.values))
        # As `error_message` does, in the rows where something went wrong.
        describes_defects = self.has_blanks and meaning_of(self.name) == "defect" and not holds_bad_outputs(self.name)
        return is_mark_name(self.name) or (has_verdicts and self._has_few_values) or are_grades or describes_defects

    @property
    def _has_few_values(self) -> bool:
        return len(self.values) <= FEW_VALUES and all(len(value) < LONGEST_MARK for value in self.values)


def mark_columns(records: Sequence[Record], names: Sequence[str]) -> list[MarkColumn]:
    cells: dict[str, list[tuple[int, str]]] = {name: [] for name in names}
    for index, record in enumerate(records):
        for name in record.keys() & cells.keys():
            cells[name] += [(index, value) for value in _values_in(record[name]) if value not in BLANK]
    columns = []
    for name in names:
        values = frozenset(value for _, value in cells[name])
        has_blanks = len(cells[name]) < len(records)
        columns.append(MarkColumn(name, cells[name], values, read_marks(name, values), has_blanks))
    return columns


def as_mark(value: Any) -> str:
    return normalize("NFKC", as_text(value).strip()[:LONGEST_MARK]).lower()


def read_marks(name: str, values: Collection[str]) -> dict[str, Mark]:
    """What each value of the column or score with this name says. Those that are not understood are left out."""
    said = set(values) - BLANK
    marks: dict[str, Mark] = {}
    match meaning_of(name):
        case "praise" | "label":
            marks = _praise(name, said)
        case "defect" if said <= FLAGS or not holds_bad_outputs(name):
            marks = _defects(said)
        case "unknown":
            marks = _verdict_words(said)
    return marks | {value: "bad" for value in said if _THUMBS_DOWN.fullmatch(value)}


def is_always_one(name: str, values: Collection[str]) -> bool:
    """Whether every number is 1, and nothing tells if that is the best of 0 to 1 or the worst of 1 to 5."""
    if meaning_of(name) != "praise" or is_yes_or_no(name) or counts_stars(name) or any(map(_is_good, values)):
        return False
    numbers = _numbers_among(values)
    return {_amount(number) for number in numbers} == {1} and any(number[0] == number["amount"] for number in numbers)


def is_good_word(value: str) -> bool:
    return bool(_GOOD_WORD.fullmatch(value))


def _is_good(value: str) -> bool:
    return value in _YES or is_good_word(value)


def _praise(name: str, values: set[str]) -> dict[str, Mark]:
    marks: dict[str, Mark] = {}
    if is_always_one(name, values):
        values = {value for value in values if not _NUMBER.fullmatch(value)}
    elif meaning_of(name) == "praise" or values <= _NUMERIC_FLAGS:
        marks = _scores(name, values)
    marks |= {value: "good" for value in values if _is_good(value)}
    marks |= {value: "bad" for value in values if value in _NO or _BAD_WORD.match(value)}
    if is_verdict_name(name) or "good" in marks.values():
        # What a user said in their own words, or their own language, is not known to be praise.
        marks |= {value: "bad" for value in values if value not in marks}
    return marks


def _defects(values: set[str]) -> dict[str, Mark]:
    """Under a name such as `hallucination`, yes or a high number is bad, and nothing is praise."""
    marks: dict[str, Mark] = {}
    for value in values:
        if number := _NUMBER.fullmatch(value):
            marks[value] = "bad" if _amount(number) >= BAD_BELOW else "neither"
        elif value in _YES or value == "x" or _BAD_WORD.match(value):
            marks[value] = "bad"
        elif value in _NO:
            marks[value] = "neither"
    return marks


def _verdict_words(values: set[str]) -> dict[str, Mark]:
    """Under a name that says nothing, the values count only if every one is a word such as pass or fail."""
    if all(is_good_word(value) or _BAD_WORD.match(value) or _THUMBS_DOWN.fullmatch(value) for value in values):
        return {value: "good" if is_good_word(value) else "bad" for value in values}
    return {}


def _scores(name: str, values: set[str]) -> dict[str, Mark]:
    """Where a value states no scale, it is the least of the usual ones that holds all values."""
    numbers = _numbers_among(values)
    amounts = [_amount(number) for number in numbers]
    highest = max(amounts, default=0)
    if counts_stars(name) and min(amounts, default=0) >= 1:
        highest = max(highest, MOST_STARS)
    scale = next((scale for scale in USUAL_SCALES if highest <= scale), highest)
    return {number[0]: _mark_of(_amount(number) / _stated_scale(number, scale)) for number in numbers}


def _stated_scale(number: re.Match[str], default: float) -> float:
    if number["percent"]:
        return 100
    if number["out_of"]:
        return int(number["out_of"])
    return max(MOST_STARS, default) if number["stars"] else default


def _mark_of(share: float) -> Mark:
    if share < BAD_BELOW:
        return "bad"
    return "good" if share >= GOOD_FROM else "neither"


def _numbers_among(values: Collection[str]) -> list[re.Match[str]]:
    return [number for value in values if (number := _NUMBER.fullmatch(value))]


def _amount(number: re.Match[str]) -> float:
    return float(number["amount"].replace(",", "."))


def _values_in(cell: Any) -> list[str]:
    """Tracing tools list a row's marks as objects. An object that is a cell has columns for its own fields."""
    items = [cell]
    if isinstance(cell, list):
        items = [item.get("score", item.get("value")) if isinstance(item, dict) else item for item in cell]
    return [as_mark(item) for item in items if not isinstance(item, (dict, list))]
