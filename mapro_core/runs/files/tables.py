"""A data file as a table, the columns that its names suggest, and its rows."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from mapro_core.data.columns.choose import NO_TARGET, choose_columns
from mapro_core.data.columns.to_rows import to_rows
from mapro_core.data.columns.unused import notes_on
from mapro_core.data.export.json_lines import logged_fields
from mapro_core.data.feedback.log_columns import RECORDED
from mapro_core.data.read import read_file, read_table
from mapro_core.data.rows import Row
from mapro_core.data.table import Table
from mapro_core.errors import InputError
from mapro_core.files import EncodingError
from mapro_core.runs.results.details import row_json

__all__ = [
    "NO_TARGET",
    "EncodingError",
    "Table",
    "logged_row_json",
    "read_rows_and_notes",
    "read_table",
    "rows_and_notes",
    "usual_inputs",
    "usual_targets",
    "why_columns_are_open",
]


def usual_targets(table: Table, wanted: Collection[str]) -> tuple[str, ...]:
    """The columns that hold the right answer, or none where the names leave that open."""
    try:
        return choose_columns(table, wanted=wanted)[1] or ((NO_TARGET,) if RECORDED in table.columns else ())
    except InputError:
        return ()


def usual_inputs(table: Table, target: str | None, wanted: Collection[str]) -> tuple[str, ...]:
    """The columns that hold the input, or none where the names leave that open."""
    try:
        return choose_columns(table, None, target, wanted=wanted)[0]
    except InputError:
        return ()


def why_columns_are_open(table: Table, target: str | None, wanted: Collection[str]) -> str | None:
    try:
        choose_columns(table, None, target, wanted=wanted)
    except InputError as error:
        return str(error)
    return None


def rows_and_notes(
    table: Table, inputs: Sequence[str] | None, target: str | None, wanted: Collection[str] = ()
) -> tuple[tuple[Row, ...], tuple[str, ...]]:
    return to_rows(table, inputs, target, wanted=wanted), notes_on(table, inputs, target, wanted=wanted)


def read_rows_and_notes(
    path: Path, inputs: Sequence[str] | None, target: str | None, encoding: str | None
) -> tuple[tuple[Row, ...], tuple[str, ...]]:
    return rows_and_notes(read_file(path, encoding), inputs, target)


def logged_row_json(row: Row) -> dict[str, Any]:
    """With what a log said of the row, such as a complaint."""
    return row_json(row) | logged_fields(row)
