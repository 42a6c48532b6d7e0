"""Read a table from a Parquet file."""

import datetime
import math
from typing import Any

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from mapro_core.data.table import Record, Table, check_row_count, check_size
from mapro_core.errors import InputError

BATCH_ROWS = 128
"""A repeated cell is stored once, so the size is known only as the rows are unpacked, a few at a time."""


def read_parquet(name: str, content: bytes) -> Table:
    records: list[Record] = []
    try:
        file = ParquetFile(pa.BufferReader(content))
        check_row_count(name, file.metadata.num_rows)
        check_size(name, sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups)))
        columns = [field.name for field in file.schema_arrow if not _holds_bytes(field.type)]
        left_out = [column for column in file.schema_arrow.names if column not in columns]
        if len(set(columns)) < len(columns):
            raise InputError(f"{name}: two columns have the same name. Rename one.")
        size = 0
        for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
            size += batch.nbytes
            check_size(name, size)
            records += map(_plain, batch.select(columns).to_pylist(maps_as_pydicts="strict"))
    except (pa.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        raise InputError(f"{name} is not a readable Parquet file ({error}). Download or save it again.") from error
    notes = tuple(f"The column {column!r} holds bytes, not text, and is left out." for column in left_out)
    return Table(tuple(columns), records, name, notes=notes)


def _holds_bytes(kind: Any) -> bool:
    inner = (kind.field(index).type for index in range(kind.num_fields))
    return "binary" in str(kind).partition("<")[0] or any(map(_holds_bytes, inner))


def _plain(value: Any) -> Any:
    """The value as JSON would hold it."""
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)
