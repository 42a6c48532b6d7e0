"""Find the outputs that a log marks as bad, which must never become right answers."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

from mapro_core.data.names import column_key, says_right, words_of
from mapro_core.data.nested import leaf
from mapro_core.data.table import Record, as_text

_OUTPUT_WORDS = frozenset(
    {"output", "outputs", "response", "completion", "answer", "reply", "prediction", "predicted", "generation"}
    | {"generated", "assistant", "result", "actual"}
)
_BAD_WORDS = frozenset(
    {"down", "downvote", "downvoted", "dislike", "disliked", "flagged", "bad", "wrong", "incorrect", "rejected"}
    | {"unhelpful", "failed"}
)
_MARK_WORDS = frozenset(
    {
        "feedback",
        "rating",
        "rated",
        "thumb",
        "thumbs",
        "vote",
        "score",
        "scores",
        "reaction",
        "liked",
        "helpful",
        "correct",
    }
    | {"correctness", "accepted", "approved", "passed", "pass", "good", "quality", "grade", "csat", "stars", "success"}
)
_CORRECTION_WORDS = frozenset({"correction", "corrected", "edited"})
_THUMBS_DOWN = re.compile(r"thumbs?[\W_]?down|\N{THUMBS DOWN SIGN}.?|:-1:|downvoted?|disliked?")
_BAD = re.compile(
    r"no|n|false|down|negative|-|(?:bad|poor|wrong|incorrect|inaccurate|unhelpful|not[\W_](?:helpful|good|correct)"
    r"|fail(?:ed)?|reject(?:ed)?)\b.*",
    re.DOTALL,
)
_GOOD_OR_NONE = re.compile(
    r"(?:thumbs?[\W_]?up|\N{THUMBS UP SIGN}.?|:\+1:|\+|up(?:voted?)?|liked?|yes|y|true|positive|good|great|excellent"
    r"|perfect|helpful|correct|right|ok|pass(?:ed)?|accepted|approved|neutral|none|null|nan|n/a|)[.!]*"
)
_VERDICT_NAME = re.compile(r"(?:user|customer|human)?(?:feedback|thumbs?|reaction|vote|rating)")
_NUMBER = re.compile(r"[-+]?\d{1,9}(?:[.,]\d+)?")
_SCALES = (1, 5, 10, 100)

Test = Callable[[str], object]


def is_output(column: str) -> bool:
    """Whether the name suits what a model wrote, rather than what it should have."""
    return bool(words_of(column) & _OUTPUT_WORDS) and not says_right(column) and not is_correction(column)


def is_correction(column: str) -> bool:
    return bool(words_of(column) & _CORRECTION_WORDS)


def holds_bad_outputs(column: str) -> bool:
    """As `rejected` does in a file of preferences."""
    words = words_of(column)
    return words == {"rejected"} or bool(words & _BAD_WORDS and words & _OUTPUT_WORDS and not words & {"is"})


def bad_marks(records: Sequence[Record], columns: Collection[str]) -> dict[int, str]:
    """For each record that one of the columns marks as bad, by its index, that column."""
    cells: dict[str, list[tuple[int, str]]] = {column: [] for column in columns}
    for index, record in enumerate(records):
        for column in record.keys() & cells.keys():
            cells[column] += [(index, value) for value in _values(record[column])]
    marked: dict[int, str] = {}
    for column, found in cells.items():
        values = {value for _, value in found}
        bad = set(filter(_test_for(column, values), values))
        for index, value in found:
            if value in bad:
                marked.setdefault(index, column)
    return marked


def _values(cell: Any) -> list[str]:
    """Tracing tools list a row's marks as objects. An object that is a cell has columns for its own fields."""
    items = [cell]
    if isinstance(cell, list):
        items = [item.get("score", item.get("value")) if isinstance(item, dict) else item for item in cell]
    return [as_text(item)[:40].strip().lower() for item in items if not isinstance(item, (dict, list))]


def _test_for(column: str, values: Collection[str]) -> Test:
    words = words_of(column)
    if words & {"id", "count", "time", "at"}:
        return _THUMBS_DOWN.fullmatch
    if words & _BAD_WORDS:
        return lambda cell: cell in ("true", "yes", "y", "x", "1", "1.0") or _THUMBS_DOWN.fullmatch(cell)
    if words & _MARK_WORDS and not ("correct" in words and says_right(column) and len(words) > 1):
        top = max((_number(value) for value in values if _NUMBER.fullmatch(value)), default=0)
        scale = next((scale for scale in _SCALES if top <= scale), top)
        # What a user said in their own words, or their own language, is not known to be praise.
        is_verdict = _VERDICT_NAME.fullmatch(column_key(leaf(column)))
        says_bad = _is_not_praise if is_verdict else _says_bad
        return lambda cell: _number(cell) < scale / 2 if _NUMBER.fullmatch(cell) else says_bad(cell)
    if column_key(column) in ("label", "status", "verdict"):
        return lambda cell: cell in ("false", "bad", "wrong", "incorrect", "rejected") or _THUMBS_DOWN.fullmatch(cell)
    return _THUMBS_DOWN.fullmatch


def _says_bad(cell: str) -> bool:
    return bool(_BAD.fullmatch(cell) or _THUMBS_DOWN.fullmatch(cell))


def _is_not_praise(cell: str) -> bool:
    return not _GOOD_OR_NONE.fullmatch(cell)


def _number(cell: str) -> float:
    return float(cell.replace(",", "."))
