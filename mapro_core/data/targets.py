"""Read each row's right answer."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from mapro_core.data.chat import is_chat, is_message, read_chat
from mapro_core.data.logs import Log
from mapro_core.data.marks import bad_marks, is_output
from mapro_core.data.names import listed
from mapro_core.data.promptfoo import asserted_answer, assertion_columns
from mapro_core.data.table import Record, RowError, Table, as_text, structured

_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'""")
_TEXTS = re.compile(rf"\[(?:\s*(?:{_QUOTED.pattern})\s*,?)++\s*\]")
_FORMULA_ERROR = re.compile(r"#(?:N/A|NV|NAME\?|[A-Z/0]{3,8}!)|Err:5\d\d")


class Outcome(NamedTuple):
    """A row's right answer, if it has one, and the fields that `Row` takes from a log."""

    target: Any = None
    output: str = ""
    rejected: bool = False
    complaint: str = ""


class Targets:
    """The right answers in `columns`, or else in a conversation's last reply. An output marked bad is never one."""

    def __init__(self, table: Table, columns: Sequence[str], inputs: Collection[str]) -> None:
        self._columns = [column for column in columns if column not in inputs]
        self._has_targets = bool(columns)
        self._are_assertions = bool(self._columns) and set(self._columns) <= set(assertion_columns(table.columns))
        self._are_outputs = any(map(is_output, self._columns))
        self._log = Log(table, inputs, columns)

    def of(self, index: int, record: Record, reply: str | None = None, message: Record | None = None) -> Outcome:
        """`reply` is the text of the `message` that ends the row's conversation."""
        written = self._written(record, reply)
        mark = self._log.marks.get(index) or (_own_mark(message) if message and reply is not None else None)
        if written is not None and not self._are_outputs:
            target, output = written, self._output(record)
        elif not self._has_targets:
            target, output = None, reply or self._output(record)
        else:
            target = reply if written is None else written
            output = self._output(record) or (as_text(target) if mark else "")
            if mark and target is not None:
                target = self._correction(record, mark)
        is_excused = self._log.may_lack_targets or (mark and self._log.has_comments)
        if target is None and self._has_targets and not is_excused:
            what = f"{listed(self._columns)} is empty" if self._columns else "the conversation has no last reply"
            raise RowError(f"{what}. Fill it in or delete the row.")
        return Outcome(target, output, bool(mark), self._log.complaint(index, record))

    def _written(self, record: Record, reply: str | None) -> Any:
        cells = [record.get(column) for column in self._columns]
        if self._are_assertions:
            cells = [asserted_answer(cells)]
        if not (found := [answer for cell in cells if (answer := _answer(cell)) is not None]):
            return None
        written = found[0] if len(cells) == 1 else found
        if reply is not None and reply not in (written if isinstance(written, list) else [written]):
            raise RowError(
                f"the conversation ends with no user turn, and the right answer is in {self._columns[0]!r}. "
                "Remove the last reply, or make it the right answer by naming the messages with --target."
            )
        return written

    def _output(self, record: Record) -> str:
        cell = self._log.output(record)
        if cell is not None and not isinstance(cell, str):
            with suppress(RowError):
                cell = _answer(cell)
        return as_text(cell)

    def _correction(self, record: Record, mark: str) -> Any:
        """None where people commented on the outputs, since such a row is of use to a rubric as it is."""
        for column in self._log.corrections:
            if isinstance(correction := _answer(record.get(column)), (str, list, dict)):
                return correction
        if self._log.has_comments:
            return None
        raise RowError(
            f"{mark!r} marks the output as bad, or not as good, so it is no right answer. Put the right one in a "
            'column named correction or target, or use a rubric with --target "".'
        )


def _own_mark(message: Record) -> str | None:
    """In a file for fine-tuning, a weight of 0 says not to learn from the message."""
    if message.get("weight") == 0:
        return "weight"
    fields = [field for field in message if field not in ("role", "content")]
    return bad_marks([message], fields).get(0) if fields else None


def _answer(cell: Any) -> Any:
    """None for an empty cell. A spreadsheet holds several right answers as a list, in JSON or as pandas writes it."""
    match cell:
        case {"choices": [{"message": {"role": "assistant"} as message}, *_]}:  # A logged chat completion.
            cell = message
    if is_chat(cell) or (is_message(cell) and (cell.get("role") == "assistant" or cell.get("type") == "ai")):
        chat = read_chat([cell] if isinstance(cell, dict) else cell)
        if not chat.ends_with_reply:
            raise RowError("the right answer is a list of messages that ends with no reply in words. Add the reply.")
        return chat.turns[-1].text.strip()
    if isinstance(cell, str):
        cell = cell.strip()
        if _FORMULA_ERROR.fullmatch(cell):
            raise RowError(f"the right answer is {cell}, a spreadsheet's error. Correct the cell or delete the row.")
        if _TEXTS.fullmatch(cell):
            texts = structured(f"[{','.join(_QUOTED.findall(cell))}]")  # NumPy writes no commas.
            return texts if isinstance(texts, list) else cell
    return None if cell in ("", []) else cell
