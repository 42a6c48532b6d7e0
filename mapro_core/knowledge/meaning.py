"""Which instructions mean the same: each becomes a set of signed concepts, by way of a thesaurus and its negations."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from mapro_core.knowledge.concepts import LIGHT, Concept, concepts_in

SAME = 0.72  # the mean cosine at which a sentence joins a group
ASIDE = 0.4  # the weight of what a sentence rules out beside what it asks for
COMPARED = 12  # the members of a group that speak for it


@dataclass(frozen=True)
class Meaning:
    """`weights` has length 1, and is negative for what is ruled out. `choices` are the picks in each family."""

    weights: Mapping[str, float]
    choices: Mapping[str, frozenset[str]]

    def contradicts(self, other: "Meaning") -> bool:
        opposed = any(weight * other.weights.get(concept, 0.0) < 0 for concept, weight in self.weights.items())
        return opposed or any(other.choices.get(family, picks) != picks for family, picks in self.choices.items())

    def likeness(self, other: "Meaning") -> float:
        return sum(weight * other.weights.get(concept, 0.0) for concept, weight in self.weights.items())


class Groups:
    """Named groups of sentences, indexed by concept so that a sentence is compared only with those it could join."""

    def __init__(self, members: Mapping[str, Sequence[str]]) -> None:
        self._meanings: dict[str, list[Meaning]] = {}
        self._sums: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
        for name, texts in members.items():
            self.add(name, texts)

    def add(self, name: str, texts: Sequence[str]) -> None:
        meanings = self._meanings.setdefault(name, [])
        for meaning in map(meaning_of, texts[: COMPARED - len(meanings)]):
            meanings.append(meaning)
            for concept, weight in meaning.weights.items():
                self._sums[concept][name] += weight

    def nearest(self, texts: Sequence[str], least: float = SAME) -> str | None:
        """The group that these sentences are most like on average, if like enough and contradicting none of it."""
        meanings = [meaning_of(text) for text in texts[:COMPARED]]
        totals: defaultdict[str, float] = defaultdict(float)
        for meaning in meanings:
            for concept, weight in meaning.weights.items():
                for name, total in self._sums.get(concept, {}).items():
                    totals[name] += weight * total
        least *= len(meanings)
        means = ((total / len(self._meanings[name]), name) for name, total in totals.items() if total >= least)
        for _, name in sorted((pair for pair in means if pair[0] >= least), reverse=True):
            if not any(ours.contradicts(theirs) for ours in meanings for theirs in self._meanings[name]):
                return name
        return None


@lru_cache(maxsize=2**16)
def meaning_of(text: str) -> Meaning:
    clauses = [clause for clause in _clauses(text) if clause]
    asks = any(sign > 0 and concept.weight > LIGHT for clause in clauses for concept, sign in clause)
    weights: dict[str, float] = {}
    choices: dict[str, frozenset[str]] = {}
    for number, clause in enumerate(clauses):
        for concept, sign in clause:
            aside = number and asks and sign < 0
            if (weight := concept.weight * (ASIDE if aside else 1.0)) > abs(weights.get(concept.name, 0.0)):
                weights[concept.name] = weight * sign * concept.sign
            if (family := concept.name.rpartition("/")[0]) and not aside:
                choices[family] = choices.get(family, frozenset()) | {concept.name}
    length = math.hypot(*weights.values())
    return Meaning({name: weight / length for name, weight in weights.items()}, choices)


def _clauses(text: str) -> Iterator[list[tuple[Concept, int]]]:
    """Each clause's concepts, with -1 for those that it negates."""
    clause: list[tuple[Concept, int]] = []
    sign, conditional, previous = 1, False, ""
    for concept in concepts_in(text):
        match concept.name:
            case "clause" | "if" | "without":
                yield clause
                clause, conditional = [], concept.name == "if"
                sign = -sign if concept.name == "without" else 1
            case "not" if not conditional:
                # "Do not skip" asks for a thing, but "no slang and no emoji" rules out both.
                sign = -sign if previous in ("not", "without") else -1
            case "not before":
                yield [(earlier, -was) for earlier, was in clause]
                clause, sign = [], 1
            case "not":
                clause.append((Concept("negative condition", LIGHT), 1))
            case _:
                clause.append((concept, sign))
        previous = concept.name
    yield clause
