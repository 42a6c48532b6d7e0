"""Find the rows whose text is most like some other text."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from mapro_core.data.rows import Row
from mapro_core.pipeline.requests import row_text

Item = TypeVar("Item")

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # scripts written without spaces
COMPARED_CHARACTERS = 600
LETTER_BITS = 21  # enough for any Unicode character
RARITY_SCALE = 2**40  # Rarities are rounded to whole numbers, whose sums are exact, so that equal rows tie.


def texts_of(rows: Mapping[str, Row], chosen: Iterable[str]) -> list[str]:
    """What each row asks, and then the turns that led up to it, the latest first."""
    return [
        "\n".join((row_text(rows[row].inputs), *(turn.text for turn in reversed(rows[row].earlier)))) for row in chosen
    ]


def interleaved(groups: Iterable[Iterable[Item]]) -> list[Item]:
    """The first of each group, then the second of each, until all have run out."""
    return [item for items in zip_longest(*groups) for item in items if item is not None]


def most_like(groups: Sequence[Iterable[str]], rows: Mapping[str, Row], count: int) -> list[str]:
    """The rows nearest to each group of texts, taking the groups in turn. Letter triples suit any script."""
    if not rows:
        return []
    names = list(rows)
    theirs = [_triples(text) for text in texts_of(rows, names)]
    sizes = np.array([len(triples) for triples in theirs])
    owners = np.repeat(np.arange(len(names)), sizes)
    known, places, spread = np.unique(np.concatenate(theirs), return_inverse=True, return_counts=True)
    rarity = np.round(RARITY_SCALE * np.log(1 + len(names) / spread))

    def ranked(group: Iterable[str]) -> list[str]:
        is_wanted = np.isin(known, np.concatenate([_triples(""), *map(_triples, group)]))
        overlap = np.bincount(owners, np.where(is_wanted, rarity, 0)[places], minlength=len(names))
        likeness = overlap / np.sqrt(np.maximum(1, sizes))
        return [names[place] for place in np.argsort(-likeness, kind="stable")[:count]]

    return list(dict.fromkeys(interleaved(map(ranked, groups))))[:count]


@lru_cache(maxsize=4096)
def _triples(text: str) -> NDArray[np.int64]:
    """The text's distinct runs of three letters, each packed into one number."""
    letters = np.fromiter(map(ord, text[:COMPARED_CHARACTERS].casefold()), np.int64)
    return np.unique(letters[:-2] << 2 * LETTER_BITS | letters[1:-1] << LETTER_BITS | letters[2:])
