"""Refuse an input that would show agents the right answer."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from mapro_core.data.cells.nested import fields_in, leaf
from mapro_core.data.column_names import CHOICE_NAMES, TARGET_NAMES, column_key, is_answer_name
from mapro_core.data.table import Table, as_text, structured
from mapro_core.errors import InputError

ROWS_LOOKED_AT = 200
LEVELS_LOOKED_AT = 10
LEAST_ENDINGS, LEAST_SHARE = 2, 0.8  # An answer that ends so many inputs, and this share of them, is there by design.
LEAST_COPIES = 3  # An input that equals the target in every one of so many rows is no coincidence.
LONGEST_CAPTION = 40  # characters, as of "### Answer:"

_CLOSING = re.compile(r"(?:</?[\w|]{1,20}>|\[/\w{1,12}\]|[\s.!#])+")
_BEFORE_A_REPLY = re.compile(r"(?:[\]>:?=\n]|\bassistant|\bmodel)\s*\Z")


def check_no_leak(table: Table, inputs: Sequence[str], targets: Sequence[str]) -> None:
    """Refuse an input, chosen by its name alone, that has the answer in a field or at its end."""
    records = table.records[:ROWS_LOOKED_AT]
    for column in inputs:
        if column in table.chats or column_key(leaf(column)) in CHOICE_NAMES:
            continue
        fields = {field for record in records for field in _field_names(structured(record.get(column)))}
        if telling := sorted(filter(is_answer_name, fields)):
            raise InputError(
                f"{table.name}: the input {column!r} has a field {telling[0]!r}, which may show agents the right "
                "answer. Remove the field, or name the inputs with --input."
            )
        for target in targets:
            endings = sum(_ends_with(as_text(record.get(column)), as_text(record.get(target))) for record in records)
            if endings >= max(LEAST_ENDINGS, LEAST_SHARE * len(records)):
                raise InputError(
                    f"{table.name}: the input {column!r} ends with the right answer, as a text for fine-tuning does, "
                    "and agents must not see that. Cut the answer off, or name the inputs with --input."
                )


def check_no_copy(table: Table, inputs: Sequence[str], answers: Sequence[Any]) -> None:
    """Refuse a further input, or a field of an input, that repeats each record's right answer."""
    fields = fields_in(table.columns, inputs)
    suspects = [*inputs, *fields] if len(inputs) > 1 else fields
    for column in suspects:
        if len(answers) < LEAST_COPIES and column_key(leaf(column)) not in TARGET_NAMES:
            continue
        is_copy = all(
            answer is not None and as_text(record.get(column)).strip() == as_text(answer)
            for record, answer in zip(table.records, answers, strict=True)
        )
        if is_copy:
            raise InputError(
                f"{table.name}: the input {column!r} is the right answer in every row, and agents must not see that. "
                "Name the other inputs with --input."
            )


def _field_names(value: Any, levels: int = LEVELS_LOOKED_AT) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list) and levels > 0:
        for item in value:
            yield from _field_names(item, levels - 1)


def _ends_with(text: str, answer: str) -> bool:
    """Whether the answer stands last, after a question, a caption or the tag of a chat template."""
    answer = answer.strip().rstrip(".!").casefold()
    if not any(map(str.isalnum, answer)):
        return False
    before, found, after = text.casefold().rpartition(answer)
    is_last = not after or _CLOSING.fullmatch(after)
    return bool(found and is_last and _BEFORE_A_REPLY.search(before[-LONGEST_CAPTION:]))
