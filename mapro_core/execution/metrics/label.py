"""The metric `label`: the output commits to the right label and no other."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import regex

from mapro_core.data.rows import Row
from mapro_core.execution.metrics.choice import Mention, agreeing, is_set_off, values_of
from mapro_core.execution.metrics.prose import before, is_negated
from mapro_core.execution.metrics.verdict import (
    MOST_LISTED,
    Metric,
    Verdict,
    against_target,
    answers,
    check_targets,
    quoted,
    right,
)
from mapro_core.execution.metrics.words import WORD, folded, normal

SEVERAL = " | "
"""Stands between the labels in the answer that was read, if there are several."""

SHORT_OPTION = 4  # So few words after a blank line are another option, and no explanation.
COMMON_WORDS = {("a",), ("i",), ("no",), ("other",), ("none",)}

# A word that makes a phrase with the label before it, as in "technical help".
_RUNS_ON = re.compile(
    r" (?!(?:is|was|and|or|as|because|since|seems|fits|best|overall|category|label|und|weil|et|y|porque)\b)[a-z]"
)
_VERB = r"\b(?:is|are|was|be|seems|appears|sounds|as|to|under|it's|has|expresses|conveys|ist|est|es|è)\b"
_FILLERS = r"""[ *"']*(?:(?:\w+ly|an?|the|our|very|more|quite|overall|eine?|une?|una) [*"']*){0,3}\Z"""
# What comes before a label that is said to be the case, as in "is clearly a". `_STATED` also takes punctuation.
_ASSERTED = re.compile(_VERB + _FILLERS, re.IGNORECASE)
_STATED = re.compile(
    rf"""(?:^|[.!?:,/\n*"'(]|\b(?:an?|or|and|but|also|maybe|perhaps)\b|{_VERB}){_FILLERS}""", re.IGNORECASE
)
# What stands between two labels that are both meant, as in "negative at first, and positive later".
_CONTRAST = re.compile(r"[^.!?\n]{0,60}\b(?:and|but|though|also|yet)\b[^.!?\n]{0,40}")
_WORD_OR_SIGN = regex.compile(rf"{WORD.pattern}|[[\p{{S}}%#&@!?]--[`]]|(?<=\w)[-\u2212](?!\w)")
_POSSESSIVE = re.compile(r"\b(?:my|your|his|her|their|\w+(?<!it)(?<!that)['\u2019]s) \Z", re.IGNORECASE)
# The other numbers in "4 out of 5" and "on a scale from 1 to 5" are no answer.
_RATING_SCALE = re.compile(r"(?<=\d)(?: stars?)? ?(?:out of|/) ?\d+|\b(?:from|of) \d+ ?(?:to|-) ?\d+", re.IGNORECASE)

Words = tuple[str, ...]


def label_metric(rows: Sequence[Row]) -> Metric:
    check_targets("label", rows)
    return against_target("label", Label(row.target for row in rows))


class Label:
    """The labels are the targets of all rows."""

    def __init__(self, targets: Iterable[Any]) -> None:
        labels = sorted({label for target in targets for label in answers(target)})
        self._word = _WORD_OR_SIGN if _signs_matter(labels) else WORD
        self._labels = {_key(label, self._word): label for label in labels}
        self._lengths = sorted({len(key) for key in self._labels}, reverse=True)
        self._are_numbers = all(label.isdecimal() for label in labels)

    def read(self, output: str) -> list[str]:
        """The labels that the output commits to."""
        text = _RATING_SCALE.sub("", output) if self._are_numbers else output
        return [self._labels[key] for key in values_of(_spelled(text), self)]

    def spelling(self, label: str) -> str:
        """The one spelling under which the label is read."""
        return self._labels.get(_key(label, self._word), label)

    def __call__(self, output: str, target: Any) -> Verdict:
        wanted = {self.spelling(label) for label in answers(target)}
        named = self.read(output)
        said = SEVERAL.join(named[:MOST_LISTED])
        if named and wanted.issuperset(named):
            return right(named[0])
        expected = quoted(answers(target)[0])
        if not named:
            # The labels are not listed: advisers read this, and a rare one may be the answer to a held-out row.
            return Verdict(0.0, f"The output commits to none of the labels; {expected} is right.", said)
        listed = ", ".join(quoted(label, 40) for label in named[:MOST_LISTED])
        if len(named) > 1:
            return Verdict(0.0, f"The output names several labels ({listed}); it must name only {expected}.", said)
        return Verdict(0.0, f"The output names {listed}, but the right label is {expected}.", said)

    def alone(self, text: str) -> Words | None:
        return key if (key := _key(text, self._word)) in self._labels else None

    def mentions(self, text: str) -> list[Mention[Words]]:
        """The longest label wins at each word, so "not spam" does not also name "spam". "Isn't spam" names it too."""
        found = list(self._word.finditer(text))
        said = tuple(folded(word[0]) for word in found)
        mentions = []
        place = 0
        while place < len(said):
            spans = (said[place : place + length] for length in self._lengths)
            key = next((span for span in spans if span in self._labels), None)
            if key is None:
                place += 1
                continue
            start, end = found[place].start(), found[place + len(key) - 1].end()
            meant = self._opposite(key) if is_negated(text, start, end) else key
            if meant and not _is_only_a_word(key, text, start, end):
                mentions.append(Mention(meant, start, end))
            place += len(key)
        return mentions

    def _opposite(self, key: Words) -> Words | None:
        return next(((word, *key) for word in ("not", "non", "no") if (word, *key) in self._labels), None)

    def likeliest(self, text: str, mentions: list[Mention[Words]], is_marked: bool) -> list[Mention[Words]]:
        """One that is set off, else one that is said to be the case. The others are only talked about."""
        set_off = [mention for mention in mentions if is_set_off(text, mention)]
        if agreeing(set_off):
            return set_off
        opening, _, rest = text.partition("\n\n")
        in_opening = [mention for mention in set_off if mention.end <= len(opening)]
        if agreeing(in_opening) and len(rest.split()) > SHORT_OPTION:
            return in_opening
        asserted = agreeing([mention for mention in mentions if _is_asserted(text, mention)])
        contrasted = (one for one, other in pairwise(mentions) if _CONTRAST.fullmatch(text, one.end, other.start))
        if asserted and set(asserted).isdisjoint(contrasted):
            return asserted
        return mentions

    def can_conclude(self, text: str, mention: Mention[Words]) -> bool:
        return is_set_off(text, mention) or _is_asserted(text, mention)


def _signs_matter(labels: Sequence[str]) -> bool:
    """Signs are mostly punctuation, but they are all that tells "B" from "B-", or "<=50K" from ">50K"."""
    without_signs = {_key(label, WORD) for label in labels}
    with_signs = {_key(label, _WORD_OR_SIGN) for label in labels}
    return len(without_signs) < len(with_signs) or any(re.search("[<>=≤≥]", label) for label in labels)


def _is_asserted(text: str, mention: Mention[Words]) -> bool:
    return bool(_ASSERTED.search(before(text, mention.start)))


def _spelled(text: str) -> str:
    return normal(text).replace("≤", "<=").replace("≥", ">=")


def _key(text: str, word: regex.Pattern[str]) -> Words:
    return tuple(map(folded, word.findall(_spelled(text)))) or (text.strip(),)


def _is_only_a_word(key: Words, text: str, start: int, end: int) -> bool:
    """A label that runs on into a phrase, as in "for technical help", counts only after words such as "is a".

    "No way" and "A close call" never do, but a capital "A" in the middle of a sentence does.
    """
    lead = before(text, start)
    if _POSSESSIVE.search(lead):
        return True
    if not _RUNS_ON.match(text, end) or key[0].isdecimal():
        return False
    is_capital_letter = len(key) == 1 and len(key[0]) == 1 and text[start].isupper()
    if is_capital_letter and key != ("i",):
        follows_a_word = re.search(r"\w \Z", lead)
        return key == ("a",) and not follows_a_word
    if key in COMMON_WORDS and not lead.endswith((" or ", "/")):
        return True
    return not _STATED.search(lead)
