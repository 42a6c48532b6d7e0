"""The usual names of columns, and the role that each suggests."""

import re
from collections.abc import Sequence
from itertools import product
from string import digits

LONGEST_NAME = 40  # characters
MOST_LISTED = 20

_RIGHT = ("expected", "correct", "right", "gold", "golden", "groundtruth", "reference", "ideal", "true", "target")
_ANSWER = ("answer", "answers", "output", "outputs", "label", "response", "result")

INPUT_NAMES = frozenset(
    {"input", "inputs", "inputtext", "question", "questions", "qtext", "query", "prompt", "problem", "instruction"}
    | {"text", "sentence", "review", "message", "utterance", "ticket", "tweet", "email", "request", "userinput"}
    | {"usermessage", "vars"}
)
CHOICE_NAMES = frozenset({"options", "choices"})
CONTEXT_NAMES = CHOICE_NAMES | {"context", "passage", "document", "article", "body"}
TARGET_NAMES = frozenset(
    {"target", "targets", "answer", "answers", "output", "outputs", "label", "labels", "expected", "truth", "chosen"}
    | {"gold", "groundtruth", "reference", "references", "ideal", "completion"}
    | {"category", "class", "intent", "sentiment", "verdict", "solution", "response", "answerkey"}
    | {right + answer for right, answer in product(_RIGHT, _ANSWER)}
)
_ANSWER_NAMES = frozenset({"correct", "iscorrect", "isanswer", "isright", "isgold", "truth", "solution", "answerkey"})
_EVERYDAY_NAMES = frozenset({"target", "targets", "reference", "references"})  # as in a target language
HEADING_NAMES = frozenset({"subject", "title", "headline"})
BODY_NAMES = frozenset({"body", "text", "article", "message", "email", "review", "ticket"})
USUAL_NAMES = INPUT_NAMES | CONTEXT_NAMES | TARGET_NAMES | {"messages", "conversations"}
SERIAL_NAME = re.compile(r"(?:row|task|q)?(?:id|idx|index)|row|column1|unnamed0|indexlevel0")
CONVERSATION_ID = re.compile(r"(?:conversation|conv|convo|thread|chat|dialog|dialogue|session)id")
_BOOKKEEPING = re.compile(
    r".*(?:[\W_]ids?|uuid|index|time|timestamp|date|[\W_]at|split|model|language|source|topic|version|tokens|latency"
    r"|[\W_]ms|cost|temperature|url|[\W_]by|last[\W_]edited)|lang|user|name"
)


def column_key(name: str) -> str:
    """A column's name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name


def without_number(key: str) -> str:
    return key.rstrip(digits)


def ordered_words(name: str) -> list[str]:
    """The words of a name such as user_feedback, userFeedback or feedback.score."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)]


def words_of(name: str) -> set[str]:
    return set(ordered_words(name))


def says_right(name: str) -> bool:
    """Whether the name itself says that the column holds right answers, as expected_output does."""
    return column_key(name).startswith(_RIGHT)


def is_answer_name(name: str) -> bool:
    """Whether an input's field of this name tells the right answer, as ground_truth and is_correct do."""
    key = column_key(name)
    return key in _ANSWER_NAMES or (key in TARGET_NAMES and says_right(key) and key not in _EVERYDAY_NAMES)


def is_bookkeeping(name: str) -> bool:
    """Whether the column says where, when or how a row came about, which is neither its task nor a mark."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return bool(SERIAL_NAME.fullmatch(column_key(name)) or _BOOKKEEPING.fullmatch(spaced))


def listed(columns: Sequence[str]) -> str:
    shown = ", ".join(repr(column[:LONGEST_NAME]) for column in columns[:MOST_LISTED])
    return f"{shown}, ..." if len(columns) > MOST_LISTED else shown
