"""The checks that a mutation must pass before anyone sees it. Each objection is a reason in words."""

import json
import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from mapro_core.data.rows import Row
from mapro_core.pipeline.template import placeholders, protected
from mapro_core.search.edits import words
from mapro_core.search.history import History
from mapro_core.search.records import Candidate, Edit

MOST_WORDS_CHANGED = 50
MOST_WORDS_GROWN = 120  # or half the starting prompt, if that is more
PHRASE_WORDS = 4
ROWS_SAMPLED = 500
DUPLICATE = "it duplicates another candidate"
_NAME_OR_CODE = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{3,}\b|\b(?=\w*\d)\w{4,}\b")


def objection_to_person(history: History, parent: int, text: str) -> str | None:
    """What would break the pipeline, whoever wrote it."""
    before = history.candidates[parent]
    if history.pipeline.agent(before.agent).locked:
        return "the agent is locked"
    if not text.strip():
        return "it leaves the prompt empty"
    had, has = placeholders(before.text), placeholders(text)
    if had - has:
        return f"it drops the placeholder {{{min(had - has)}}}"
    if has - had:
        return f"it invents the placeholder {{{min(has - had)}}}"
    tags_moved = any(before.text.count(tag) != text.count(tag) for tag in ("<keep>", "</keep>"))
    if tags_moved or protected(before.text) != protected(text):
        return "it changes protected text"
    return None


def objection_to_size(start: str, text: str, edit: Edit) -> str | None:
    changed = 0 if edit.kind == "reorder" else max(len(edit.old.split()), len(edit.new.split()))
    if changed > MOST_WORDS_CHANGED or len(edit.new) > 12 * MOST_WORDS_CHANGED:
        return f"it is not a small edit: it changes {changed} words, and the most is {MOST_WORDS_CHANGED}"
    length = len(start.split())
    if len(text.split()) > length + (room := max(MOST_WORDS_GROWN, length // 2)):
        return f"the prompt would be more than {room} words longer than at the start"
    return None


def objection_to_repeat(text: str, edit: Edit, known: Iterable[Candidate], vetoed: Iterable[Edit]) -> str | None:
    if any(_same_edit(edit, other) for other in vetoed):
        return "it repeats a vetoed edit"
    if any(text.split() == other.text.split() for other in known if abs(len(other.text) - len(text)) < 9):
        return DUPLICATE
    return None


def objection_to_copying(before: str, text: str, shown: Iterable[Row], train: Sequence[Row]) -> str | None:
    """Refuse new text that is particular to one of the `shown` rows. What many training rows share is fine."""
    new, old = _spaced(text), _spaced(before)
    for row in shown:
        for kind, piece in _particulars(row, new):
            if piece in new and piece not in old and _is_rare(piece, train):
                return f"it copies {kind} from a row: “{piece.strip()}”"
    return None


def _particulars(row: Row, new: str) -> Iterable[tuple[str, str]]:
    text = " ".join(row.inputs.values())
    for answer in row.target if isinstance(row.target, list) else [row.target]:
        if len(piece := _spaced("" if answer is None else str(answer))) > 3:
            yield "an answer", piece
    for name in _NAME_OR_CODE.findall(text):
        yield "a name", _spaced(name)
    whole, tokens = _whole(row), new.split()
    for phrase in zip(*(tokens[i:] for i in range(PHRASE_WORDS)), strict=False):
        if sum(len(word) > 3 for word in phrase) > 1 and (piece := f" {' '.join(phrase)} ") in whole:
            yield "a phrase", piece


def _is_rare(piece: str, train: Sequence[Row]) -> bool:
    return sum(piece in _whole(row) for row in train[:ROWS_SAMPLED]) < 3


def _whole(row: Row) -> str:
    target = row.target if isinstance(row.target, str) else json.dumps(row.target, ensure_ascii=False, default=str)
    return _spaced(" ".join((*row.inputs.values(), target)))


def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "


def _same_edit(edit: Edit, other: Edit) -> bool:
    if edit.kind in ("delete", "reorder") or other.kind in ("delete", "reorder"):
        return (edit.kind, words(edit.old)) == (other.kind, words(other.old))
    return SequenceMatcher(None, words(edit.new), words(other.new)).ratio() >= 0.9
