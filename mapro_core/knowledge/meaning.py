"""Which instructions mean the same: each becomes a set of signed concepts, by way of a thesaurus and its negations."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files

import snowballstemmer

SAME = 0.6  # the mean cosine at which a sentence joins a group
LIGHT = 0.4  # the weight of a concept that says little by itself
ASIDE = 0.4  # the weight of what a sentence rules out beside what it asks for
COMPARED = 12  # the members of a group that speak for it

_TOKEN = re.compile(r"""(?<!\w)["“'‘`][^"”`]{1,60}?["”'’`](?!\w)|\d+(?:\.\d+)?|\w+|[,;:.!?()]""")  # noqa: RUF001
_CONTRACTION = re.compile(r"n['’]t\b")  # noqa: RUF001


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

    def __contains__(self, name: object) -> bool:
        return name in self._meanings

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
    clauses = list(_clauses(text))
    asks = any(sign > 0 and not concept.startswith("~") for clause in clauses for concept, sign in clause)
    weights: dict[str, float] = {}
    for number, clause in enumerate(clauses):
        for concept, sign in clause:
            name = concept.lstrip("~!")
            weight = (LIGHT if "~" in concept else 1.0) * (ASIDE if number and asks and sign < 0 else 1.0)
            if weight > abs(weights.get(name, 0.0)):
                weights[name] = weight * (-sign if "!" in concept else sign)
    choices: dict[str, frozenset[str]] = {}
    for name, weight in weights.items():
        if (family := name.rpartition("/")[0]) and abs(weight) == 1:
            choices[family] = choices.get(family, frozenset()) | {name}
    length = math.hypot(*weights.values())
    return Meaning({name: weight / length for name, weight in weights.items()}, choices)


def _clauses(text: str) -> Iterator[list[tuple[str, int]]]:
    """Each clause's concepts, with -1 for those that it negates."""
    clause: list[tuple[str, int]] = []
    sign, conditional = 1, False
    for concept in _concepts(text):
        if concept in ("clause", "if"):
            if clause:
                yield clause
            clause, sign, conditional = [], 1, concept == "if"
        elif concept == "not":
            sign = sign if conditional else -sign
        elif concept == "not before":
            clause = [(earlier, -was) for earlier, was in clause]
            yield clause
            clause, sign = [], 1
        else:
            clause.append((concept, sign))
    if clause:
        yield clause


def _concepts(text: str) -> Iterator[str]:
    """The longest phrase of the thesaurus at each place. A word that it lacks is a concept of its own."""
    tokens = _TOKEN.findall(_CONTRACTION.sub(" not", text.casefold()))
    stems, phrases, place = [_stem(token) for token in tokens], _thesaurus(), 0
    while place < len(tokens):
        token, known = tokens[place], phrases.get(stems[place], {})
        phrase = next((each for each in known if tuple(stems[place : place + len(each)]) == each), None)
        if phrase:
            yield from (concept for concept in known[phrase] if concept != "filler")
        elif token[0].isdigit():
            yield f"number/{token}"
        elif token[0].isalnum() or token[0] == "_":
            yield f"{stems[place]}'"
        elif len(token) > 1:
            yield from (f"{_stem(word)}'" for word in re.findall(r"\w+", token))
        else:
            yield "clause"
        place += len(phrase or "1")


@lru_cache(maxsize=2**16)
def _stem(word: str) -> str:
    # A stemmer keeps state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))


@cache
def _thesaurus() -> dict[str, dict[tuple[str, ...], list[str]]]:
    """The concepts of each phrase, under the phrase's first stem, longest phrase first."""
    entries: dict[tuple[str, ...], list[str]] = {}
    for line in files(__package__).joinpath("thesaurus.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            concepts, _, phrases = line.partition(":")
            entries.update({tuple(map(_stem, phrase.split())): concepts.split(" + ") for phrase in phrases.split(",")})
    index: dict[str, dict[tuple[str, ...], list[str]]] = {}
    for phrase in sorted(entries, key=len, reverse=True):
        index.setdefault(phrase[0], {})[phrase] = entries[phrase]
    return index
