"""Find the records in a JSON or YAML document: a list of them, a list for each column, or just one."""

from itertools import islice
from typing import Any

from mapro_core.data.cells.messages import is_chat
from mapro_core.data.column_names import INPUT_NAMES, LONGEST_NAME, USUAL_NAMES, column_key
from mapro_core.data.table import Record
from mapro_core.document import is_deeper_than
from mapro_core.errors import InputError

MAX_DEPTH = 50
KEYS_LOOKED_AT = 10
SPLIT_NAMES = frozenset({"train", "training", "validation", "valid", "val", "dev", "eval", "test"})
_EXAMPLE = '{"input": "...", "target": "..."}'


def records_in(name: str, document: Any, depth: int = 0) -> list[Any]:
    """The records of a document: itself, or the one list or numbered collection of objects inside it."""
    if isinstance(document, list):
        return [document] if is_chat(document) else document
    if not isinstance(document, dict) or not document:
        raise _no_rows(name)
    if depth > MAX_DEPTH:
        raise too_deep(name)
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _under_header(name, document["columns"], document["data"])
    if _is_numbered(document):
        return values
    if any(map(is_chat, values)):
        return [document]
    inner = [key for key, value in document.items() if _holds_records(key, value)]
    if "tests" in inner and "prompts" in document:  # A promptfoo configuration.
        inner = ["tests"]
    if len(inner) > 1:
        keys = ", ".join(inner[:KEYS_LOOKED_AT])
        raise InputError(f"{name} has rows under each of {keys}. Keep one of them in the file.")
    if inner:
        return records_in(name, document[inner[0]], depth + 1)
    if all(isinstance(value, dict) and all(map(str.isdigit, value)) for value in values):
        return _by_column_and_index(document)
    if _is_one_record(document):
        return [document]
    return _by_column(name, {key: value for key, value in document.items() if isinstance(value, list)})


def _under_header(name: str, columns: list[Any], rows: list[Any]) -> list[Any]:
    """As pandas writes a table with orient="split"."""
    for number, row in enumerate(rows, 1):
        if isinstance(row, list) and len(row) > len(columns):
            raise InputError(f"{name}, row {number} has more cells than there are columns. Name every column.")
    return [dict(zip(map(str, columns), row, strict=False)) if isinstance(row, list) else row for row in rows]


def _by_column_and_index(columns: dict[str, dict[str, Any]]) -> list[Any]:
    """As pandas writes a table by default."""
    indexes = dict.fromkeys(index for cells in columns.values() for index in cells)
    return [{column: cells.get(index) for column, cells in columns.items()} for index in indexes]


def _by_column(name: str, columns: dict[str, list[Any]]) -> list[Any]:
    if not columns:
        raise _no_rows(name)
    if len(set(map(len, columns.values()))) > 1:
        shown = islice(columns.items(), KEYS_LOOKED_AT)
        lengths = ", ".join(f"{column[:LONGEST_NAME]!r} has {len(cells):,}" for column, cells in shown)
        raise InputError(f"{name}: the columns differ in length ({lengths}). Give each column a cell for every row.")
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def _is_one_record(document: dict[str, Any]) -> bool:
    if not any(isinstance(value, (dict, list)) for value in document.values()):
        return True
    inputs = [value for key, value in document.items() if column_key(key) in INPUT_NAMES]
    return bool(inputs) and not any(isinstance(value, list) for value in inputs)


def _is_numbered(document: dict[str, Any]) -> bool:
    """Whether this maps ids to records with much the same fields, rather than columns to cells."""
    first = next(iter(document.values()), None)
    return (
        isinstance(first, dict)
        and not all(map(str.isdigit, first))
        and (len(document) > 1 or next(iter(document)).isdigit())
        and not any(column_key(key) in USUAL_NAMES | SPLIT_NAMES for key in islice(document, KEYS_LOOKED_AT))
        and all(isinstance(value, dict) and value.keys() & first.keys() for value in document.values())
    )


def _holds_records(key: str, value: Any) -> bool:
    if not value or not isinstance(value, (list, dict)) or is_chat(value):
        return False
    if column_key(key) in SPLIT_NAMES:
        return True
    if isinstance(value, list):
        is_unnamed_row = isinstance(value[0], list) and column_key(key) not in USUAL_NAMES
        return isinstance(value[0], dict) or is_unnamed_row
    lists = (inner for inner in value.values() if isinstance(inner, list) and inner)
    return _is_numbered(value) or any(isinstance(inner[0], dict) and not is_chat(inner) for inner in lists)


def as_record(name: str, place: str, value: Any) -> Record:
    if isinstance(value, str):
        return {"input": value}
    if is_chat(value):
        value = {"messages": value}
    if not isinstance(value, dict):
        raise InputError(f"{name}, {place} is not an object with named fields. Write it as {_EXAMPLE}.")
    if is_deeper_than(value, MAX_DEPTH):
        raise too_deep(f"{name}, {place}")
    return value


def too_deep(place: str) -> InputError:
    return InputError(f"{place} is nested more than {MAX_DEPTH} levels deep. Flatten it to one object a row.")


def _no_rows(name: str) -> InputError:
    return InputError(f"{name} holds no rows. Write a list such as [{_EXAMPLE}].")
