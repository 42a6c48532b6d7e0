"""The metric `number`: the last number of the output."""

import re
from fractions import Fraction
from typing import Any

from mapro_core.execution.metrics.verdict import RIGHT, Verdict, answers

_NUMBER = re.compile(
    r"""(?P<minus>(?<![\w)\]}])[-\u2212\u2013](?:\\?[$€£])?)?
    (?: \\[dt]?frac\{(?P<above>-?\d{1,30})\}\{(?P<below>\d{1,30})\}
      | (?<![\d.])(?P<digits>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<!\w)\.\d+)
        (?P<power>[eE][-+]?\d{1,3}\b)? (?:/(?P<over>\d{1,30})(?![\d/]))?
      | (?<=\.)(?P<after_stop>\d+)
    )""",
    re.VERBOSE,
)
_THOUSANDS = re.compile(r"(?<=\d)(?:\{,\}|,\\!|\\,|[\u00a0\u202f\u2009])(?=\d{3}(?!\d))")


def number(output: str, target: Any) -> Verdict:
    said = _numbers(output)
    expected = answers(target)[0]
    if not said:
        return Verdict(0.0, f"The output holds no number in digits; it should end with {expected}.")
    right = [_value(_numbers(answer)[-1]) for answer in answers(target)]
    matches = [any(_equal(_value(found), value) for value in right) for found in said]
    if matches[-1]:
        return RIGHT
    last = said[-1][0][:40]
    if any(matches):
        return Verdict(0.0, f"The right number, {expected}, must come last, but the output ends with {last}.")
    return Verdict(0.0, f"The output's last number is {last}, but the right answer is {expected}.")


def is_one_number(target: Any) -> bool:
    """False for "1,5" too, which could be a decimal or a list."""
    return all(len(found := _numbers(answer)) == 1 and _value(found[0]) is not None for answer in answers(target))


def _numbers(text: str) -> list[re.Match[str]]:
    return list(_NUMBER.finditer(_THOUSANDS.sub(",", text)))


def _value(found: re.Match[str]) -> Fraction | None:
    digits = found["above"] or found["after_stop"] or found["digits"].replace(",", "") + (found["power"] or "")
    try:
        value = Fraction(digits) / int(found["below"] or found["over"] or 1)
    except (ValueError, ZeroDivisionError):
        return None
    return -value if found["minus"] else value


def _equal(said: Fraction | None, right: Fraction | None) -> bool:
    """Whole numbers must be equal, and others agree to six digits, so that 0.333333 is 1/3."""
    if said is None or right is None:
        return False
    return said == right or (
        right.denominator > 1 and abs(said - right) <= min(abs(right), Fraction(1)) * Fraction(2, 10**6)
    )
