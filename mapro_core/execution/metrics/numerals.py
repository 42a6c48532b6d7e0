"""Read the numbers in a text, as people and LaTeX write them."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from mapro_core.execution.metrics.words import folded, normal

# The words for each power of ten.
SCALES = {
    3: "thousand|千",
    4: "万|萬",
    6: "million(?:s|en)?|mill(?:ón|ones)|mio",
    8: "億|亿",
    9: "billions?|bn|milliard(?:s|en?)?",
    12: "trillions?",
}

# A sign; a LaTeX fraction, a mixed number, or digits with a power or a divisor; a scale; a root or pi; a percent sign.
_NUMBER = re.compile(
    rf"""(?P<minus>(?<![a-z\d)\]}}])[-\u2013](?:\\?[$€£¥])? | (?<!\d[ ])\b(?:minus|negative)[ ])?
    (?: (?P<units>\d{{1,30}}[ ]?)?\\[dt]?frac\{{(?P<above>-?\d{{1,30}})\}}\{{(?P<below>\d{{1,30}})\}}
      | (?<![\d.])(?P<whole>\d{{1,30}})[ ](?P<top>\d{{1,3}})/(?P<bottom>\d{{1,3}})(?![\d/])
      | (?<![\d^])(?<!\^-)(?<!\^\{{)(?<!\^\{{-)(?!(?<=[a-z])[23]\b)
        (?P<digits>\d+(?:[.,']\d+)*|(?<!\w)\.\d+)
        (?: e(?P<power>[-+]?\d{{1,3}})\b
          | [ ]?(?:[x\u00d7*·]|\\times|\\cdot)[ ]?10\^[{{(]?(?P<tens>[-+]?\d{{1,3}})[}})]?
          | \^\{{?(?P<raised>-?\d{{1,2}})\}}?
          | (?:/|[ ]/[ ])(?P<over>\d{{1,30}})(?![\d/]) )?
    )
    (?:[ ]?(?P<scale>{"|".join(SCALES.values())})(?![a-z]) | (?P<letter>[km])\b)?
    (?: [ *]?(?:\\sqrt\{{?|√)(?P<root>\d{{1,30}})\}}? | [ *]?(?P<pi>\\pi\b|π) )?
    (?P<percent>[ ]?(?:\\?%|percent\b))?""",
    re.VERBOSE,
)
_THIN_SPACE = re.compile(r"(?<=\d)(?:\{,\}|,\\!|\\,|[\u00a0\u202f\u2009\u066c])(?=\d{3}(?!\d))")
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?: \d{3})+(?!\d)")
_SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_SUBSCRIPT = re.compile("[₀-₉]")
_ROOT_WITH_NO_FACTOR = re.compile(r"(?<!\d)(?<!\d[ *])(?=\\sqrt|√)")
_FRACTION_AFTER_DIGIT = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_GROUPED = r"[1-9]\d{{0,2}}(?:{0}\d{{2,3}})*{0}\d{{3}}"  # In India the groups are of two, but for the last.


class Amount(NamedTuple):
    number: Fraction
    is_percent: bool


@dataclass(frozen=True)
class Numeral:
    """`start` and `end` are places in the `tidied` text."""

    amount: Amount
    start: int
    end: int


def tidied(text: str) -> str:
    """In lower case, and with one way to write digits, powers, fractions and thousands."""
    text = _SUBSCRIPT.sub("", text)
    text = _THIN_SPACE.sub("", text)
    text = _SUPERSCRIPT.sub(r"^\g<0>", text)
    text = _ROOT_WITH_NO_FACTOR.sub("1", text)  # A root is read as a factor of the number before it.
    text = folded(normal(_FRACTION_AFTER_DIGIT.sub(" ", text)))
    text = text.replace("\u2044", "/").replace("\u066b", ".").replace("{,}", ",")
    return _SPACED_THOUSANDS.sub(lambda grouped: grouped[0].replace(" ", ""), text)


def numerals(text: str, decimal_comma: bool = False) -> list[Numeral]:
    """Those of a `tidied` text. `decimal_comma` settles what 1,125 and 1.125 mean, which nothing else can."""
    found = []
    for written in _NUMBER.finditer(text):
        try:
            value = _value(written, decimal_comma)
        except (ValueError, ZeroDivisionError):
            continue
        found.append(Numeral(Amount(value, is_percent=bool(written["percent"])), *written.span()))
    return found


def _value(written: re.Match[str], decimal_comma: bool) -> Fraction:
    value: Fraction
    if written["above"]:
        value = int(written["units"] or 0) + Fraction(int(written["above"]), int(written["below"]))
    elif written["whole"]:
        value = int(written["whole"]) + Fraction(int(written["top"]), int(written["bottom"]))
    else:
        value = _decimal(written["digits"].replace("'", ""), decimal_comma) ** int(written["raised"] or 1)
        if power := written["power"] or written["tens"]:
            value *= Fraction(10) ** int(power)
        if written["over"]:
            value /= int(written["over"])
    value *= Fraction(10) ** _scale(written)
    if written["root"]:
        value *= Fraction(math.sqrt(int(written["root"])))
    if written["pi"]:
        value *= Fraction(math.pi)
    return -value if written["minus"] else value


def _scale(written: re.Match[str]) -> int:
    """The power of ten. 5k is thousands and $5m is millions, but 5m alone is metres."""
    if written["scale"]:
        return next(power for power, words in SCALES.items() if re.fullmatch(words, written["scale"]))
    if written["letter"] == "m":
        return 6 if written.string.endswith(("$", "€", "£"), 0, written.start()) else 0
    return 3 if written["letter"] else 0


def _decimal(digits: str, decimal_comma: bool) -> Fraction:
    """Raises ValueError for digits that are a list or a date."""
    styles = [(",", "."), (".", ",")]  # What stands between thousands, and before decimals.
    if decimal_comma:
        styles.reverse()
    for thousands, point in styles:
        if re.fullmatch(rf"(?:\d*|{_GROUPED.format(re.escape(thousands))})(?:{re.escape(point)}\d+)?", digits):
            return Fraction(digits.replace(thousands, "").replace(point, "."))
    raise ValueError(digits)
