"""The mutator's name for a refinement, such as "late parcel -> shipping": a case and an action, in English."""

import re
from dataclasses import dataclass
from functools import lru_cache

import snowballstemmer

MOST_CHARACTERS = 100
NEGATIONS = frozenset(("no", "not", "never", "non", "without", "avoid", "omit", "drop", "skip", "t"))
_ARROW = re.compile(r"\s*(?:-+>|=>|\u2192)\s*")
_WORD = re.compile(r"[^\W_]+")
_FILLER = frozenset("a an and are as at by for in is it its of on or s the to with".split())  # noqa: SIM905


@dataclass(frozen=True)
class Name:
    """The stems of the words on each side of the arrow."""

    case: frozenset[str]
    action: frozenset[str]


def tidy_name(text: str) -> str:
    """The name as it is stored, or nothing if the text is not one."""
    sides = _ARROW.split(" ".join(text.casefold().split()))
    is_name = len(sides) == 2 and all(map(stems, sides)) and len(text) <= MOST_CHARACTERS
    return " -> ".join(sides) if is_name else ""


@lru_cache(maxsize=2**16)
def parsed(name: str) -> Name:
    case, _, action = name.partition(" -> ")
    return Name(stems(case), stems(action))


def stems(text: str) -> frozenset[str]:
    """Without small words, unless there are no others, as in the label "IT"."""
    words = set(_WORD.findall(text.casefold()))
    return frozenset(map(_stem, words - _FILLER or words))


@lru_cache(maxsize=2**16)
def _stem(word: str) -> str:
    # A stemmer keeps state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))
