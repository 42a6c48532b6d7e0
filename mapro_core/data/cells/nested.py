"""Give the fields of nested objects columns of their own, with dotted names such as inputs.question."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from mapro_core.data.column_names import column_key
from mapro_core.data.table import Record, Table, structured

MOST_LEVELS = 5
MOST_FIELDS = 1000
"""Objects with more different fields than this are keyed by data, such as ids, and the rare ones are no columns."""

INPUT_HOLDERS = frozenset({"inputs", "vars"})
OUTPUT_HOLDERS = frozenset({"outputs", "referenceoutputs"})
"""LangSmith and promptfoo put a row's fields inside objects with these names."""


def with_nested_columns(table: Table) -> Table:
    """Each object also stays whole, under its own name."""
    holders = {column for column in table.columns if column_key(column) in INPUT_HOLDERS | OUTPUT_HOLDERS}
    has_objects = any(isinstance(cell, dict) for record in table.records for cell in record.values())
    if not holders and not has_objects:
        return table
    records = []
    for record in table.records:
        cells = {column: _as_object(cell) if column in holders else cell for column, cell in record.items()}
        records.append(_flattened(cells, "", MOST_LEVELS) | cells)
    uses = Counter(column for record in records for column in record if "." in column)
    commonest = dict(uses.most_common(MOST_FIELDS))
    inner = [column for column in uses if column in commonest]
    return replace(table, columns=tuple(dict.fromkeys([*table.columns, *inner])), records=records)


def _as_object(cell: Any) -> Any:
    value = structured(cell)
    return value if isinstance(value, dict) else cell


def _flattened(fields: Record, prefix: str, levels: int) -> dict[str, Any]:
    flat = {}
    for field, value in fields.items():
        flat[prefix + field] = value
        if isinstance(value, Mapping) and levels > 1:
            flat.update(_flattened(value, f"{prefix}{field}.", levels - 1))
    return flat


def holder_of(column: str, columns: Container[str]) -> str:
    """The column whose objects have this one as a field, or nothing. A name may have dots of its own."""
    return next((name for name in holders_of(column) if name in columns), "")


def fields_in(columns: Iterable[str], holders: Iterable[str]) -> list[str]:
    """The columns that lie inside one of the holders, at any depth."""
    known = set(holders)
    return [column for column in columns if holder_of(column, known)]


def holders_of(column: str) -> Iterator[str]:
    """Every name that the column lies inside, the nearest first."""
    while column := outer(column):
        yield column


def outer(column: str) -> str:
    """The name up to its last dot."""
    return column.rpartition(".")[0]


def leaf(column: str) -> str:
    return column.rpartition(".")[2]


def is_inside(column: str, holder: str) -> bool:
    return column.startswith(f"{holder}.")
