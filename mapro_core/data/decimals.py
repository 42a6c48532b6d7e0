"""Tell whether a column of right answers writes its numbers with a decimal comma."""

import re
from collections.abc import Sequence
from typing import Any

DECIMAL_COMMA = "decimal_comma"
"""The field by which a JSON record can say so itself."""

_NUMBER = re.compile(r"[^\d,]{0,5}(\d[\d.,\s']*\d|\d)[^\d,]{0,12}")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_WITH_COMMA = re.compile(r"\d+,\d+|\d{1,3}(?:[.\s']\d{3})+,\d+|\d{1,3}(?:\.\d{3}){2,}")
_WITH_POINT = re.compile(r"\d+\.\d+|\d{1,3}(?:[,\s']\d{3})+\.\d+|\d{1,3}(?:,\d{3}){2,}")


def decimal_commas(targets: Sequence[Any], separator: str) -> list[bool]:
    """For each target, whether 1,125 in it means 1.125, and 1.125 means 1125.

    The numbers that can be read in one way only decide for the rest. Where there are none, semicolons between the
    cells do: a spreadsheet writes them where the comma is the decimal sign.
    """
    numbers = [_numbers(target) for target in targets]
    distinct = {number for found in numbers for number in found}
    clear = [number for number in distinct if not _EITHER.fullmatch(number)]
    has_comma, has_point = (any(map(form.fullmatch, clear)) for form in (_WITH_COMMA, _WITH_POINT))
    if has_point or not (has_comma or (separator == ";" and any("," in number for number in distinct))):
        return [False] * len(targets)
    # Outside a text file, 1.125 may be a number that the reader itself wrote out.
    return [any(separator or "," in number for number in found) for found in numbers]


def _numbers(target: Any) -> list[str]:
    texts = (item for item in (target if isinstance(target, list) else [target]) if isinstance(item, str))
    return [found[1] for text in texts if len(text) < 50 and (found := _NUMBER.fullmatch(text))]
