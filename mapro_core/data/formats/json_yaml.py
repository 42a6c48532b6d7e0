"""Read a table from JSON, JSON Lines or YAML."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, islice, pairwise
from typing import Any

from mapro_core.data.formats.json_records import MAX_DEPTH, as_record, records_in, too_deep
from mapro_core.data.table import MAX_ROWS, Table, check_row_count, columns_of
from mapro_core.document import Scalar, has_half_character, load, plain
from mapro_core.errors import InputError

YAML_SCALE = 10
"""How many times larger than a pipeline a YAML data file may be."""

_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_UNCLOSED_LINE = re.compile(r'\{"[^\n]*\n\s*(?:\{"|\Z)')
_BETWEEN = re.compile(r"[\s,:]*")
_BETWEEN_DOCUMENTS = re.compile(r"[\s,]*")


def read_json(name: str, text: str) -> Table:
    """One document that holds the records, or one record after another."""
    if text.count(",") > MAX_ROWS:  # Only then can a list be too long.
        with suppress(ValueError, IndexError, RecursionError):  # The fault is reported below, with its place.
            _check_lengths(name, text, _skip(_BETWEEN, text, 0))
    starts, documents = [], []
    for start, document in islice(json_documents(name, text), MAX_ROWS + 1):
        starts.append(start)
        documents.append(document)
    is_one_a_line = ".jsonl" in name.lower() or ".ndjson" in name.lower()
    if len(documents) == 1 and not (is_one_a_line and isinstance(documents[0], dict)):
        table = _table(name, records_in(name, documents[0]), ())
    else:
        table = _table(name, documents, _lines(text, starts))
    if _ESCAPED_SURROGATE.search(text) and has_half_character(documents):
        raise InputError(f"{name} holds half of a character, an escape from \\ud800 to \\udfff alone. Remove it.")
    return table


def read_yaml(name: str, text: str) -> Table:
    try:
        document = load(text, scale=YAML_SCALE)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    values = records_in(name, document)
    return _table(name, list(map(_yaml_record, values)), _yaml_places(text, values))


def _yaml_places(text: str, values: Sequence[Any]) -> list[str]:
    """Each record's line, where all start with a key or a text of their own. Otherwise none."""
    firsts = [next(iter(value), None) if isinstance(value, dict) else value for value in values]
    starts = [first.span[0] for first in firsts if isinstance(first, Scalar)]
    in_order = len(starts) == len(values) and all(start < after for start, after in pairwise(starts))
    return _lines(text, starts) if in_order else []


def _yaml_record(value: Any) -> Any:
    """A cell is text as it was typed, so that 1.10 stays 1.10. Numbers and truth values exist inside objects."""
    if not isinstance(value, dict):
        return plain(value)
    return {str(key): plain(cell, typed=isinstance(cell, (dict, list))) for key, cell in value.items()}


def _table(name: str, values: Sequence[Any], places: Sequence[str]) -> Table:
    check_row_count(name, len(values))
    places = places or [f"row {number}" for number in range(1, len(values) + 1)]
    records = [as_record(name, place, value) for place, value in zip(places, values, strict=True)]
    return Table(columns_of(records), records, name, places=places)


def _lines(text: str, starts: Sequence[int]) -> list[str]:
    line, places = 1, []
    for before, start in pairwise([0, *starts]):
        line += text.count("\n", before, start)
        places.append(f"line {line}")
    return places


def _check_lengths(name: str, text: str, position: int, depth: int = 0) -> int:
    """Step over the value at `position`, to refuse millions of rows or cells without holding them. Returns its end."""
    decoder = json.JSONDecoder(strict=False)
    if text[position] not in "[{" or depth > MAX_DEPTH:
        return decoder.raw_decode(text, position)[1]
    is_object = text[position] == "{"
    position += 1
    for items in count(1):
        position = _skip(_BETWEEN, text, position)
        if text[position] in "]}":
            break
        check_row_count(name, items)
        position = decoder.raw_decode(text, position)[1]
        if is_object:
            position = _skip(_BETWEEN, text, position)
            position = _check_lengths(name, text, position, depth + 1)
    return position + 1


def _skip(gap: re.Pattern[str], text: str, position: int) -> int:
    found = gap.match(text, position)
    return found.end() if found else position


def json_documents(name: str, text: str, *, allow_repeats: bool = False) -> Iterator[tuple[int, Any]]:
    """Where in the text each document starts, and the document. A repeated field is refused unless allowed."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        fields = dict(pairs)
        if len(fields) < len(pairs):
            [(repeated, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise InputError(f"{name}: an object has the field {repeated!r} twice. Keep one.")
        return fields

    decoder = json.JSONDecoder(
        strict=False, object_pairs_hook=None if allow_repeats else without_repeats, parse_constant=_constant
    )
    end = 0
    while (start := _skip(_BETWEEN_DOCUMENTS, text, end)) < len(text):
        try:
            document, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise _not_json(name, text, start, error) from error
        except RecursionError as error:
            raise too_deep(name) from error
        except ValueError as error:
            raise InputError(f"{name} holds a number with too many digits. Put it in quotation marks.") from error
        yield start, document


def _not_json(name: str, text: str, start: int, error: json.JSONDecodeError) -> InputError:
    """A line of JSON Lines that is not closed fails only on the next, which is not the one to correct."""
    line = text.count("\n", 0, start) + 1
    if error.lineno > line and _UNCLOSED_LINE.match(text, start):
        return InputError(f"{name}, line {line}: not valid JSON. Close the quotation mark or bracket that is open.")
    return InputError(
        f"{name}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}). Correct it there."
    )


def _constant(word: str) -> float | None:
    """Pandas and Python write an empty cell as NaN."""
    return None if word == "NaN" else float(word)
