"""Read CSV and TSV, and find the table in any grid of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

from mapro_core.data.names import USUAL_NAMES, column_key
from mapro_core.data.table import MAX_BYTES, Table, check_row_count
from mapro_core.errors import InputError

SEPARATORS = ",\t;|"
HEAD_LINES = 30
TITLE_LINES = 8
_QUOTED_TAB_CELL = re.compile(r'(?<![^\t\r\n])"((?:[^"]++|"")*+"(?![^\t\r\n]))?')
_NAME = re.compile(r"[^\s!?:=<>\[\]{}#。\uff01\uff1f]{1,30}(?: [\w()-]{1,30}){0,2}(?<!\.)")
_TABLE_SUFFIX = re.compile(r"\.(?:csv|tsv|xls[xm])(?:\.gz)?\Z", re.IGNORECASE)
Line = tuple[int, Sequence[str]]
"""A line number, and the cells that start there up to the last one that is not blank."""

csv.field_size_limit(MAX_BYTES)


def read_delimited(name: str, text: str) -> Table:
    if declared := re.match(r'"?sep=(.)"?[,;\t]*(?=\r|\n)', text):
        separator, text = declared[1], text[declared.end() :]
    else:
        likeliest_first = "\t" + SEPARATORS if ".tsv" in name.lower() else SEPARATORS
        separator = max(likeliest_first, key=lambda separator: _fit(text[:200_000], separator))
    # A tab-separated file seldom quotes its cells, so a cell may well begin with a quotation mark of its own.
    quoted = separator != "\t" or all(cell[1] for cell in _QUOTED_TAB_CELL.finditer(text))
    return replace(to_table(name, _lines(name, text, separator, quoted), "line"), separator=separator)


def _lines(name: str, text: str, separator: str, quoted: bool = True) -> Iterator[Line]:
    reader = csv.reader(
        io.StringIO(text, newline=None),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )

    def numbered() -> Iterator[tuple[int, list[str]]]:
        start = 1
        try:
            for cells in reader:
                yield start, cells
                start = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{name}, line {start}: a quoted cell is not closed properly. "
                'Put the whole cell in quotation marks, and write each one inside it twice ("").'
            ) from error

    return filled(numbered())


def filled(lines: Iterable[tuple[int, list[str]]]) -> Iterator[Line]:
    for number, cells in lines:
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def _fit(text: str, separator: str) -> tuple[int, bool, int]:
    """How much the start of the text looks like a table with this separator."""
    head: list[Line] = []
    with suppress(InputError):
        head.extend(islice(_lines("", text, separator, quoted=separator != "\t"), HEAD_LINES))
    if not head:
        return 0, False, 0
    header = header_of(head)
    return usual_names(header), len(header[1]) > 1, sum(len(cells) == len(header[1]) for _, cells in head)


def usual_names(line: Line) -> int:
    return sum(column_key(cell) in USUAL_NAMES for cell in line[1] if len(cell) < 40)


def header_of(head: Sequence[Line]) -> Line:
    """The line of column names. Titles and notes above it are narrower than the table, or hold no usual name."""
    width = Counter(len(cells) for _, cells in reversed(head)).most_common(1)[0][0]
    wide = [line for line in head if len(line[1]) >= width]
    if len(head[0][1]) == 1 and usual_names(head[0]) and not usual_names(wide[0]):
        return head[0]
    if usual_names(wide[0]):
        return wide[0]
    # One usual name is not enough to pass over a wide line: "question" may be a row's label.
    return next((line for line in head[:TITLE_LINES] if usual_names(line) >= min(width, 2)), wide[0])


def to_table(name: str, lines: Iterator[Line], unit: str) -> Table:
    """`unit` is the word of the user's editor for what it numbers: "line" or "row"."""
    head = list(islice(lines, HEAD_LINES))
    if not head:
        return Table((), (), name)
    header_number, header = header_of(head)
    columns = [" ".join(cell.split()) or f"column {place}" for place, cell in enumerate(header, 1)]
    if repeated := [column for column, count in Counter(columns).items() if count > 1]:
        raise InputError(f"{name}, {unit} {header_number}: two columns are named {repeated[0]!r}. Rename one.")
    is_guess = len(columns) == 1 and not usual_names((header_number, header))
    if is_guess and (not _NAME.fullmatch(columns[0]) or not _TABLE_SUFFIX.search(name)):
        raise InputError(
            f"{name}, {unit} {header_number}: {columns[0][:40]!r} is not the name of a column. "
            f"If each {unit} is a task, add a first {unit} that says: input"
        )
    records, places = [], []
    for number, cells in chain(head, lines):
        if number <= header_number or cells == header:
            continue
        if len(cells) > len(columns):
            raise InputError(
                f"{name}, {unit} {number} has {len(cells)} cells, but the header on {unit} {header_number} names "
                f"{len(columns)}. Name every column, and put quotation marks around a cell that holds the separator."
            )
        records.append(dict(zip(columns, cells, strict=False)))
        places.append(f"{unit} {number}")
        check_row_count(name, len(records))
    unused = {
        column
        for column, cell in zip(columns, header, strict=True)
        if not cell and not any(record.get(column) for record in records)
    }
    notes = (f"{name}, {unit} {header_number}: {columns[0]!r} is taken as the column's name, and not as a task.",)
    named = tuple(column for column in columns if column not in unused)
    return Table(named, records, name, notes=notes if is_guess else (), places=places)
