"""Read what a log's marks say of its outputs. One that is marked bad must never become a right answer."""

import re
from collections.abc import Collection, Sequence
from typing import Any, Literal

from mapro_core.data.names import column_key, is_bookkeeping, says_right, words_of
from mapro_core.data.nested import leaf
from mapro_core.data.table import Record, as_text

Mark = Literal["good", "bad", "neither"]

FEW_VALUES = 12
LONGEST_MARK = 40
BAD_BELOW, GOOD_FROM = 0.5, 0.75  # of a number's scale

_MODEL_WORDS = frozenset(
    {"output", "outputs", "response", "completion", "reply", "prediction", "predicted", "generation", "generated"}
    | {"assistant", "actual"}
)
_OUTPUT_WORDS = _MODEL_WORDS | {"answer", "result"}
_BAD_WORDS = frozenset(
    {"down", "downvote", "downvoted", "dislike", "disliked", "flagged", "bad", "wrong", "incorrect", "rejected"}
    | {"unhelpful", "failed"}
)
_DEFECT_WORDS = _BAD_WORDS | {"error", "invalid", "hallucination", "hallucinated", "toxic", "toxicity", "harmful"}
_MARK_WORDS = frozenset(
    {"feedback", "rating", "rated", "thumb", "thumbs", "vote", "score", "scores", "reaction", "liked", "helpful"}
    | {"correct", "correctness", "accepted", "approved", "passed", "pass", "good", "quality", "grade", "csat", "stars"}
    | {"success", "valid", "reward", "accuracy", "helpfulness", "verdict", "evaluation", "satisfied", "satisfaction"}
)
_NEGATIONS = frozenset({"not", "no", "non"})
_REVERSING_WORDS = _NEGATIONS | frozenset(  # Beside a word such as `score`, each makes the high value the bad one.
    {"negative", "low", "poor", "risk", "bias", "refusal", "complaint", "frustration", "dissatisfaction", "unsatisfied"}
    | {"inaccuracy", "jailbreak"}
)
_PRAISE_WORDS = (
    _MARK_WORDS
    | _OUTPUT_WORDS
    | frozenset(
        {"is", "was", "up", "positive", "user", "customer", "human", "expert", "reviewer", "annotator", "judge", "llm"}
        | {"eval", "overall", "final", "star", "label", "status", "task", "relevance", "faithfulness", "groundedness"}
    )
)
_VERDICT_NAME = re.compile(r"(?:user|customer|human|is)?(?:feedback|thumbs?|reaction|vote|rating|correct|verdict)")
_CORRECTION_WORDS = frozenset({"correction", "corrected", "edited"})

_THUMBS_DOWN = re.compile(r"thumbs?[\W_]?down|\N{THUMBS DOWN SIGN}.?|:-1:|downvoted?|disliked?")
_BAD = re.compile(
    r"(?:bad|poor|wrong|incorrect|inaccurate|unhelpful|not[\W_](?:helpful|good|correct)|fail(?:ed|ure)?|reject(?:ed)?"
    r"|error)\b.*|[✗✘❌✖].?",
    re.DOTALL,
)
_GOOD = re.compile(
    r"(?:thumbs?[\W_]?up|\N{THUMBS UP SIGN}.?|:\+1:|up(?:voted?)|liked?|good|great|excellent|perfect|helpful|correct"
    r"|right|ok|pass(?:ed)?|success|accepted|approved|[✓✔✅].?)[.!]*"
)
_YES = frozenset({"yes", "y", "true", "up", "positive", "+"})
_NO = frozenset({"no", "n", "false", "down", "negative", "-"})
BLANK = frozenset({"", "neutral", "none", "null", "nan", "n/a"})
_NUMBER = re.compile(r"([-+]?\d{1,9}(?:[.,]\d+)?(?:e[-+]?\d{1,2})?) ?(?:(%)|(?:/|of|out of) ?([1-9]\d{0,3})|(stars?))?")
_SCALES = (1, 5, 10, 100)


def is_output(column: str) -> bool:
    """Whether the name suits what a model wrote, rather than what it should have."""
    return bool(words_of(column) & _OUTPUT_WORDS) and not says_right(column) and not is_correction(column)


def is_models_output(column: str) -> bool:
    """As `response` is. A column named `answer` is more often a person's."""
    return is_output(column) and not says_right(leaf(column)) and bool(words_of(leaf(column)) & _MODEL_WORDS)


def is_correction(column: str) -> bool:
    return bool(words_of(column) & _CORRECTION_WORDS)


def holds_bad_outputs(column: str) -> bool:
    """As `rejected` does in a file of preferences."""
    words = words_of(column)
    return words == {"rejected"} or bool(words & _BAD_WORDS and words & _OUTPUT_WORDS and not words & {"is"})


def bad_marks(records: Sequence[Record], columns: Collection[str]) -> dict[int, str]:
    """For each record that one of the columns marks as bad, by its index, that column."""
    marked: dict[int, str] = {}
    for column, cells in _cells(records, columns).items():
        marks = read_marks(column, {value for _, value in cells})
        for index, value in cells:
            if marks.get(value) == "bad":
                marked.setdefault(index, column)
    return marked


