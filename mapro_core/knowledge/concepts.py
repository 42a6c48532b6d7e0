"""Reads a sentence as a run of concepts, by way of the thesaurus."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

import snowballstemmer

LIGHT = 0.4  # the weight of a concept that says little by itself
UNLISTED = 0.7  # the weight of a word that the thesaurus lacks

_TOKEN = re.compile(r"""(?<!\w)["“'‘`][^"”`]{1,60}?["”'’`](?!\w)|\d+(?:\.\d+)?\b|\w+|[,;:.!?()]""")  # noqa: RUF001
_CONTRACTION = re.compile(r"(?:\bca|\bwo)?n['’]t\b")  # noqa: RUF001
_LIST_COMMA = re.compile(r",(?=(?: [\w-]+){0,3},? n?or\b|(?: [\w-]+){1,3},)")
_NEGATING_PREFIX = re.compile(r"(?:un|non|dis|in|im|ir)(?=\w{5})")

Phrase = tuple[str, ...]


class Concept(NamedTuple):
    name: str
    weight: float = 1.0
    sign: int = 1


def concepts_in(text: str) -> Iterator[Concept]:
    """The longest phrase of the thesaurus at each place. Quoted words stand only for themselves."""
    text = _CONTRACTION.sub(" not", text.casefold())
    tokens = tuple(_TOKEN.findall(_LIST_COMMA.sub("", text)))
    stems, (exact, inflected, lengths), place = tuple(map(_stem, tokens)), _thesaurus(), 0
    while place < len(tokens):
        token = tokens[place]
        end = next((place + n for n in lengths.get(stems[place], ()) if stems[place : place + n] in inflected), None)
        if end:
            # The stemmer takes "informal" and "information" for one word, so the spelling as listed comes first.
            yield from exact.get(tokens[place:end], inflected[stems[place:end]])
        elif token.replace(".", "").isdecimal():
            yield Concept(f"number/{token}")
        elif token[0].isalnum() or token[0] == "_":
            yield _unlisted(token)
        else:
            yield from map(_unlisted, re.findall(r"\w+", token)) if len(token) > 1 else [Concept("clause")]
        place = end or place + 1


def _unlisted(word: str) -> Concept:
    """Taking "in" off "include" does no harm, as it comes off every time."""
    prefix = _NEGATING_PREFIX.match(word)
    return Concept(f"'{_stem(word[prefix.end() :] if prefix else word)}'", UNLISTED, -1 if prefix else 1)


@lru_cache(maxsize=2**16)
def _stem(word: str) -> str:
    # A stemmer keeps state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))


@cache
def _thesaurus() -> tuple[dict[Phrase, list[Concept]], dict[Phrase, list[Concept]], dict[str, list[int]]]:
    """The concepts of each phrase, by its words and by its stems, and the lengths of the phrases from each stem."""
    exact: dict[Phrase, list[Concept]] = {}
    for line in files(__package__).joinpath("thesaurus.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            names, _, phrases = line.partition(":")
            concepts = [
                Concept(name.lstrip("~!"), LIGHT if "~" in name else 1.0, -1 if "!" in name else 1)
                for name in names.split(" + ")
                if name != "filler"
            ]
            exact.update({tuple(phrase.split()): concepts for phrase in phrases.split(",")})
    inflected = {tuple(map(_stem, phrase)): concepts for phrase, concepts in reversed(exact.items())}
    lengths: dict[str, list[int]] = {}
    for stems in sorted(inflected, key=len, reverse=True):
        lengths.setdefault(stems[0], []).append(len(stems))
    return exact, inflected, {stem: list(dict.fromkeys(found)) for stem, found in lengths.items()}
