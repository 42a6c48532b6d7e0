"""The metric `label`: the output commits to the right label and no other."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from mapro_core.execution.metrics.answer import is_negated, values_of
from mapro_core.execution.metrics.verdict import Verdict, answers, quoted, right
from mapro_core.execution.metrics.words import WORD, folded, normal, words

SEVERAL = " | "
"""Stands between the labels in the answer that was read, if there are several."""

MOST_LISTED = 8
COMMON_WORDS = {("a",), ("i",), ("no",), ("other",), ("none",)}

_RUNS_ON = re.compile(
    r" (?!(?:is|was|and|or|as|because|since|seems|fits|best|overall|category|label|und|weil|et|y|porque)\b)[a-z]"
)
_VERB = r"\b(?:is|are|was|be|seems|appears|sounds|as|to|under|it's|has|expresses|conveys|ist|est|es|è)\b"
_FILLERS = r"""[ *"']*(?:(?:\w+ly|an?|the|our|very|more|quite|overall|eine?|une?|una) [*"']*){0,3}\Z"""
_ASSERTED = re.compile(_VERB + _FILLERS, re.IGNORECASE)
_STATED = re.compile(
    rf"""(?:^|[.!?:,/\n*"'(]|\b(?:an?|or|and|but|also|maybe|perhaps)\b|{_VERB}){_FILLERS}""", re.IGNORECASE
)
_ALTERNATIVE = re.compile(r"[^.!?\n]{0,60}(?:\b(?:or|and|but|though|also|yet)\b|[,/])[^.!?\n]{0,40}")
_OWNED = re.compile(r"\b(?:my|your|his|her|their|\w+(?<!it)(?<!that)['\u2019]s) \Z", re.IGNORECASE)
_SCALE = re.compile(r"(?<=\d)(?: stars?)? ?(?:out of|/) ?\d+|\b(?:from|of) \d+ ?(?:to|-) ?\d+", re.IGNORECASE)

Words = tuple[str, ...]


class Label:
    """The labels are the targets of all rows."""

    def __init__(self, targets: Iterable[Any]) -> None:
        labels = sorted({label for target in targets for label in answers(target)})
        self._labels = {_key(label): label for label in labels}
        self._lengths = sorted({len(key) for key in self._labels}, reverse=True)
        self._are_numbers = all(label.isdecimal() for label in labels)

    def read(self, output: str) -> list[str]:
        """The labels that the output commits to."""
        text = _SCALE.sub("", normal(output)) if self._are_numbers else normal(output)
        return [self._labels[key] for key in values_of(text, self._alone, self._within)]

    def spelling(self, label: str) -> str:
        """The one spelling under which the label is read."""
        return self._labels.get(_key(label), label)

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

    def _alone(self, text: str) -> Words | None:
        return key if (key := _key(text)) in self._labels else None

    def _within(self, text: str, _is_marked: bool) -> list[Words]:
        """Where one label is said to be the case, as in "is positive", the others are only talked about."""
        named = list(self._named(text))
        asserted = {key for key, start in named if _ASSERTED.search(text[max(0, start - 60) : start])}
        is_hedged = any(
            _ALTERNATIVE.fullmatch(text, one[1], other[1]) for one, other in pairwise(named) if one[0] in asserted
        )
        return list(asserted if len(asserted) == 1 and not is_hedged else dict.fromkeys(key for key, _ in named))

    def _named(self, text: str) -> Iterator[tuple[Words, int]]:
        """The longest label wins at each word, so "not spam" does not also name "spam"."""
        found = list(WORD.finditer(text))
        said = tuple(folded(word[0]) for word in found)
        place = 0
        while place < len(said):
            spans = (said[place : place + length] for length in self._lengths)
            key = next((span for span in spans if span in self._labels), ())
            if key:
                start, end = found[place].start(), found[place + len(key) - 1].end()
                if not is_negated(text, start, end) and not _is_only_a_word(key, text, start, end):
                    yield key, start
            place += len(key) or 1


def _key(text: str) -> Words:
    return words(text) or (text.strip(),)


def _is_only_a_word(key: Words, text: str, start: int, end: int) -> bool:
    """A label that runs on into a phrase, as in "for technical help", counts only after words such as "is a".

    "No way" and "A close call" never do, but a capital "A" in the middle of a sentence does.
    """
    before = text[max(0, start - 60) : start]
    if _OWNED.search(before):
        return True
    if not _RUNS_ON.match(text, end) or key[0].isdecimal():
        return False
    if len(key) == 1 and len(key[0]) == 1 and key != ("i",) and text[start].isupper():
        return key == ("a",) and not re.search(r"\w \Z", before)
    return (key in COMMON_WORDS and not before.endswith((" or ", "/"))) or not _STATED.search(before)
