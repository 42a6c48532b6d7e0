"""A data file as read, before its columns are given roles."""

import ast
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from warnings import catch_warnings

from mapro_core.errors import InputError

MAX_ROWS = 100_000
MAX_MEGABYTES = 100
MAX_BYTES = MAX_MEGABYTES * 2**20

Record = Mapping[str, Any]


@dataclass(frozen=True)
class Table:
    """`inputs` and `target` are set for a form whose columns have known roles, such as a published benchmark.

    `notes` tell the user what was assumed or left out. `places` say where the user's editor shows each record,
    `separator` is the one between the cells of a text file, and `chats` are the columns that hold lists of messages.
    `target_error` says why the right answers are not clear unless the user names their column.
    """

    columns: tuple[str, ...]
    records: Sequence[Record]
    name: str = "The data"
    inputs: tuple[str, ...] | None = None
    target: str | None = None
    notes: tuple[str, ...] = ()
    places: Sequence[str] = ()
    separator: str = ""
    chats: tuple[str, ...] = ()
    target_error: str = ""

    def place(self, index: int) -> str:
        return self.places[index] if self.places else f"row {index + 1}"


class RowError(Exception):
    """What is wrong with one record, and the remedy. Whoever knows the record's place makes an InputError of it."""


def columns_of(records: Iterable[Record]) -> tuple[str, ...]:
    return tuple({column: None for record in records for column in record})


def as_text(value: Any) -> str:
    """A cell as an agent or a metric reads it: text as it is, and anything else as JSON."""
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def structured(cell: Any) -> Any:
    """The list or object that a spreadsheet's cell spells in JSON, or as pandas writes it. Any other cell as it is."""
    if isinstance(cell, str) and cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return _as_json_holds_it(json.loads(cell, strict=False))
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError), catch_warnings(action="ignore"):
            return _as_json_holds_it(ast.literal_eval(cell))
    return cell


def _as_json_holds_it(value: Any) -> Any:
    """Tuples become lists. Raises for what JSON or UTF-8 cannot hold."""
    return json.loads(json.dumps(value, ensure_ascii=False).encode())


def check_row_count(name: str, count: int) -> None:
    if count > MAX_ROWS:
        raise InputError(f"{name} has more than {MAX_ROWS:,} rows. Keep a sample of it: a run uses far fewer.")


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} holds more than {MAX_MEGABYTES} MB. Keep a sample of it: a run uses far less.")
