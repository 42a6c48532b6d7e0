"""Keep rows out of the knowledge base. Entries are shared, so this is stricter than the guard on a prompt."""

import json
import re
from collections.abc import Iterable, Sequence

from mapro_core.data.rows import Row
from mapro_core.knowledge.sentences import words

PHRASE_WORDS = 4
ROWS_SAMPLED = 500
_NAME_OR_CODE = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{3,}\b|\b(?=\w*\d)\w{4,}\b")


def quotes_a_row(text: str, rows: Iterable[Row], train: Sequence[Row]) -> bool:
    """Whether the text holds something particular to one of the rows. What many training rows share is fine."""
    spaced = _spaced(text)
    return any(piece in spaced and _is_rare(piece, train) for row in rows for piece in _particulars(row, spaced))


def _particulars(row: Row, new: str) -> Iterable[str]:
    text = " ".join(row.inputs.values())
    for answer in row.target if isinstance(row.target, list) else [row.target]:
        if len(piece := _spaced("" if answer is None else str(answer))) > 3:
            yield piece
    for name in _NAME_OR_CODE.findall(text):
        yield _spaced(name)
    whole, tokens = _whole(row), new.split()
    for phrase in zip(*(tokens[i:] for i in range(PHRASE_WORDS)), strict=False):
        if sum(len(word) > 3 for word in phrase) > 1 and (piece := f" {' '.join(phrase)} ") in whole:
            yield piece


def _is_rare(piece: str, train: Sequence[Row]) -> bool:
    return sum(piece in _whole(row) for row in train[:ROWS_SAMPLED]) < 3


def _whole(row: Row) -> str:
    target = row.target if isinstance(row.target, str) else json.dumps(row.target, ensure_ascii=False, default=str)
    return _spaced(" ".join((*row.inputs.values(), target)))


def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "
