"""Choose a table's input and target columns, and make rows of it."""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from mapro_core.data.rows import Row, make_row
from mapro_core.data.table import Record, Table, as_text, column_key
from mapro_core.errors import InputError

INPUT_NAMES = frozenset(
    {"input", "inputs", "inputtext", "question", "questions", "qtext", "query", "prompt", "problem", "instruction"}
    | {"text", "sentence", "review", "message", "utterance", "ticket", "tweet", "email", "request"}
)
CONTEXT_NAMES = frozenset({"context", "passage", "document", "article", "body", "options", "choices"})
TARGET_NAMES = frozenset(
    {"target", "targets", "answer", "answers", "output", "outputs", "label", "labels", "expected", "expectedoutput"}
    | {"expectedanswer", "correctanswer", "gold", "groundtruth", "reference", "references", "ideal", "completion"}
    | {"category", "class", "intent", "sentiment", "verdict", "solution", "response"}
)
USUAL_NAMES = INPUT_NAMES | CONTEXT_NAMES | TARGET_NAMES
_SERIAL = re.compile(r"(?:row|task|q)?(?:id|idx|index)|row|column1|unnamed0")
NO_TARGET = ""
"""As `target`, says that the rows have none."""


def to_rows(
    table: Table, inputs: Sequence[str] | str | None = None, target: str | None = None, *, wanted: Collection[str] = ()
) -> tuple[Row, ...]:
    """The table's rows. See `choose_columns` for the arguments."""
    sources, targets = choose_columns(table, inputs, target, wanted=wanted)
    spelling = {column_key(name): name for name in wanted}
    names = [(column if column in wanted else spelling.get(column_key(column), column), column) for column in sources]
    rows = []
    for number, record in enumerate(table.records, 1):
        values = {name: as_text(record.get(column)) for name, column in names}
        if not any(value.strip() for value in values.values()):
            raise InputError(f"{table.name}, row {number}: {_listed(sources)} is empty. Fill it in or delete the row.")
        answer = _target(record, targets)
        if targets and answer is None:
            raise InputError(
                f"{table.name}, row {number} ({' '.join(values.values())[:40]!r}): {_listed(targets)} is empty. "
                "Fill it in or delete the row."
            )
        rows.append(make_row(values, answer))
    return tuple(rows)


def choose_columns(
    table: Table, inputs: Sequence[str] | str | None = None, target: str | None = None, *, wanted: Collection[str] = ()
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The input columns, and the columns that hold right answers: none, one, or a numbered series.

    What is not named is recognised by its usual name, and an ambiguous choice is an InputError. `wanted` holds the
    placeholders of a pipeline: a column that one names is an input, unless it is the target.
    """
    named = tuple(dict.fromkeys(_find(table, name) for name in ([inputs] if isinstance(inputs, str) else inputs or ())))
    keys = {column_key(name) for name in wanted}
    asked = [column for column in table.columns if column_key(column) in keys]
    if target is None:
        targets = _usual_targets(table, named, asked)
    else:
        targets = () if target == NO_TARGET else (_find(table, target),)
    if shared := [column for column in named if column in targets]:
        raise InputError(f"{table.name}: {_listed(shared)} is both an input and the target. Agents must not see it.")
    return named or _usual_inputs(table, targets, asked), targets


def _find(table: Table, name: str) -> str:
    if name in table.columns:
        return name
    alike = [column for column in table.columns if column_key(column) == column_key(name)]
    if len(alike) != 1:
        raise InputError(f"{table.name} has no column {name!r}. Choose from {_listed(table.columns)}.")
    return alike[0]


def _usual_targets(table: Table, inputs: Sequence[str], asked: Sequence[str]) -> tuple[str, ...]:
    if table.target:
        return (table.target,)
    series: dict[str, list[str]] = {}
    for column in table.columns:
        stem = column_key(column).rstrip("0123456789")
        if stem in TARGET_NAMES and column not in inputs:
            series.setdefault(stem, []).append(column)
    found = [columns for columns in series.values() if columns[0] not in asked] or list(series.values())
    if len(found) > 1:
        choices = _listed([columns[0] for columns in found])
        raise InputError(f"{table.name}: the right answer could be in any of {choices}. Name one with --target.")
    return tuple(found[0]) if found else ()


def _usual_inputs(table: Table, targets: Sequence[str], asked: Sequence[str]) -> tuple[str, ...]:
    free = [column for column in table.columns if column not in targets]
    if not free:
        raise InputError(f"{table.name} has only the target {_listed(targets)}. Add a column of inputs.")
    main = [column for column in free if column_key(column) in INPUT_NAMES and column not in asked]
    context = [column for column in free if column_key(column) in CONTEXT_NAMES]
    asked = [column for column in asked if column in free]
    if table.inputs:
        chosen = {*table.inputs, *asked}
    elif len(free) == 1 and not _SERIAL.fullmatch(column_key(free[0])):
        chosen = set(free)
    elif len(main) <= 1 and (main or context or asked):
        chosen = {*main, *context, *asked}
    elif asked:
        chosen = set(asked)
    else:
        raise InputError(
            f"{table.name}: it is not clear which column is the input. Name one or more of {_listed(main or free)} "
            "with --input."
        )
    return tuple(column for column in free if column in chosen)


def _target(record: Record, columns: Sequence[str]) -> Any:
    found = [answer for column in columns if (answer := _answer(record.get(column))) is not None]
    return None if not found else found[0] if len(columns) == 1 else found


def _answer(cell: Any) -> Any:
    """None for an empty cell. A spreadsheet holds several right answers as a JSON list of texts."""
    if isinstance(cell, str):
        cell = cell.strip()
        if cell.startswith('["') and re.fullmatch(r'\[[^\[\]{}]*"\s*\]', cell):
            with suppress(ValueError):
                return json.loads(cell)
    return None if cell in ("", []) else cell


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(repr(column[:40]) for column in columns[:20]) + (", ..." if len(columns) > 20 else "")
