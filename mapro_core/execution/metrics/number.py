"""The metric `number`: the output commits to the right number."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from mapro_core.data.rows import Row
from mapro_core.execution.metrics.choice import Mention, is_set_off, values_of
from mapro_core.execution.metrics.numerals import Amount, Numeral, numerals, tidied
from mapro_core.execution.metrics.prose import bare, is_negated
from mapro_core.execution.metrics.verdict import MOST_LISTED, Metric, Verdict, answers, check_targets, right

TOLERANCE = Fraction(2, 10**6)
LARGEST_SHOWN = 10**40
CURRENCIES = "$€£¥"

_STEP_NUMBER = re.compile(r"^[#* ]*(?:step \d+|\d+[.)](?= ))", re.MULTILINE)
# Up to two words, as in "km/h" and "m s^-2". Each is taken whole: trying every split of a long word is quadratic.
_UNIT = re.compile(r"(?: ?(?!(?:or|and|in|is|to|of|for|from)\b)(?:[^\W\d]|°)++(?:/[^\W\d]++)?(?:\^-?\d)?){0,2}")
_SENTENCE_START = re.compile(r"[.!?][*\"')]* |[\n。]")
_CIRCUMSTANCE = re.compile(r"\b(?:in|from|for|after|per|during|at|on|because|since)\b")
_OUTCOME = re.compile(r"[,;:]|\b(?:is|are|was|be|so|equals|gives|makes|leaves|leaving)\b")


def number_metric(rows: Sequence[Row]) -> Metric:
    check_targets("number", rows, is_one_number, "one number as each target", "Correct it, or use the metric math.")
    return Metric("number", lambda row, output, _turns: _grade(row, output))


def _grade(row: Row, output: str) -> Verdict:
    expected = answers(row.target)[0]
    wanted = [_target(answer, row.decimal_comma) for answer in answers(row.target)]
    said = _Reader(row).read(output)
    shown = ", ".join(map(_shown, said[:MOST_LISTED]))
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
    return found[0].amount if len(found) == 1 else None


class _Reader:
    """A number that the row itself gives is less likely to be the answer."""

    def __init__(self, row: Row) -> None:
        in_row = (found for text in row.texts for found in numerals(tidied(text), row.decimal_comma))
        self._given = {found.amount.number for found in in_row}
        self._decimal_comma = row.decimal_comma

    def read(self, output: str) -> list[Amount]:
        text = tidied(output)
        unnumbered, steps = _STEP_NUMBER.subn("", text)
        return values_of(unnumbered if steps > 1 else text, self)

    def _numerals(self, text: str) -> list[Numeral]:
        """A model may write a decimal point whatever the file does."""
        return numerals(text, self._decimal_comma and "," in text)

    def alone(self, text: str) -> Amount | None:
        found = self._numerals(text)
        if len(found) != 1:
            return None
        [numeral] = found
        has_words_before = text[: numeral.start].strip(f"{CURRENCIES} ")
        return numeral.amount if not has_words_before and _UNIT.fullmatch(text, numeral.end) else None

    def mentions(self, text: str) -> list[Mention[Amount]]:
        kept = (found for found in self._numerals(text) if not is_negated(text, found.start, found.end))
        return [Mention(found.amount, found.start, _after_unit(text, found.end)) for found in kept]

    def likeliest(self, text: str, mentions: list[Mention[Amount]], is_marked: bool) -> list[Mention[Amount]]:
        """One that opens the reply alone. Else, in the last sentence, the result of its last sum or a new number."""
        first = mentions[0]
        opens = not bare(text[: first.start]).strip(CURRENCIES) and is_set_off(text, first)
        if opens and first.value.number not in self._given:
            return [first]
        start = max((end.end() for end in _SENTENCE_START.finditer(text, 0, mentions[-1].start)), default=0)
        in_sentence = [mention for mention in mentions if mention.start >= start]
        equals_sign = text.rfind("=", start, in_sentence[-1].start)
        if equals_sign >= 0:
            return [next(mention for mention in in_sentence if mention.start > equals_sign)]
        new = [mention for mention in in_sentence if mention.value.number not in self._given] or in_sentence
        while len(new) > 1 and _is_circumstance(text[new[-2].end : new[-1].start]):
            new.pop()
        return new[:1] if is_marked else new[-1:]

    def can_conclude(self, text: str, mention: Mention[Amount]) -> bool:
        return True


def _after_unit(text: str, end: int) -> int:
    unit = _UNIT.match(text, end)
    return unit.end() if unit else end


def _is_circumstance(gap: str) -> bool:
    """As the second number is in "5,000 in 2020" and "$18 from selling 9 eggs"."""
    return bool(_CIRCUMSTANCE.search(gap)) and not _OUTCOME.search(gap)


def _shown(amount: Amount) -> str:
    value, is_percent = amount
    if abs(value) >= LARGEST_SHOWN:
        return "a very large number"
    return (str(value) if value.denominator == 1 else f"{float(value):.10g}") + ("%" if is_percent else "")


def _equal(said: Amount, wanted: Amount) -> bool:
    """25% is 25 or 0.25, where only one side has the sign."""
    if said.is_percent != wanted.is_percent:
        converted = said.number / 100 if said.is_percent else said.number * 100
        if _close(converted, wanted.number):
            return True
    return _close(said.number, wanted.number)


def _close(said: Fraction, wanted: Fraction) -> bool:
    """Whole numbers must be equal, and others agree to six digits, so that 0.333333 is 1/3."""
    if wanted.denominator == 1:
        return said == wanted
    return abs(said - wanted) <= TOLERANCE * min(abs(wanted), Fraction(1))
