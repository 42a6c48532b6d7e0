"""Read the one sheet of an Excel workbook that holds rows."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from mapro_core.data.formats.excel_zeros import Formats, as_shown, column_number, padded_cells
from mapro_core.data.formats.header import HEAD_LINES, Line, filled, header_of, to_table
from mapro_core.data.table import Table, check_row_count, check_size
from mapro_core.errors import InputError

MAX_CELLS = 10_000_000

_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,7})(\d{1,10})"[^>]*+(?<!/)>')


def read_excel(name: str, content: bytes) -> Table:
    try:
        sheets = _visible_sheets(name, content)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{name} is not a readable .xlsx workbook ({error}). Save it again, or as CSV.") from error
    heads = {title: head for title, lines in sheets.items() if (head := list(islice(lines, HEAD_LINES)))}
    titles = [title for title, head in heads.items() if header_of(head).usual_names] or list(heads)
    if len(titles) > 1:
        raise InputError(f"{name} has rows on the sheets {', '.join(titles)}. Keep one, or save it as CSV.")
    if not titles:
        return Table((), (), name)
    return to_table(name, chain(heads[titles[0]], sheets[titles[0]]), "row")


def _visible_sheets(name: str, content: bytes) -> dict[str, Iterator[Line]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(name, sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            if "sheet" in member:
                _check_extent(name, archive.read(member))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {}
        for sheet in book.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
                cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                sheets[sheet.name] = _lines(cells, padded_cells(archive, sheet.name))
        return sheets


def _check_extent(name: str, sheet_xml: bytes) -> None:
    """Calamine lays a sheet out in full, so one stray cell in a far corner would take all memory."""
    cells = _FILLED_CELL.findall(sheet_xml)
    rows = {int(row) for _, row in cells}
    check_row_count(name, len(rows) - HEAD_LINES)
    height = max(rows, default=0)
    width = max(map(column_number, {letters for letters, _ in cells}), default=0)
    if height * width > MAX_CELLS:
        raise InputError(
            f"{name} has a sheet that spans {height:,} rows and {width:,} columns. "
            "Clear the cells far from the table, or save it as CSV."
        )


def _lines(sheet: CalamineSheet, padded: Formats) -> Iterator[Line]:
    rows = sheet.to_python(skip_empty_area=False)
    for (row, column), form in padded.items():
        with suppress(IndexError):  # An empty cell beyond the table may have a format too.
            cell = rows[row - 1][column - 1]
            if isinstance(cell, float) and cell.is_integer() and cell >= 0:
                rows[row - 1][column - 1] = as_shown(int(cell), form)
    return filled(enumerate(([_text(cell) for cell in cells] for cells in rows), 1))


def _text(value: object) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    # Excel shows 15 digits, which hides the error in a sum such as 0.1 + 0.2.
    return f"{value:.15g}" if isinstance(value, float) else str(value)
