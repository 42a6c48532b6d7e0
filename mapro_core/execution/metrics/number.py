"""The metric `number`: the output commits to the right number."""

import re
from fractions import Fraction
from typing import Any

from mapro_core.data.rows import Row
from mapro_core.execution.metrics.answer import is_negated, sentences, values_of
from mapro_core.execution.metrics.numerals import Numeral, numerals, tidied
from mapro_core.execution.metrics.verdict import Verdict, answers, right

Amount = tuple[Fraction, bool]
"""A value, and whether it is a percentage."""

_STEP = re.compile(r"^[#* ]*(?:step \d+|\d+[.)](?= ))", re.MULTILINE)
_UNIT_ALONE = re.compile(r"[\W_]*(?:[^\W\d]+[\W_]*){0,2}")
_ALTERNATIVE = re.compile(r"[ $*]*(?:[^\W\d]+ )?(?:, )?(?:or|and)(?: maybe| perhaps| possibly)? [ $*]*")


def number(row: Row, output: str) -> Verdict:
    expected = answers(row.target)[0]
    wanted = [_target(answer, row.decimal_comma) for answer in answers(row.target)]
    said = _Reader(row).read(output)
    shown = ", ".join(map(_shown, said[:8]))
    if not said:
        return Verdict(0.0, f"The output commits to no number in digits; the right answer is {expected}.", shown)
    if all(any(_equal(amount, target) for target in wanted if target) for amount in said):
        return right(shown)
    if len(said) > 1:
        return Verdict(0.0, f"The output commits to several numbers ({shown}); it must give only {expected}.", shown)
    return Verdict(0.0, f"The output's answer reads as {shown}, but the right answer is {expected}.", shown)


def is_one_number(target: Any) -> bool:
    return all(_target(answer, decimal_comma=False) for answer in answers(target))


def _target(answer: str, decimal_comma: bool) -> Amount | None:
    found = numerals(tidied(answer), decimal_comma)
    return _amount(found[0]) if len(found) == 1 else None


class _Reader:
    def __init__(self, row: Row) -> None:
        self._given = {found.value for text in row.texts for found in numerals(tidied(text), row.decimal_comma)}
        self._decimal_comma = row.decimal_comma

    def read(self, output: str) -> list[Amount]:
        text = tidied(output)
        unnumbered, steps = _STEP.subn("", text)
        return values_of(unnumbered if steps > 1 else text, self._alone, self._within)

    def _numerals(self, text: str) -> list[Numeral]:
        """A model may write a decimal point whatever the file does."""
        return numerals(text, self._decimal_comma and "," in text)

    def _alone(self, text: str) -> Amount | None:
        """A number and its unit. One that the task gave is not set off by standing alone, as in a list of facts."""
        found = self._numerals(text)
        if len(found) != 1 or re.search(r"[\w=]", text[: found[0].start]) or found[0].value in self._given:
            return None
        return _amount(found[0]) if _UNIT_ALONE.fullmatch(text, found[0].end) else None

    def _within(self, text: str, is_marked: bool) -> list[Amount]:
        """In the last sentence with a number: the result of its last sum, or else one that is new to the task."""
        for sentence in reversed(sentences(text)):
            found = [each for each in self._numerals(sentence) if not is_negated(sentence, each.start, each.end)]
            if not found:
                continue
            results = [each for each in found if each.start > sentence.rfind("=") >= 0]
            new = [each for each in found if each.value not in self._given] or found
            chosen = results[0] if results else new[0] if is_marked else new[-1]
            return list(dict.fromkeys(map(_amount, _with_alternatives(sentence, found, chosen))))
        return []


def _with_alternatives(sentence: str, found: list[Numeral], chosen: Numeral) -> list[Numeral]:
    """As in "4 or 5", or a sentence that is only a list."""
    if re.fullmatch(r"[-\d.$]+(?:, [-\d.$]+)+", sentence.strip()):
        return found
    place = found.index(chosen)
    before = [
        each for each in found[max(0, place - 1) : place] if _ALTERNATIVE.fullmatch(sentence, each.end, chosen.start)
    ]
    after = [each for each in found[place + 1 : place + 2] if _ALTERNATIVE.fullmatch(sentence, chosen.end, each.start)]
    return [*before, chosen, *after]


def _amount(numeral: Numeral) -> Amount:
    return numeral.value, numeral.is_percent


def _shown(amount: Amount) -> str:
    value, is_percent = amount
    if abs(value) >= 10**40:
        return "a very large number"
    return (str(value) if value.denominator == 1 else f"{float(value):.10g}") + ("%" if is_percent else "")


def _equal(said: Amount, wanted: Amount) -> bool:
    """25% is 25 or 0.25, where only one side has the sign."""
    (value, is_percent), (target, target_is_percent) = said, wanted
    if is_percent != target_is_percent and _close(value / 100 if is_percent else value * 100, target):
        return True
    return _close(value, target)


def _close(said: Fraction, wanted: Fraction) -> bool:
    """Whole numbers must be equal, and others agree to six digits, so that 0.333333 is 1/3."""
    return said == wanted or (
        wanted.denominator > 1 and abs(said - wanted) <= min(abs(wanted), Fraction(1)) * Fraction(2, 10**6)
    )
