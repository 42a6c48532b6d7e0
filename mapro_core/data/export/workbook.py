"""Write rows as an Excel workbook in which every text is a text cell, so that none is run as a formula."""

import io
import json
from collections.abc import Sequence
from typing import Any

from mapro_core.data.export.json_lines import as_record
from mapro_core.data.rows import Row
from mapro_core.errors import InputError

LONGEST_CELL = 32_767


def check_fits_workbook(rows: Sequence[Row]) -> None:
    """Excel would cut a longer text short, and cannot hold most control characters."""
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    for number, row in enumerate(rows, 1):
        for column, cell in _cells(row).items():
            if isinstance(cell, str) and (len(cell) > LONGEST_CELL or ILLEGAL_CHARACTERS_RE.search(cell)):
                raise InputError(
                    f"Excel cannot hold the {column} of row {number}: it has a control character, or more than "
                    f"{LONGEST_CELL:,} characters. Use JSON Lines."
                )


def as_workbook(rows: Sequence[Row]) -> bytes:
    from openpyxl import Workbook  # It is slow to import.
    from openpyxl.cell import WriteOnlyCell

    check_fits_workbook(rows)
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Rows")

    def typed(value: Any) -> Any:
        cell = WriteOnlyCell(sheet, value)
        if isinstance(value, str):
            cell.data_type, cell.number_format = "s", "@"
        return cell

    records = [_cells(row) for row in rows]
    columns = list(dict.fromkeys(column for record in records for column in record))
    sheet.append([typed(column) for column in columns])
    for record in records:
        sheet.append([typed(record.get(column)) for column in columns])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _cells(row: Row) -> dict[str, Any]:
    record = as_record(row)
    inputs = {f"inputs.{name}": value for name, value in record.pop("inputs", {}).items()}
    return {
        column: json.dumps(value, ensure_ascii=False) if isinstance(value, (list, dict)) else value
        for column, value in (inputs | record).items()
    }
