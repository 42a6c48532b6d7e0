"""Refuse an input, chosen by its name alone, that would show agents the right answer."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from mapro_core.data.names import CHOICE_NAMES, column_key, is_answer_name
from mapro_core.data.nested import leaf
from mapro_core.data.table import Table, as_text, structured
from mapro_core.errors import InputError

ROWS_LOOKED_AT = 200
LEAST_ROWS, MOST_ROWS = 2, 0.8  # An answer that ends so many inputs, and this share of them, is there by design.

_CLOSING = re.compile(r"(?:</?[\w|]{1,20}>|\[/\w{1,12}\]|[\s.!#])+")
_BEFORE_A_REPLY = re.compile(r"(?:[\]>:?=\n]|\bassistant|\bmodel)\s*\Z")


def check_no_leak(table: Table, inputs: Sequence[str], targets: Sequence[str]) -> None:
    records = table.records[:ROWS_LOOKED_AT]
    for column in inputs:
        if column in table.chats or column_key(leaf(column)) in CHOICE_NAMES:
            continue
        cells = [record.get(column) for record in records]
        fields = {field for cell in cells for field in _fields(structured(cell))}
        if field := next((field for field in sorted(fields) if is_answer_name(field)), None):
            raise InputError(
                f"{table.name}: the input {column!r} has a field {field!r}, which may show agents the right answer. "
                "Remove the field, or name the inputs with --input."
            )
        for target in targets:
            endings = sum(_ends_with(as_text(r.get(column)), as_text(r.get(target))) for r in records)
            if endings >= max(LEAST_ROWS, MOST_ROWS * len(records)):
                raise InputError(
                    f"{table.name}: the input {column!r} ends with the right answer, as a text for fine-tuning does, "
                    "and agents must not see that. Cut the answer off, or name the inputs with --input."
                )


def _fields(value: Any, levels: int = 10) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list) and levels:
        for item in value:
            yield from _fields(item, levels - 1)


def _ends_with(text: str, answer: str) -> bool:
    """Whether the answer stands last, after a question, a caption or the tag of a chat template."""
    answer = answer.strip().rstrip(".!").casefold()
    if not any(map(str.isalnum, answer)):
        return False
    before, found, after = text.casefold().rpartition(answer)
    is_last = not after or _CLOSING.fullmatch(after)
    return bool(found and is_last and _BEFORE_A_REPLY.search(before[-40:]))
