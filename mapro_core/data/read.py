"""Read a data file in any supported format."""

import gc
import gzip
import io
import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePath

from mapro_core.data.cells.conversations import with_chats
from mapro_core.data.cells.multiple_choice import with_choices_column
from mapro_core.data.cells.nested import with_nested_columns
from mapro_core.data.columns.to_rows import to_rows
from mapro_core.data.formats.delimited import read_delimited
from mapro_core.data.formats.excel import read_excel
from mapro_core.data.formats.json_yaml import json_documents, read_json, read_yaml
from mapro_core.data.formats.promptfoo import with_known_roles
from mapro_core.data.formats.public_benchmarks import as_tasks, form_of
from mapro_core.data.rows import Row
from mapro_core.data.table import MAX_BYTES, Table, check_size
from mapro_core.data.traces.read import FORMATS, Traces, as_traces, may_hold_traces
from mapro_core.document import unfenced
from mapro_core.errors import InputError
from mapro_core.files import EncodingError, decode

CHARACTERS_LOOKED_AT = 10_000  # to tell what kind of text it is

_OTHER_SUFFIXES = frozenset(
    {".xls", ".xlsb", ".ods", ".numbers", ".zip", ".tar", ".pdf", ".doc", ".docx", ".rtf", ".arrow", ".feather", ".pkl"}
    | {".pickle", ".db", ".sqlite", ".xml", ".html", ".htm", ".md", ".toml", ".ini", ".py", ".js", ".sql", ".ipynb"}
    | {".bz2", ".xz", ".zst", ".7z", ".png", ".jpg"}
)
_OTHER_STARTS = (b"%PDF", b"\xd0\xcf\x11\xe0", b"ARROW1", b"SQLite format", b"\x89PNG", b"{\\rtf")
_GZIP_START, _ZIP_START = b"\x1f\x8b", b"PK\x03\x04"
_JSON = re.compile(r'\s*(?:(?:\[\s*){0,2}\{\s*"|(?:\[\s*){1,2}")')
_YAML = re.compile(r"(?:\s*#.*\n)*+\s*(?:---\s*\n|(?:\w+:\s*\n\s*)?- +\w+:\s)")
_MARKUP = re.compile(r"\s*<[?!]?[A-Za-z][^<>]*>\s*<|(?:.*\n){1,8}?\|? *:?-{3,}:? *\|")
_SAVE_AS = "Save the rows as CSV, Excel (.xlsx), Parquet, YAML, JSON or JSON Lines."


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
    return read_table(Path(path).name, content_of(Path(path)), encoding)


def content_of(path: Path) -> bytes:
    try:
        check_size(path.name, path.stat().st_size)
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path of the data file.") from error


def read_table(name: str, content: bytes, encoding: str | None = None) -> Table:
    """`name` is the file's, for its suffix and for messages."""
    found = _read(name, content, encoding)
    if isinstance(found, Traces):
        return replace(found.table, target_error=found.target_error)
    table = _prepared(found) if found.records else found
    if not table.records:
        raise InputError(f"{name} has no rows. It needs column names, such as input and target, and a row per task.")
    return table


def _prepared(table: Table) -> Table:
    if benchmark := form_of(table.records[0]):
        return as_tasks(table, benchmark)
    for prepare in (with_known_roles, with_choices_column, with_nested_columns, with_chats):
        table = prepare(table)
    return table


def read_traces(name: str, content: bytes, encoding: str | None = None) -> Traces:
    found = _read(name, content, encoding)
    if not isinstance(found, Traces):
        raise InputError(f"{name} is no export of traces in a known format. {FORMATS}")
    return found


def _read(name: str, content: bytes, encoding: str | None) -> Table | Traces:
    check_size(name, len(content))
    if content.startswith(_GZIP_START):
        content = _unzip(name, content)
    with _garbage_collection_paused():
        found = _read_format(name, content, encoding)
        if isinstance(found, Traces):
            return found
        return as_traces(name, found.records) or found


@contextmanager
def _garbage_collection_paused() -> Iterator[None]:
    """A large file makes millions of objects and no cycles. Collecting among them doubles the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _read_format(name: str, content: bytes, encoding: str | None) -> Table | Traces:
    """The content decides where it shows the format, since files are often misnamed. Otherwise the suffix does."""
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    if suffix in (".pb", ".binpb", ".proto", ".protobuf"):
        raise InputError(f"{name}: binary protobuf is not read. {FORMATS}")
    if suffix in _OTHER_SUFFIXES:
        raise InputError(f"{name}: {suffix} files are not read. {_SAVE_AS}")
    if content.startswith(_OTHER_STARTS):
        raise InputError(f"{name} is in a format that is not read, whatever its name says. {_SAVE_AS}")
    if suffix == ".parquet" or (content.startswith(b"PAR1") and content.endswith(b"PAR1")):
        from mapro_core.data.formats.parquet import read_parquet  # pyarrow is slow to import.

        return read_parquet(name, content)
    if suffix in (".xlsx", ".xlsm") or content.startswith(_ZIP_START):
        return read_excel(name, content)
    return _read_text(name, suffix, unfenced(decode(content, name, encoding)))


def _read_text(name: str, suffix: str, text: str) -> Table | Traces:
    start = text[:CHARACTERS_LOOKED_AT]
    if "\0" in start.partition("\n")[0]:
        raise EncodingError(f"{name} is not text, or is UTF-16 with no byte-order mark. If so, give --encoding utf-16.")
    if suffix in (".yaml", ".yml"):
        return read_yaml(name, text)
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON.match(text):
        if may_hold_traces(text):  # An export may be one document that is no table, and may repeat a field.
            documents = [document for _, document in json_documents(name, text, allow_repeats=True)]
            if traces := as_traces(name, documents):
                return traces
        return read_json(name, text)
    if _YAML.match(text):
        return read_yaml(name, text)
    if _MARKUP.match(start):
        raise InputError(f"{name} holds XML, HTML or a Markdown table, which is not read. {_SAVE_AS}")
    return read_delimited(name, text)


def _unzip(name: str, content: bytes) -> bytes:
    try:
        with gzip.open(io.BytesIO(content)) as file:
            content = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file ({error}). Download or compress it again.") from error
    check_size(name, len(content))
    return content
