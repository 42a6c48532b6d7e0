"""Tell which of the run's rows a request is about, by the row's text in it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from mapro_core.data.rows import Row
from mapro_core.pipeline.conversations import whole_inputs


class KnownRow(NamedTuple):
    text: str
    label: str


def label_of(row: Row) -> str:
    return str(row.target).strip().lower()


def text_of(row: Row) -> str:
    return max(whole_inputs(row).values(), key=len)


class KnownRows:
    """Each row is filed under its rarest word, so that a request need not be searched for every row."""

    def __init__(self, rows: Iterable[Row]) -> None:
        # Longest first, so that a row is not mistaken for a shorter one that it contains.
        known = (KnownRow(text_of(row), label_of(row)) for row in rows)
        self.rows = sorted(known, key=lambda row: (-len(row.text), row))
        # The first and the last word may run into the text around the row.
        inner_words = [row.text.split()[1:-1] for row in self.rows]
        uses = Counter(word for words in inner_words for word in words)
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, words in enumerate(inner_words):
            self._places[min(words, key=uses.__getitem__, default="")].append(place)

    def find(self, text: str) -> KnownRow | None:
        words = {"", *text.split()}  # A row with no inner word is filed under "".
        places = sorted(place for word in words for place in self._places.get(word, ()))
        return next((self.rows[place] for place in places if self.rows[place].text in text), None)
