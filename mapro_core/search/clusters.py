"""Cluster the training rows that have the same answer for what looks like the same reason.

Rows of one cluster mostly pass or fail together, so the first to be run tells far more than the second. Where answers
are free text, every row is a cluster of its own, and rows are simply taken in their order.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from mapro_core.data.rows import Row
from mapro_core.search.advisers.sheet import right_answer
from mapro_core.search.likeness import COMPARED_CHARACTERS, UNSPACED, texts_of

Cue = tuple[str, str]
"""A word or pair of words, and the answer that it points to. Rows whose strongest cue is the same form a cluster."""

LEAST_CERTAINTY = 1 / 3  # A cue must close this much of the gap between guessing the answer and knowing it.

# Scripts that are written without spaces are taken a letter at a time.
_WORD = re.compile(rf"[{UNSPACED}]|\w+")


@dataclass(frozen=True)
class Clusters:
    """By row, the `members` of its cluster in the order of the data, and its `rivals`.

    Rivals are the rows of the cluster whose cue it has too, and whose answer is another. They show where a rule for
    the row must end, or that its answer is wrong.
    """

    members: Mapping[str, tuple[str, ...]]
    rivals: Mapping[str, tuple[str, ...]]

    def first_of_each(self, rows: Iterable[str], known: Collection[str]) -> list[str]:
        """One of these rows for each cluster that has no `known` row."""
        taken = {self._name(row) for row in known if row in self.members}
        firsts = []
        for row in rows:
            if self._name(row) not in taken:
                taken.add(self._name(row))
                firsts.append(row)
        return firsts

    def share(self, rows: Iterable[str], looked_at: Collection[str]) -> float:
        """The share of all rows that these stand for. Those that were looked at speak for the rest of their cluster."""
        own = [row for row in rows if row in self.members]
        seen = Counter(self._name(row) for row in {*looked_at, *own} if row in self.members)
        weights = (len(self.members[row]) / seen[self._name(row)] for row in own)
        return sum(weights) / max(1, sum(len(self.members[name]) for name in seen))

    def _name(self, row: str) -> str:
        """A cluster goes by its first row."""
        return self.members[row][0]


def clusters_of(rows: Mapping[str, Row]) -> Clusters:
    texts = (text[:COMPARED_CHARACTERS] for text in texts_of(rows, rows))
    return _clusters(tuple(zip(rows, texts, map(right_answer, rows.values()), strict=True)))


@lru_cache(maxsize=4)
def _clusters(rows: tuple[tuple[str, str, str], ...]) -> Clusters:
    """From each row's id, text and answer."""
    terms = {row: _terms(text) for row, text, _ in rows}
    with_answer = Counter(answer for _, _, answer in rows)
    with_term = Counter(term for its in terms.values() for term in its)
    with_both = Counter((term, answer) for row, _, answer in rows for term in terms[row])

    def strength(cue: Cue) -> tuple[float, Cue]:
        """The chance of the answer, given the term. One row is held against it, so a term in one row tells nothing."""
        return (with_both[cue] - 1) / with_term[cue[0]], cue

    by_cue: dict[Cue, list[str]] = {}
    for row, _, answer in rows:
        chance, cue = max((strength((term, answer)) for term in terms[row]), default=(0.0, ("", "")))
        by_guessing = with_answer[answer] / len(rows)
        if answer and chance >= by_guessing + LEAST_CERTAINTY * (1 - by_guessing):
            by_cue.setdefault(cue, []).append(row)
    clusters = {cue: tuple(its) for cue, its in by_cue.items()}
    cues_with: dict[str, list[Cue]] = {}
    for cue in clusters:
        cues_with.setdefault(cue[0], []).append(cue)

    def rivals(row: str, answer: str) -> tuple[str, ...]:
        others = [cue for term in terms[row] for cue in cues_with.get(term, ()) if cue[1] != answer]
        return clusters[max(others, key=strength)] if others else ()

    members = {row: (row,) for row in terms} | {row: cluster for cluster in clusters.values() for row in cluster}
    return Clusters(members, {row: rivals(row, answer) for row, _, answer in rows})


def _terms(text: str) -> set[str]:
    words = _WORD.findall(text.casefold())
    return {*words, *map(" ".join, pairwise(words))}
