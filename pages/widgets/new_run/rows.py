"""Rows from an uploaded file, with its encoding and any ambiguous column asked."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import streamlit as st

from mapro_core.runs.files.tables import (
    NO_TARGET,
    EncodingError,
    Table,
    read_table,
    rows_and_notes,
    usual_inputs,
    usual_targets,
    why_columns_are_open,
)
from mapro_core.runs.values.rows import Row
from pages.widgets.form import Form, temporary_form
from pages.widgets.text import show

FORMATS = "CSV, TSV, Excel, Parquet, YAML, JSON or JSON Lines, or traces (OpenTelemetry, LangSmith, Langfuse)."
_OPEN = "The columns' names leave this open. Choose the inputs and the right answer."
_SERIES = "\0"  # stands for a numbered series of columns, such as answer1 and answer2

Read = TypeVar("Read")


@dataclass(frozen=True)
class Upload:
    """Rows read from a file. `key` differs whenever the rows may."""

    key: str
    rows: tuple[Row, ...]


def kept_rows(form: Form, title: str, name: str, wanted: Collection[str]) -> Upload | None:
    """None until a file is given and its columns are settled. The form keeps the file."""
    if not (files := form.files(title, name, help=FORMATS)):
        return None
    (file,) = files
    return _settled(form, f"{name}-{file.digest}", file.name, lambda: form.draft.read(file), wanted)


def upload_rows(title: str, key: str, wanted: Collection[str]) -> Upload | None:
    """The same for a file that is not stored."""
    file = st.file_uploader(title, key=f"{key}-file", help=FORMATS)
    return _settled(temporary_form(key), file.file_id, file.name, file.getvalue, wanted) if file else None


def decoded(form: Form, name: str, read: Callable[[str | None], Read]) -> Read:
    """Read a file in the encoding that is named for it. The field for that appears once it is needed."""
    field, hint = f"{name}-encoding", "UTF-8, or such as windows-1252"
    if field not in form.draft.values:
        with suppress(EncodingError):
            return read(None)
    return read(form.field(st.text_input, "Encoding", field, placeholder=hint).strip() or None)


def _settled(
    form: Form, name: str, file_name: str, content: Callable[[], bytes], wanted: Collection[str]
) -> Upload | None:
    encoding, table = decoded(form, name, lambda encoding: (encoding, _table(name, file_name, encoding, content)))
    inputs, target = _ask_columns(form, name, table, wanted)
    if not inputs or target is None:
        why = why_columns_are_open(table, _named(target), wanted)
        show(f"{_OPEN} {why}" if why else _OPEN, "warning")
        return None
    identity = repr((name, file_name, encoding, inputs, target, sorted(wanted)))
    rows, notes = _rows(identity, table, inputs, target, wanted)
    for note in notes:
        show(note, "info")
    return Upload(identity, rows)


def _named(target: str | None) -> str | None:
    """A series is found by its columns' names, so it is not named."""
    return None if target == _SERIES else target


def _ask_columns(form: Form, name: str, table: Table, wanted: Collection[str]) -> tuple[list[str], str | None]:
    """Each choice starts filled in where it is plain from the names, and empty where it is not."""
    left, right = st.columns(2)
    usual = usual_targets(table, wanted)
    names = {column: column for column in table.columns} | {NO_TARGET: "None (for a rubric)"}
    start = usual[0] if usual else None
    if len(usual) > 1:
        start, names = _SERIES, {_SERIES: ", ".join(usual)} | names
    target = form.field(right.selectbox, "Right answer", f"{name}-target", start, options=names, format_func=names.get)
    guessed = usual_inputs(table, _named(target), wanted)
    return form.field(left.multiselect, "Inputs", f"{name}-inputs", list(guessed), options=table.columns), target


@st.cache_resource(max_entries=3, scope="session", show_spinner="Reading the file")
def _table(identity: str, file_name: str, encoding: str | None, _content: Callable[[], bytes]) -> Table:
    return read_table(file_name, _content(), encoding)


@st.cache_resource(max_entries=3, scope="session", show_spinner=False)
def _rows(
    identity: str, _table: Table, _inputs: list[str], _target: str, _wanted: Collection[str]
) -> tuple[tuple[Row, ...], tuple[str, ...]]:
    return rows_and_notes(_table, _inputs, _named(_target), _wanted)
