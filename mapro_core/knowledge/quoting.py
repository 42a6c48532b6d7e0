"""Keep rows out of the knowledge base. Entries are shared, so this is stricter than the guard on a prompt."""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from mapro_core.data.rows import Row
from mapro_core.search.likeness import UNSPACED

Piece = tuple[str, ...]

SHARED_BY = 3  # What so many different rows hold is the task's own wording, unless it is a passage or a detail.
SHARE_OF_A_TERM = 0.02  # of the rows: a capitalised word in fewer may be the name of someone who wrote several times
PHRASE, PASSAGE = 4, 8  # words
LONGEST_ACRONYM = 4  # letters, as in JSON
UNSPACED_PASSAGE = 16  # characters of a script without spaces, of which `PASSAGE` make a phrase

_TOKEN = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0981-\u0dff])+")
_ASCII_TOKEN = re.compile(r"[a-z0-9]+")
_DETAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+|https?://[!-~]*\w|\d(?:[ ()-]{0,2}\d){5,}", re.ASCII)
_WORD = re.compile(r"[^\W\d_]{3,}")
_AFTER_A_WORD = re.compile(r"(?:(?<=[\w,] )|(?<=[(\"'“]))[^\W\d_]{3,}")
_TWO_WORDS = re.compile(r"\b(?=([^\W\d_]{2,} [^\W\d_]{2,}))")


def quotations(texts: Collection[str], rows: Iterable[Row], known: str = "") -> set[str]:
    """The texts that hold something particular to one of the rows, found in one pass over them.

    What `known` holds, such as the starting prompts, is nobody's in particular.
    """
    tokens = {text: _tokens(text) for text in texts}
    phrases = {text: {*_phrases(its), *_full_names(text)} for text, its in tokens.items()}
    passages = {text: {*_passages(its), *map(_tokens, _DETAIL.findall(text))} for text, its in tokens.items()}
    names = {text: set(_names_and_codes(text)) for text in texts}
    capitalised = {text: {_tokens(word) for word in _WORD.findall(text) if word[0].isupper()} for text in texts}
    short = {text: {run for size in range(1, PASSAGE) for run in _runs(its, size)} for text, its in tokens.items()}
    wanted = {piece for part in (phrases, passages, names, capitalised) for its in part.values() for piece in its}
    found = _search(rows, wanted, {piece for its in short.values() for piece in its})
    holding, allowed = found.holding, f" {' '.join(_tokens(known))} "

    def is_a_name(word: Piece) -> bool:
        """One that a row spells in lower case is an ordinary word."""
        return word[0] not in found.lower_case and 0 < holding[word] < max(SHARED_BY, SHARE_OF_A_TERM * found.rows)

    def particulars(text: str) -> Iterator[Piece]:
        yield from (piece for piece in passages[text] if holding[piece])
        yield from (piece for piece in phrases[text] if 0 < holding[piece] < SHARED_BY)
        yield from filter(is_a_name, names[text] | (capitalised[text] & found.names))
        yield from (piece for piece in short[text] if 0 < found.whole[piece] < SHARED_BY)

    return {text for text in texts if any(f" {' '.join(piece)} " not in allowed for piece in particulars(text))}


@dataclass
class _Found:
    """Of so many different `rows`, those `holding` each piece, and those with one as a `whole` input, line or answer.

    `names` are spelt as names in a row, so they count even where they open a sentence of a text.
    """

    rows: int = 0
    holding: Counter[Piece] = field(default_factory=Counter)
    whole: Counter[Piece] = field(default_factory=Counter)
    lower_case: set[str] = field(default_factory=set)
    names: set[Piece] = field(default_factory=set)


def _search(rows: Iterable[Row], wanted: set[Piece], short: set[Piece]) -> _Found:
    by_opening: defaultdict[Piece, list[Piece]] = defaultdict(list)
    for piece in wanted:
        by_opening[piece[:2]].append(piece)
    words, openings = {piece[0] for piece in wanted if len(piece) == 1}, set(by_opening)
    found, met = _Found(), set()
    for row in rows:
        texts = (*row.texts, *filter(None, (row.output, row.complaint)))
        inputs, answers = list(map(_tokens, texts)), list(map(_tokens, _answers(row.target)))
        if (key := hash((*inputs, *answers))) in met:
            continue
        met.add(key)
        found.rows += 1
        tokens = tuple(chain.from_iterable((*part, "|") for part in (*inputs, *answers)))
        if its_words := words.intersection(tokens):
            found.holding.update((word,) for word in its_words)
        if its_words - found.lower_case:
            spelt = {word.strip(".,!?") for word in " ".join(texts).split()}
            found.lower_case.update(word for word in its_words if word.isalpha() and word in spelt)
            found.names.update(name for name in _names("\n".join(texts)) if name in wanted)
        if starts := openings.intersection(_runs(tokens, 2)):
            spaced = f" {' '.join(tokens)} "
            found.holding.update(p for start in starts for p in by_opening[start] if f" {' '.join(p)} " in spaced)
        lines = (_tokens(line) for text in texts if "\n" in text for line in text.splitlines())
        telling = (
            *(part for part in (*inputs, *lines) if len(part) > 1),
            *(part for part in answers if len("".join(part)) > 3),
        )
        found.whole.update(short.intersection(telling))
    return found


def _answers(target: object) -> list[str]:
    if isinstance(target, dict):
        return _answers(list(target.values()))
    if isinstance(target, list):
        return [answer for item in target for answer in _answers(item)]
    return [] if target is None else [target if isinstance(target, str) else json.dumps(target, default=str)]


def _phrases(tokens: Piece) -> Iterator[Piece]:
    """A few small words in a row are anybody's."""
    yield from (run for run in _runs(tokens, PHRASE) if sum(len(word) > 3 for word in run) > 1)
    yield from _runs(tokens, PASSAGE)


def _passages(tokens: Piece) -> Iterator[Piece]:
    yield from (run for run in _runs(tokens, PASSAGE) if 2 * sum(len(word) > 1 for word in run) >= PASSAGE)
    yield from _runs(tokens, UNSPACED_PASSAGE)


def _full_names(text: str) -> Iterator[Piece]:
    """Two capitalised words are a name even if the row has them in lower case."""
    return (_tokens(pair) for pair in _TWO_WORDS.findall(text) if pair.istitle())


def _names(text: str) -> Iterator[Piece]:
    words = (word for word in _AFTER_A_WORD.findall(text) if word[0].isupper())
    return (_tokens(word) for word in words if not word.isupper() or len(word) > LONGEST_ACRONYM)


def _names_and_codes(text: str) -> Iterator[Piece]:
    yield from _names(text)
    yield from ((word,) for word in _tokens(text) if len(word) > 3 and any(map(str.isdigit, word)))


def _runs(tokens: Piece, size: int) -> Iterator[Piece]:
    return zip(*(tokens[start:] for start in range(size)), strict=False)


def _tokens(text: str) -> Piece:
    if text.isascii():
        return tuple(_ASCII_TOKEN.findall(text.lower()))
    return tuple(_TOKEN.findall(unicodedata.normalize("NFKC", text).casefold()))
