"""Read each row's right answer."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from mapro_core.data.cells.messages import is_chat, is_message, read_chat
from mapro_core.data.column_names import listed
from mapro_core.data.feedback.log_columns import Cell, Log
from mapro_core.data.feedback.mark_names import is_output
from mapro_core.data.feedback.marks import LONGEST_MARK
from mapro_core.data.formats.promptfoo import asserted_answer, assertion_columns
from mapro_core.data.table import Record, RowError, Table, as_list, as_text, structured

_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'""")
_LIST_OF_TEXTS = re.compile(rf"\[(?:\s*(?:{_QUOTED.pattern})\s*,?)++\s*\]")
_FORMULA_ERROR = re.compile(r"#(?:N/A|NV|NAME\?|[A-Z/0]{3,8}!)|Err:5\d\d")
_NO_CORRECTION = frozenset({"-", "n/a", "nan", "null"})


class Outcome(NamedTuple):
    """A row's right answer, if it has one, and the fields that `Row` takes from a log."""

    target: Any = None
    output: str = ""
    rejected: bool = False
    complaint: str = ""


class Targets:
    """The right answers in `columns`, or else in a conversation's last reply. An output marked bad is never one."""

    def __init__(
        self, table: Table, columns: Sequence[str], inputs: Collection[str], reply_fields: Sequence[Record]
    ) -> None:
        self._columns = [column for column in columns if column not in inputs]
        self._has_targets = bool(columns)
        self._are_assertions = bool(self._columns) and set(self._columns) <= set(assertion_columns(table.columns))
        self._are_outputs = any(map(is_output, self._columns))
        self._log = Log(table, inputs, columns, reply_fields)

    def of(self, index: int, record: Record, reply: str | None) -> Outcome:
        """`reply` is the one that ends the row's conversation."""
        written = self._written(record, reply)
        is_rejected = index in self._log.bad_marks
        output = self._logged_output(record)
        if not self._has_targets:
            target, output = None, reply or output
        elif written is not None and not self._are_outputs:
            if mark := self._log.marks_against_targets.get(index):
                raise _unclear(mark, record)
            target = written
        else:
            given = reply if written is None else written
            target = None if given is None else self._target_from_output(index, record, given)
            is_rejected = is_rejected or target != given
            if is_rejected:
                output = output or as_text(given)
        if target is None and self._has_targets:
            self._check_may_lack_target(is_rejected)
        return Outcome(target, output, is_rejected, self._log.complaint(index, record))

    def _written(self, record: Record, reply: str | None) -> Any:
        """What the target's columns hold, or None if they are empty."""
        cells = [record.get(column) for column in self._columns]
        if self._are_assertions:
            cells = [asserted_answer(cells)]
        answers = [answer for answer in map(_answer, cells) if answer is not None]
        if not answers:
            return None
        written = answers[0] if len(cells) == 1 else answers
        if reply is not None and reply not in as_list(written):
            raise RowError(
                f"the conversation ends with no user turn, and the right answer is in {self._columns[0]!r}. "
                "Remove the last reply, or make it the right answer by naming the messages with --target."
            )
        return written

    def _logged_output(self, record: Record) -> str:
        cell = self._log.output(record)
        if cell is not None and not isinstance(cell, str):
            with suppress(RowError):
                cell = _answer(cell)
        return as_text(cell)

    def _target_from_output(self, index: int, record: Record, output: Any) -> Any:
        """The output's correction, or the output itself if nothing speaks against it."""
        if (correction := self._correction(record, output)) is not None:
            return correction
        if mark_column := self._log.bad_marks.get(index):
            if self._log.has_comments:  # With its complaint, the row is of use to a rubric as it is.
                return None
            raise RowError(
                f"{mark_column!r} marks the output as bad, or not as good, so it is no right answer. Put the right "
                'one in a column named correction or target, or use a rubric with --target "".'
            )
        if mark := self._log.unclear_marks.get(index):
            raise _unclear(mark, record)
        return output

    def _correction(self, record: Record, output: Any) -> Any:
        for column in self._log.corrections:
            correction = _answer(record.get(column))
            is_filled = correction is not None and as_text(correction).lower() not in _NO_CORRECTION
            if is_filled and correction != output:
                return correction
        return None

    def _check_may_lack_target(self, is_rejected: bool) -> None:
        if self._log.may_lack_targets or (is_rejected and self._log.has_comments):
            return
        what = f"{listed(self._columns)} is empty" if self._columns else "the conversation has no last reply"
        raise RowError(f"{what}. Fill it in or delete the row.")


def _unclear(mark: Cell, record: Record) -> RowError:
    as_written = as_text(record.get(mark.column, mark.value))[:LONGEST_MARK]
    return RowError(
        f"{mark.column!r} is {as_written!r}, which may mean that the answer is bad. Write each mark as good or bad, "
        'or use a rubric with --target "". If every answer is right, put them in a column named target.'
    )


def _answer(cell: Any) -> Any:
    """None for an empty cell. A spreadsheet holds several right answers as a list, in JSON or as pandas writes it."""
    match cell:
        case {"choices": [{"message": {"role": "assistant"} as message}, *_]}:  # A logged chat completion.
            cell = message
    if is_message(cell) and (cell.get("role") == "assistant" or cell.get("type") == "ai"):
        cell = [cell]
    if is_chat(cell):
        chat = read_chat(cell)
        if not chat.ends_with_reply:
            raise RowError("the right answer is a list of messages that ends with no reply in words. Add the reply.")
        return chat.turns[-1].text.strip()
    if isinstance(cell, str):
        cell = cell.strip()
        if _FORMULA_ERROR.fullmatch(cell):
            raise RowError(f"the right answer is {cell}, a spreadsheet's error. Correct the cell or delete the row.")
        if _LIST_OF_TEXTS.fullmatch(cell):
            texts = structured(f"[{','.join(_QUOTED.findall(cell))}]")  # NumPy writes no commas.
            return texts if isinstance(texts, list) else cell
    return None if cell in ("", []) else cell