def unread_marks(records: Sequence[Record], columns: Collection[str]) -> list[str]:
    """The columns that may mark outputs in a way that is not understood: few values, numbers, or some rows only."""
    unread = []
    for column, cells in _cells(records, [column for column in columns if not is_bookkeeping(column)]).items():
        filled = [value for _, value in cells if value not in BLANK]
        values = set(filled)
        are_few = len(values) <= FEW_VALUES and all(len(value) < LONGEST_MARK for value in values)
        looks_like_marks = are_few or len(filled) < len(records) or all(map(_NUMBER.fullmatch, values))
        if looks_like_marks and values - read_marks(column, values).keys():
            unread.append(column)
    return unread


def as_mark(value: Any) -> str:
    return as_text(value).strip()[:LONGEST_MARK].lower()


def read_marks(name: str, values: Collection[str]) -> dict[str, Mark]:
    """What each value of the column or score with this name says. Those that are not understood are left out."""
    said, words = [value for value in values if value not in BLANK], words_of(name)
    marks: dict[str, Mark] = {value: "bad" for value in said if _THUMBS_DOWN.fullmatch(value)}
    if words & {"id", "count", "time", "at"}:
        return marks
    if words & _DEFECT_WORDS and words & _NEGATIONS:  # As in `no_hallucination`.
        return marks
    if words & _DEFECT_WORDS or (words & _MARK_WORDS and words & _REVERSING_WORDS):
        are_texts = holds_bad_outputs(name) and not set(said) <= _YES | _NO | {"x", "0", "1"}
        return marks if are_texts else _defects(said) | marks
    is_named = words & _MARK_WORDS and not ("correct" in words and says_right(name) and len(words) > 1)
    if is_named or column_key(leaf(name)) in ("label", "status"):
        marks |= _numbers(said, words) if is_named or set(said) <= {"0", "1", "-1", "0.0", "1.0"} else {}
        marks |= {value: "good" for value in said if value in _YES or _GOOD.fullmatch(value)}
        marks |= {value: "bad" for value in said if value in _NO or _BAD.fullmatch(value)}
        # What a user said in their own words, or their own language, is not known to be praise.
        if _VERDICT_NAME.fullmatch(column_key(leaf(name))) or "good" in marks.values():
            marks |= {value: "bad" for value in said if value not in marks}
    elif all(value in marks or _GOOD.fullmatch(value) or _BAD.fullmatch(value) for value in said):
        marks = {value: "good" if _GOOD.fullmatch(value) else "bad" for value in said}
    return marks


def is_plain_praise(name: str) -> bool:
    """Whether every word of the name says that high is good. In `perplexity_score`, one does not."""
    return words_of(name) <= _PRAISE_WORDS


def _defects(values: Sequence[str]) -> dict[str, Mark]:
    """Under a name such as `hallucination`, yes or a high number is bad, and nothing is praise."""
    marks: dict[str, Mark] = {}
    for value in values:
        if number := _NUMBER.fullmatch(value):
            marks[value] = "bad" if _amount(number) >= BAD_BELOW else "neither"
        elif value in _YES or value == "x" or _BAD.fullmatch(value):
            marks[value] = "bad"
        elif value in _NO:
            marks[value] = "neither"
    return marks


def _numbers(values: Sequence[str], words: Collection[str]) -> dict[str, Mark]:
    """A scale that a value does not state is the least usual one that holds all values."""
    numbers = [number for number in map(_NUMBER.fullmatch, values) if number]
    amounts = [_amount(number) for number in numbers]
    top = max(amounts, default=0)
    if min(amounts, default=0) >= 1 and any(word in words for word in ("rating", "stars", "csat")):
        top = max(top, 5)  # Ratings that are all 1 may well be the worst ones.
    elif set(values) <= {"1", "1.0"} and any(word in words for word in ("quality", "satisfaction", "grade")):
        return {}
    usual = next((scale for scale in _SCALES if top <= scale), top)
    marks: dict[str, Mark] = {}
    for number, amount in zip(numbers, amounts, strict=True):
        _, percent, out_of, stars = number.groups()
        share = amount / (100 if percent else int(out_of) if out_of else max(5, usual) if stars else usual)
        marks[number[0]] = "bad" if share < BAD_BELOW else "good" if share >= GOOD_FROM else "neither"
    return marks


def _amount(number: re.Match[str]) -> float:
    return float(number[1].replace(",", "."))


def _cells(records: Sequence[Record], columns: Collection[str]) -> dict[str, list[tuple[int, str]]]:
    cells: dict[str, list[tuple[int, str]]] = {column: [] for column in columns}
    for index, record in enumerate(records if columns else ()):
        for column in record.keys() & cells.keys():
            cells[column] += [(index, value) for value in _values(record[column])]
    return cells


def _values(cell: Any) -> list[str]:
    """Tracing tools list a row's marks as objects. An object that is a cell has columns for its own fields."""
    items = [cell]
    if isinstance(cell, list):
        items = [item.get("score", item.get("value")) if isinstance(item, dict) else item for item in cell]
    return [as_mark(item) for item in items if not isinstance(item, (dict, list))]
