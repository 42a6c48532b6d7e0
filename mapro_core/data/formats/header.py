"""Find the header and the rows in a grid of cells, which may have titles above them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from mapro_core.data.column_names import LONGEST_NAME, USUAL_NAMES, column_key
from mapro_core.data.table import Table, check_row_count
from mapro_core.errors import InputError

HEAD_LINES = 30  # that show how wide the table is
TITLE_LINES = 8  # among which a narrower header is looked for

_NAME_OF_A_COLUMN = re.compile(r"[^\s!?:=<>\[\]{}#。\uff01\uff1f]{1,30}(?: [\w()-]{1,30}){0,2}(?<!\.)")
_TOTAL_WORDS = frozenset(
    {"total", "totals", "grandtotal", "sum", "summe", "gesamt", "totale", "totaal", "合計", "合计"}
)
_AMOUNT = re.compile(r"[\W_]*\d[\W\d]*")
_TABLE_SUFFIX = re.compile(r"\.(?:csv|tsv|xls[xm])(?:\.gz)?\Z", re.IGNORECASE)


class Line(NamedTuple):
    """The cells that start on a line, up to the last one that is not blank."""

    number: int
    cells: Sequence[str]

    @property
    def width(self) -> int:
        return len(self.cells)

    @property
    def usual_names(self) -> int:
        return sum(column_key(cell) in USUAL_NAMES for cell in self.cells if len(cell) < LONGEST_NAME)


def filled(lines: Iterable[tuple[int, list[str]]]) -> Iterator[Line]:
    for number, cells in lines:
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Line(number, cells)


def header_of(head: Sequence[Line]) -> Line:
    """The line of column names. Titles and notes above it are narrower than the table, or hold no usual name."""
    [(width, _)] = Counter(line.width for line in reversed(head)).most_common(1)
    first_wide = next(line for line in head if line.width >= width)
    if first_wide.usual_names:
        return first_wide
    if head[0].width == 1 and head[0].usual_names:
        return head[0]
    # One usual name is not enough to pass over a wide line: "question" may be a row's label.
    return next((line for line in head[:TITLE_LINES] if line.usual_names >= min(width, 2)), first_wide)


def to_table(name: str, lines: Iterator[Line], unit: str) -> Table:
    """`unit` is the word of the user's editor for what it numbers: "line" or "row"."""
    head = list(islice(lines, HEAD_LINES))
    if not head:
        return Table((), (), name)
    header = header_of(head)
    columns = [" ".join(cell.split()) or f"column {number}" for number, cell in enumerate(header.cells, 1)]
    if repeated := [column for column, count in Counter(columns).items() if count > 1]:
        raise InputError(f"{name}, {unit} {header.number}: two columns are named {repeated[0]!r}. Rename one.")
    notes = []
    if header.width == 1 and not header.usual_names:
        notes.append(_lone_name_note(name, columns[0], unit, header.number))
    records, places = [], []
    for line in chain(head, lines):
        if line.number <= header.number or line.cells == header.cells:
            continue
        if line.width > header.width:
            raise InputError(
                f"{name}, {unit} {line.number} has {line.width} cells, but the header on {unit} {header.number} names "
                f"{header.width}. Name every column, and put quotation marks around a cell that holds the separator."
            )
        records.append(dict(zip(columns, line.cells, strict=False)))
        places.append(f"{unit} {line.number}")
        check_row_count(name, len(records))
    if len(records) > 1 and _is_total(list(records[-1].values())):
        records.pop()
        notes.append(f"{name}, {places.pop()}: this is a total, and is left out.")
    named_or_filled = tuple(
        column
        for column, cell in zip(columns, header.cells, strict=True)
        if cell or any(record.get(column) for record in records)
    )
    return Table(named_or_filled, records, name, notes=tuple(notes), places=places)


def _is_total(cells: Sequence[str]) -> bool:
    """Whether this is a spreadsheet's last row: a word such as Total, and then only numbers."""
    caption, *amounts = filter(None, cells)
    return column_key(caption) in _TOTAL_WORDS and bool(amounts) and all(map(_AMOUNT.fullmatch, amounts))


def _lone_name_note(name: str, column: str, unit: str, number: int) -> str:
    """In a file of one column, an unusual name may be the first task. It is refused unless it looks like a name."""
    if not _NAME_OF_A_COLUMN.fullmatch(column) or not _TABLE_SUFFIX.search(name):
        raise InputError(
            f"{name}, {unit} {number}: {column[:LONGEST_NAME]!r} is not the name of a column. "
            f"If each {unit} is a task, add a first {unit} that says: input"
        )
    return f"{name}, {unit} {number}: {column!r} is taken as the column's name, and not as a task."
