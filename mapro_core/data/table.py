"""A data file as read, before its columns are given roles."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mapro_core.errors import InputError

MAX_ROWS = 100_000
MAX_BYTES = 100 * 2**20

Record = Mapping[str, Any]


@dataclass(frozen=True)
class Table:
    """`inputs` and `target` are set for a published benchmark, whose columns have known roles.

    `notes` tell the user what was assumed or left out.
    """

    columns: tuple[str, ...]
    records: Sequence[Record]
    name: str = "The data"
    inputs: tuple[str, ...] | None = None
    target: str | None = None
    notes: tuple[str, ...] = ()


def as_text(value: Any) -> str:
    """A cell as an agent or a metric reads it: text as it is, and anything else as JSON."""
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def column_key(name: str) -> str:
    """A column's name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name


def check_row_count(name: str, count: int) -> None:
    if count > MAX_ROWS:
        raise InputError(f"{name} has more than {MAX_ROWS:,} rows. Keep a sample of it: a run uses far fewer.")


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} holds more than {MAX_BYTES >> 20} MB. Keep a sample of it: a run uses far less.")
