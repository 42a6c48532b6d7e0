"""Find the cells that Excel shows with leading zeros, such as 00501. Calamine gives only their numbers."""

import posixpath
import re
import zipfile
from xml.etree.ElementTree import ParseError

from defusedxml.ElementTree import fromstring

_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,7})"[^>]*? s="(\d{1,6})"')
_PADDED = re.compile(r"0[0 -]*0")

Formats = dict[tuple[int, int], str]
"""A format such as 00000 or 000-00-0000, by row and column, both counted from 1."""


def padded_cells(archive: zipfile.ZipFile, title: str) -> Formats:
    """Those of the sheet with this title."""
    try:
        styles = _padding_styles(archive)
        cells = _CELL.findall(archive.read(_sheet_path(archive, title))) if styles else []
    except (KeyError, StopIteration, ParseError):  # A workbook need not have styles.
        return {}
    return {(int(row), column_number(letters)): styles[style] for letters, row, style in cells if style in styles}


def as_shown(number: int, form: str) -> str:
    """The format is filled from the right. Digits that it has no room for go in front."""
    digits = list(str(number).zfill(form.count("0")))
    shown = [digits.pop() if sign == "0" else sign for sign in reversed(form)]
    return "".join([*digits, *reversed(shown)])


def column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _padding_styles(archive: zipfile.ZipFile) -> dict[bytes, str]:
    root = fromstring(archive.read("xl/styles.xml"))
    forms = {
        form.get("numFmtId"): re.sub(r'[\\"]', "", form.get("formatCode", ""))
        for form in root.iterfind("{*}numFmts/{*}numFmt")
    }
    used = (forms.get(style.get("numFmtId"), "") for style in root.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % number: form for number, form in enumerate(used) if _PADDED.fullmatch(form)}


def _sheet_path(archive: zipfile.ZipFile, title: str) -> str:
    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    fields = next(sheet.attrib for sheet in sheets if sheet.get("name") == title)
    link = next(value for field, value in fields.items() if field.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    path: str = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return posixpath.join("xl", path).lstrip("/")
