"""What a log holds beside a row's task: the output that was given, and what people made of it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from mapro_core.data.cells.multiple_choice import choice_columns
from mapro_core.data.cells.nested import holder_of, leaf
from mapro_core.data.column_names import TARGET_NAMES, column_key, says_right, without_number, words_of
from mapro_core.data.feedback.mark_names import is_correction, is_logged_output, is_output, marks_an_answer
from mapro_core.data.feedback.marks import BLANK, FLAGS, MarkColumn, as_mark, mark_columns
from mapro_core.data.table import Record, Table, columns_of

RECORDED, REJECTED, COMPLAINT = "recorded_output", "rejected", "complaint"
"""The columns in which MAPRO itself writes a log."""

FEWEST_WORDS_OF_A_COMPLAINT = 3  # A shorter mark, such as "not helpful", tells an adviser nothing.

_COMMENT_WORDS = frozenset({"comment", "comments", "critique", "note", "notes", "reason", "remark", "remarks"})
_NO_COMPLAINT = BLANK | {"no", "false", "0", "-"}
_NO_WORDS = _NO_COMPLAINT | {"yes", "true", "1"}


class Cell(NamedTuple):
    column: str
    value: str


class Log:
    """The columns of a table that are neither `inputs` nor `targets`.

    A conversation's last reply may carry marks in its own fields. `reply_fields` has those for each record.
    """

    def __init__(
        self, table: Table, inputs: Collection[str], targets: Collection[str], reply_fields: Sequence[Record] = ()
    ) -> None:
        used = {*targets, *inputs}
        self._table, self._targets, self._reply_fields = table, targets, reply_fields
        self.others = [column for column in table.columns if column not in used and not holder_of(column, used)]
        self.corrections = [column for column in self.others if is_correction(column) and not self._are_flags(column)]
        self._complaints = [column for column in self.others if column_key(leaf(column)) in (COMPLAINT, "complaints")]
        self._comments = [column for column in self.others if words_of(leaf(column)) & _COMMENT_WORDS]
        self._outputs = [column for column in self.others if is_logged_output(column)]
        self._has_outputs = any(map(is_output, (*targets, *self._outputs))) or bool(set(inputs) & set(table.chats))
        has_rejections = REJECTED in self.others and any(record.get(REJECTED) is True for record in table.records)
        self.may_lack_targets = bool(self._complaints) or RECORDED in self.others or has_rejections

    @cached_property
    def has_comments(self) -> bool:
        return bool(self._complaints or set(self._comments) - set(self.bad_marks.values()))

    @cached_property
    def bad_marks(self) -> dict[int, str]:
        """For each record whose output is marked bad, by its index, the column that says so."""
        if not (self._has_outputs or self.may_lack_targets):
            return {}
        cells = _first_cells([*self._mark_columns, *self._reply_mark_columns], lambda column: column.bad_values)
        marks = {index: cell.column for index, cell in cells.items()}
        for index, fields in enumerate(self._reply_fields):
            if fields.get("weight") == 0:  # In a file for fine-tuning, this says not to learn from the reply.
                marks.setdefault(index, "weight")
        if self._has_outputs and RECORDED not in self.others:
            for column in self._complaints:
                for index, record in enumerate(self._table.records):
                    if as_mark(record.get(column)) not in _NO_COMPLAINT:
                        marks.setdefault(index, column)
        return marks

    @cached_property
    def unclear_marks(self) -> dict[int, Cell]:
        """For each record, by its index, a cell that may or may not say that its output is bad."""
        columns = [*self._mark_columns, *self._reply_mark_columns]
        return _first_cells(columns, lambda column: column.unclear_values)

    @cached_property
    def marks_against_targets(self) -> dict[int, Cell]:
        """Where a target has a name of the user's own, such as `summary`, a mark may or may not be about it."""
        if self._has_outputs or self._table.target or all(map(_names_right_answers, self._targets)):
            return {}
        columns = mark_columns(self._table.records, [column for column in self.others if marks_an_answer(column)])
        return _first_cells(columns, lambda column: column.bad_values | column.unclear_values)

    @property
    def used_columns(self) -> set[str]:
        used = {*self._complaints, *self._outputs[:1], *self.bad_marks.values()}
        if self.may_lack_targets:
            used.add(REJECTED)
        if self._has_outputs:
            used.update(self.corrections)
        if self.bad_marks:
            used.update(self._comments)
        return used

    def unread_columns(self) -> list[str]:
        """The columns that may hold marks which are not understood. Beside a bad mark, a comment only explains it."""
        explained = self._comments if self.bad_marks else ()
        return [
            column.name
            for column in self._mark_columns
            if column.name not in explained and column.may_hold_unread_marks
        ]

    def output(self, record: Record) -> Any:
        return record.get(self._outputs[0]) if self._outputs else None

    def complaint(self, index: int, record: Record) -> str:
        mark_column = self.bad_marks.get(index)
        columns = [*self._complaints, *self._comments] if mark_column else self._complaints
        for column in columns:
            cell = record.get(column)
            if isinstance(cell, str) and as_mark(cell) not in _NO_WORDS:
                return cell.strip()
        mark = record.get(mark_column) if mark_column else None
        if isinstance(mark, str) and len(mark.split()) >= FEWEST_WORDS_OF_A_COMPLAINT and not mark[0].isdigit():
            return mark.strip()
        return ""

    def _are_flags(self, column: str) -> bool:
        """Whether a column named `correction` says only if there was one. In a yes-or-no task, it may be one."""
        records = self._table.records
        values = {as_mark(record.get(column)) for record in records}
        if not values <= FLAGS | {""}:
            return False
        answers = {as_mark(record.get(target)) for record in records for target in self._targets}
        return "" not in values or answers.isdisjoint(FLAGS)

    @cached_property
    def _mark_columns(self) -> list[MarkColumn]:
        explained = {*self.corrections, *self._complaints, *self._outputs, *choice_columns(self._table.columns)}
        return mark_columns(self._table.records, [column for column in self.others if column not in explained])

    @cached_property
    def _reply_mark_columns(self) -> list[MarkColumn]:
        return mark_columns(self._reply_fields, columns_of(self._reply_fields))


def _first_cells(columns: Iterable[MarkColumn], sought: Callable[[MarkColumn], set[str]]) -> dict[int, Cell]:
    """For each record, by its index, its first cell that holds one of the values sought in that column."""
    found: dict[int, Cell] = {}
    for column in columns:
        values = sought(column)
        for index, value in column.cells:
            if value in values:
                found.setdefault(index, Cell(column.name, value))
    return found


def _names_right_answers(column: str) -> bool:
    key = without_number(column_key(leaf(column)))
    return key in TARGET_NAMES or key == "assert" or says_right(key) or says_right(column) or is_correction(column)
