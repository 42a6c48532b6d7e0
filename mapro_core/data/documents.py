"""Read records from JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice, pairwise
from typing import Any

from mapro_core.data.table import MAX_ROWS, Record, Table, check_row_count
from mapro_core.errors import InputError

MAX_DEPTH = 50
_BETWEEN = re.compile(r"[\s,]*")


def read_json(name: str, text: str) -> Table:
    """One document that holds the records, or one record after another."""
    _check_first_list(name, text)
    documents = list(islice(_documents(name, text), MAX_ROWS + 1))
    is_whole = len(documents) == 1 and not (".jsonl" in name.lower() and isinstance(documents[0], dict))
    values = _records_in(name, documents[0]) if is_whole else documents
    check_row_count(name, len(values))
    records = [_record(name, number, value) for number, value in enumerate(values, 1)]
    if re.search(r"\\u[dD][89a-fA-F]", text) and re.search("[\ud800-\udfff]", json.dumps(values, ensure_ascii=False)):
        raise InputError(f"{name} holds half of a character, an escape from \\ud800 to \\udfff alone. Remove it.")
    return Table(tuple({column: None for record in records for column in record}), records, name)


def _check_first_list(name: str, text: str) -> None:
    """Count the first list of objects as it is read, to refuse millions of rows without parsing them all."""
    if text.count("{") > 2 * MAX_ROWS and (start := re.search(r'(?:^|"\s*:)\s*\[(?=\s*\{)', text[:10_000])):
        decoder, place = json.JSONDecoder(strict=False), start.end()
        with suppress(ValueError, RecursionError):  # The list has ended, or has a fault that is reported later.
            for rows in count(1):
                place = decoder.raw_decode(text, _skip(text, place))[1]
                check_row_count(name, rows)


def _skip(text: str, place: int) -> int:
    gap = _BETWEEN.match(text, place)
    return gap.end() if gap else place


def _documents(name: str, text: str) -> Iterator[Any]:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        fields = dict(pairs)
        if len(fields) < len(pairs):
            keys = sorted(key for key, _ in pairs)
            repeated = next(key for key, after in pairwise(keys) if key == after)
            raise InputError(f"{name}: an object has the field {repeated!r} twice. Keep one.")
        return fields

    decoder = json.JSONDecoder(strict=False, object_pairs_hook=without_repeats, parse_constant=_constant)
    place = 0
    while (place := _skip(text, place)) < len(text):
        try:
            document, place = decoder.raw_decode(text, place)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{name}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}). Correct it there."
            ) from error
        except RecursionError as error:
            raise _too_deep(name) from error
        except ValueError as error:
            raise InputError(f"{name} holds a number with too many digits. Put it in quotation marks.") from error
        yield document


def _constant(word: str) -> float | None:
    """Pandas and Python write an empty cell as NaN."""
    return None if word == "NaN" else float(word)


def _records_in(name: str, document: Any, depth: int = 0) -> list[Any]:
    """The records of a document: itself, or the one list or numbered collection of objects inside it."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or not document:
        raise InputError(f'{name} holds no rows. Write a list such as [{{"input": "...", "target": "..."}}].')
    if depth > MAX_DEPTH:
        raise _too_deep(name)
    values = list(document.values())
    if isinstance(columns := document.get("columns"), list) and isinstance(document.get("data"), list):
        return [dict(zip(map(str, columns), row, strict=False)) for row in document["data"] if isinstance(row, list)]
    if _is_numbered(document):
        return values
    inner = {key: value for key, value in document.items() if _holds_records(value)}
    if len(inner) > 1:
        raise InputError(f"{name} has rows under each of {', '.join(list(inner)[:10])}. Keep one of them in the file.")
    if inner:
        return _records_in(name, inner.popitem()[1], depth + 1)
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, cells, strict=True)) for cells in zip(*values, strict=True)]
    if all(isinstance(value, dict) and all(map(str.isdigit, value)) for value in values):
        return [{column: cells.get(index) for column, cells in document.items()} for index in values[0]]
    return [document]


def _is_numbered(document: dict[str, Any]) -> bool:
    """Whether this maps ids to records with much the same fields, rather than columns to cells."""
    first = next(iter(document.values()), None)
    return (
        isinstance(first, dict)
        and not all(map(str.isdigit, first))
        and (len(document) > 1 or next(iter(document)).isdigit())
        and all(isinstance(value, dict) and value.keys() & first.keys() for value in document.values())
    )


def _holds_records(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and isinstance(value[0], dict)
    return isinstance(value, dict) and (
        _is_numbered(value) or any(isinstance(inner, list) and _holds_records(inner) for inner in value.values())
    )


def _record(name: str, number: int, value: Any) -> Record:
    if isinstance(value, str):
        return {"input": value}
    if not isinstance(value, dict):
        raise InputError(f'{name}, row {number} is not an object. Write it as {{"input": "...", "target": "..."}}.')
    level: list[Any] = [value]
    for _ in range(MAX_DEPTH):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, (dict, list))
        ]
        if not level:
            return value
    raise _too_deep(f"{name}, row {number}")


def _too_deep(place: str) -> InputError:
    return InputError(f"{place} is nested more than {MAX_DEPTH} levels deep. Flatten it to one object a row.")
