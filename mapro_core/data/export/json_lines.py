"""Write rows as JSON Lines that read back as the same rows, with no options."""

import json
from collections.abc import Iterable
from typing import Any

from mapro_core.data.cells.decimal_commas import DECIMAL_COMMA
from mapro_core.data.cells.messages import as_messages
from mapro_core.data.feedback.log_columns import COMPLAINT, RECORDED, REJECTED
from mapro_core.data.rows import Row


def as_json_lines(rows: Iterable[Row]) -> str:
    return "".join(json.dumps(as_record(row), ensure_ascii=False) + "\n" for row in rows)


def as_record(row: Row) -> dict[str, Any]:
    inputs: dict[str, Any] = dict(row.inputs)
    if row.earlier:
        name, text = next(iter(row.inputs.items()))
        inputs[name] = as_messages(row.earlier, text)
    record: dict[str, Any] = inputs if list(inputs) == ["input"] else {"inputs": inputs}
    if row.target is not None:
        record["target"] = row.target
    if row.conversation:
        record["conversation_id"] = row.conversation
    if row.decimal_comma:
        record[DECIMAL_COMMA] = True
    return record | logged_fields(row)


def logged_fields(row: Row) -> dict[str, Any]:
    fields = {RECORDED: row.output, REJECTED: row.rejected, COMPLAINT: row.complaint}
    return {name: value for name, value in fields.items() if value}
