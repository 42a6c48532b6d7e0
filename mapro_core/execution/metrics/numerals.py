"""Read the numbers in a text, as people and LaTeX write them."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction

from mapro_core.execution.metrics.words import folded, normal

SCALES = {
    3: "thousand|千",
    4: "万|萬",
    6: "million(?:s|en)?|mill(?:ón|ones)|mio",
    8: "億|亿",
    9: "billions?|bn|milliard(?:s|en?)?",
    12: "trillions?",
}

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
_GROUPED = r"[1-9]\d{{0,2}}(?:{0}\d{{2,3}})*{0}\d{{3}}"  # In India the groups are of two, but for the last.


@dataclass(frozen=True)
class Numeral:
    """`start` and `end` are places in the `tidied` text."""

    value: Fraction
    is_percent: bool
    start: int
    end: int


def tidied(text: str) -> str:
    """In lower case, and with one way to write digits, powers, fractions and thousands."""
    text = _SUPERSCRIPT.sub(r"^\g<0>", _THIN_SPACE.sub("", re.sub("[₀-₉]", "", text)))
    text = re.sub(r"(?<!\d)(?<!\d[ *])(?=\\sqrt|√)", "1", text)  # A root is read as a factor of the number before it.
    text = folded(normal(re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text)))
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
        found.append(Numeral(value, bool(written["percent"]), *written.span()))
    return found


def _value(written: re.Match[str], decimal_comma: bool) -> Fraction:
    value: Fraction
    if written["above"]:
        value = int(written["units"] or 0) + Fraction(int(written["above"]), int(written["below"]))
    elif written["whole"]:
        value = int(written["whole"]) + Fraction(int(written["top"]), int(written["bottom"]))
    else:
        value = _decimal(written["digits"].replace("'", ""), decimal_comma) ** int(written["raised"] or 1)
        value *= Fraction(10) ** int(written["power"] or written["tens"] or 0) / int(written["over"] or 1)
    value *= Fraction(10) ** _scale(written)
    if written["root"] or written["pi"]:
        value *= Fraction(math.sqrt(int(written["root"])) if written["root"] else math.pi)
    return -value if written["minus"] else value


def _scale(written: re.Match[str]) -> int:
    """5k is thousands, and so is $5m millions, where 5m alone is metres."""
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
