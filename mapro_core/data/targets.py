"""Read each row's right answer."""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from mapro_core.data.chat import is_chat, is_message, read_chat
from mapro_core.data.marks import bad_marks, is_correction, is_output
from mapro_core.data.nested import is_inside
from mapro_core.data.promptfoo import asserted_answer, assertion_columns
from mapro_core.data.table import Record, RowError, Table


class Targets:
    """The right answers in `columns`, or else in a conversation's last reply. An output marked bad is never one."""

    def __init__(self, table: Table, columns: Sequence[str], inputs: Collection[str], has_replies: bool) -> None:
        self._columns = [column for column in columns if column not in inputs]
        self._are_assertions = bool(self._columns) and set(self._columns) <= set(assertion_columns(table.columns))
        self._are_outputs = any(map(is_output, self._columns))
        used = (*columns, *inputs)
        others = [c for c in table.columns if not any(c == column or is_inside(c, column) for column in used)]
        self._corrections = [column for column in others if is_correction(column)]
        self._marks = bad_marks(table.records, others) if self._are_outputs or has_replies else {}

    def of(self, index: int, record: Record, reply: str | None = None, message: Record | None = None) -> Any:
        """None for a row that has no right answer. `reply` is the text of the `message` that ends its conversation."""
        cells = [record.get(column) for column in self._columns]
        if self._are_assertions:
            cells = [asserted_answer(cells)]
        found = [answer for cell in cells if (answer := _answer(cell)) is not None]
        if found:
            written = found[0] if len(cells) == 1 else found
            if reply is not None and reply not in (written if isinstance(written, list) else [written]):
                raise RowError(
                    f"the conversation ends with no user turn, and the right answer is in {self._columns[0]!r}. "
                    "Remove the last reply, or make it the right answer by naming the messages with --target."
                )
            return self._unless_bad(written, self._marks.get(index) if self._are_outputs else None, record)
        if reply is None:
            return None
        return self._unless_bad(reply, self._marks.get(index) or _own_mark(message or {}), record)

    def _unless_bad(self, output: Any, mark: str | None, record: Record) -> Any:
        if mark is None:
            return output
        for column in self._corrections:
            if isinstance(correction := _answer(record.get(column)), (str, list, dict)):
                return correction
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
    """None for an empty cell. A spreadsheet holds several right answers as a JSON list of texts."""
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
        if cell.startswith('["') and re.fullmatch(r'\[[^\[\]{}]*"\s*\]', cell):
            with suppress(ValueError):
                return json.loads(cell)
    return None if cell in ("", []) else cell
