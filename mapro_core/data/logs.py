"""What a log holds beside a row's task: the output that was given, and what people made of it."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

from mapro_core.data.marks import BLANK, as_mark, bad_marks, is_correction, is_output, unread_marks
from mapro_core.data.names import TARGET_NAMES, column_key, words_of
from mapro_core.data.nested import is_inside, leaf
from mapro_core.data.table import Record, Table

RECORDED, REJECTED, COMPLAINT = "recorded_output", "rejected", "complaint"
"""The columns in which MAPRO itself writes a log."""

_COMMENT_WORDS = frozenset({"comment", "comments", "critique", "note", "notes", "reason", "remark", "remarks"})
_NO_COMPLAINT = BLANK | {"no", "false", "0", "-"}


class Log:
    """The columns of a table that are neither inputs nor `targets`."""

    def __init__(self, table: Table, inputs: Collection[str], targets: Collection[str]) -> None:
        used = (*targets, *inputs)
        self._table = table
        self.others = [c for c in table.columns if not any(c == column or is_inside(c, column) for column in used)]
        self.corrections = [column for column in self.others if is_correction(column)]
        self._complaints = [column for column in self.others if column_key(leaf(column)) in (COMPLAINT, "complaints")]
        self._comments = [column for column in self.others if words_of(leaf(column)) & _COMMENT_WORDS]
        self._outputs = [column for column in self.others if _holds_output(column)]
        self._has_outputs = any(map(is_output, (*targets, *self._outputs))) or bool(set(inputs) & set(table.chats))
        is_flag = REJECTED in self.others and any(record.get(REJECTED) is True for record in table.records)
        self.may_lack_targets = bool(self._complaints) or RECORDED in self.others or is_flag

    @cached_property
    def has_comments(self) -> bool:
        return bool(self._complaints or set(self._comments) - set(self.marks.values()))

    @cached_property
    def marks(self) -> dict[int, str]:
        """For each record whose output is marked bad, by its index, the column that says so."""
        if not (self._has_outputs or self.may_lack_targets):
            return {}
        marks = bad_marks(self._table.records, self._mark_columns)
        if self._has_outputs and RECORDED not in self.others:
            for column in self._complaints:
                cells = enumerate(as_mark(record.get(column)) for record in self._table.records)
                marks = {index: column for index, cell in cells if cell not in _NO_COMPLAINT} | marks
        return marks

    @property
    def columns(self) -> set[str]:
        """Those that are read."""
        marking = set(self.marks.values())
        own = (*self._complaints, *self._outputs[:1], *([REJECTED] if self.may_lack_targets else []))
        return {*own, *marking, *((*self.corrections, *self._comments) if marking else ())}

    def unread(self) -> list[str]:
        """The columns that may hold marks which are not understood. Beside a bad mark, a comment only explains it."""
        explained = self._comments if self.marks else ()
        return unread_marks(self._table.records, [column for column in self._mark_columns if column not in explained])

    def output(self, record: Record) -> Any:
        return record.get(self._outputs[0]) if self._outputs else None

    def complaint(self, index: int, record: Record) -> str:
        mark = self.marks.get(index)
        for column in (*self._complaints, *(self._comments if mark else ())):
            cell = record.get(column)
            if isinstance(cell, str) and as_mark(cell) not in _NO_COMPLAINT | {"yes", "true", "1"}:
                return cell.strip()
        said = record.get(mark) if mark else None
        return said.strip() if isinstance(said, str) and len(said.split()) > 2 and not said[0].isdigit() else ""

    @property
    def _mark_columns(self) -> list[str]:
        explained = {*self.corrections, *self._complaints, *self._outputs}
        return [column for column in self.others if column not in explained]


def _holds_output(column: str) -> bool:
    key = column_key(leaf(column))
    names = {*TARGET_NAMES, "reply", "prediction", "recordedoutput", "modeloutput", "actualoutput", "modelresponse"}
    return key in names and is_output(leaf(column)) and key != "outputs"
