"""Read a data file in any supported format."""

import gzip
import io
import re
import zlib
from collections.abc import Collection, Sequence
from pathlib import Path, PurePath

from mapro_core.data.columns import to_rows
from mapro_core.data.documents import read_json
from mapro_core.data.excel import read_excel
from mapro_core.data.grid import read_delimited
from mapro_core.data.published import as_tasks
from mapro_core.data.rows import Row
from mapro_core.data.table import MAX_BYTES, Table, check_size
from mapro_core.errors import InputError
from mapro_core.files import decode

SUFFIXES = ("csv", "tsv", "txt", "xlsx", "xlsm", "json", "jsonl", "ndjson", "gz")


def read_rows(
    path: str | Path,
    inputs: Sequence[str] | str | None = None,
    target: str | None = None,
    *,
    wanted: Collection[str] = (),
    encoding: str | None = None,
) -> tuple[Row, ...]:
    return to_rows(read_file(path, encoding), inputs, target, wanted=wanted)


def read_file(path: str | Path, encoding: str | None = None) -> Table:
    path = Path(path)
    try:
        check_size(path.name, path.stat().st_size)
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path of the data file.") from error
    return read_table(path.name, content, encoding)


def read_table(name: str, content: bytes, encoding: str | None = None) -> Table:
    """`name` is the file's, for its suffix and for messages."""
    check_size(name, len(content))
    if content.startswith(b"\x1f\x8b"):
        content = _unzip(name, content)
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    if suffix in (".xls", ".ods", ".numbers", ".parquet", ".zip", ".pdf", ".docx"):
        raise InputError(f"{name}: {suffix} files are not read. Save the rows as .csv, .xlsx or .jsonl.")
    if suffix in (".xlsx", ".xlsm") or content.startswith(b"PK\x03\x04"):
        table = read_excel(name, content)
    else:
        text = decode(content, name, encoding)
        is_json = suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(\[\s*)?\{\s*"', text)
        table = read_json(name, text) if is_json else read_delimited(name, text)
    if table.records:
        table = as_tasks(table)
    if not table.records:
        raise InputError(f"{name} has no rows. It needs column names, such as input and target, and a row per task.")
    return table


def _unzip(name: str, content: bytes) -> bytes:
    try:
        with gzip.open(io.BytesIO(content)) as file:
            content = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file ({error}). Download or compress it again.") from error
    check_size(name, len(content))
    return content
