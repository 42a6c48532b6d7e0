"""Read a table from CSV, or from text with another separator between its cells."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from mapro_core.data.formats.header import HEAD_LINES, Line, filled, header_of, to_table
from mapro_core.data.table import MAX_BYTES, Table
from mapro_core.errors import InputError

SEPARATORS = ",\t;|"
CHARACTERS_LOOKED_AT = 200_000  # to find the separator

_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[,;\t]*(?=\r|\n)')  # Excel's first line
_QUOTED_TAB_CELL = re.compile(r'(?<![^\t\r\n])"(?P<closed>(?:[^"]++|"")*+"(?![^\t\r\n]))?')

csv.field_size_limit(MAX_BYTES)


class _Fit(NamedTuple):
    """How much a text looks like a table with some separator. The earlier fields weigh more."""

    usual_names: int = 0
    has_columns: bool = False
    full_lines: int = 0


def read_delimited(name: str, text: str) -> Table:
    if declared := _DECLARED_SEPARATOR.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        likeliest_first = "\t" + SEPARATORS if ".tsv" in name.lower() else SEPARATORS
        separator = max(likeliest_first, key=lambda separator: _fit(text[:CHARACTERS_LOOKED_AT], separator))
    # A tab-separated file seldom quotes its cells, so a cell may well begin with a quotation mark of its own.
    quoted = separator != "\t" or all(cell["closed"] for cell in _QUOTED_TAB_CELL.finditer(text))
    lines = filled(_lines(name, text, separator, quoted=quoted))
    return replace(to_table(name, lines, "line"), separator=separator)


def _lines(name: str, text: str, separator: str, *, quoted: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text, newline=None),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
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


def _fit(text: str, separator: str) -> _Fit:
    head: list[Line] = []
    with suppress(InputError):  # The lines before the fault are kept.
        head.extend(islice(filled(_lines("", text, separator, quoted=separator != "\t")), HEAD_LINES))
    if not head:
        return _Fit()
    header = header_of(head)
    return _Fit(header.usual_names, header.width > 1, sum(line.width == header.width for line in head))
