"""Tell whether a column of right answers writes its numbers with a decimal comma."""

import re
from collections.abc import Sequence
from typing import Any

from mapro_core.data.table import as_list

DECIMAL_COMMA = "decimal_comma"
"""The field by which a JSON record can say so itself."""

LONGEST_NUMBER = 50  # characters, with its unit

_NUMBER = re.compile(r"[^\d,]{0,5}(\d[\d.,\s']*\d|\d)[^\d,]{0,12}")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_WITH_COMMA = re.compile(r"\d+,\d+|\d{1,3}(?:[.\s']\d{3})+,\d+|\d{1,3}(?:\.\d{3}){2,}")
_WITH_POINT = re.compile(r"\d+\.\d+|\d{1,3}(?:[,\s']\d{3})+\.\d+|\d{1,3}(?:,\d{3}){2,}")


def decimal_commas(targets: Sequence[Any], separator: str) -> list[bool]:
    """For each target, whether 1,125 in it means 1.125, and 1.125 means 1125.

    The numbers that can be read in one way only decide for the rest. Where there are none, semicolons between the
    cells do: a spreadsheet writes them where the comma is the decimal sign.
    """
    numbers = [_numbers(target) for target in targets]
    distinct = {number for found in numbers for number in found}
    clear = [number for number in distinct if not _AMBIGUOUS.fullmatch(number)]
    shows_point = any(map(_WITH_POINT.fullmatch, clear))
    shows_comma = any(map(_WITH_COMMA.fullmatch, clear))
    suggests_comma = separator == ";" and any("," in number for number in distinct)
    if shows_point or not (shows_comma or suggests_comma):
        return [False] * len(targets)
    if separator:
        return [bool(found) for found in numbers]
    # Outside a text file, 1.125 may be a number that the reader itself wrote out.
    return [any("," in number for number in found) for found in numbers]


def _numbers(target: Any) -> list[str]:
    texts = [text for text in as_list(target) if isinstance(text, str) and len(text) < LONGEST_NUMBER]
    return [found[1] for text in texts if (found := _NUMBER.fullmatch(text))]
