"""Keep rows and people's details out of prompts, in any script, while a rule may name a product or a label."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache

from mapro_core.data.rows import Row
from mapro_core.execution.metrics.verdict import answers

ROWS_SAMPLED = 500
ROWS_REMEMBERED = 4096  # Each request to the mutator gets a new guard, over much the same rows.
SHARED_BY = 3  # What so many rows hold is the task's own wording, and nobody's in particular.
LONG_PASSAGE = 45  # letters: about ten words in a row
SHORTEST_ROW = 16  # letters: a shorter row is a mere term, which a rule may need
MOST_OF_A_ROW = 0.85  # So much of a short row is a copy too.
SHORTEST_ANSWER = 4  # letters: a shorter one turns up in rules by chance
WIDE_LETTER = 3  # A Chinese, Japanese or Korean character says about as much as three letters.

_DETAIL = re.compile(
    r"[\w.+-]{1,64}+@[\w-]+(?:\.[\w-]+)+"  # an e-mail address, whose first part has at most 64 characters
    r"|https?://[!-~]+"
    r"|(?<![A-Za-z\d])(?=(?:[A-Za-z-]*\d){4})(?=\d*-?[A-Za-z])[A-Za-z\d-]{6,}",  # an order or account code
    re.ASCII,
)
_LONG_NUMBER = re.compile(r"\d(?:[ ()-]{0,2}\d){5,}")
_NAME_AFTER_CUE = re.compile(
    r"(?i:\b(?:name is|mrs?\.?|ms\.?|dr\.?|herr|frau|monsieur|madame|señora?|heiße|m'appelle|me llamo|зовут))"
    r"\s+(\w{2,})"
    r"|(?:我叫|名字是|姓名[是:\uff1a])(\w{2,3})"
    r"|(\w{1,3}(?:先生|女士|小姐|さん|様))"
    r"|(\w{2,4})と申します|(?:اسمي|मेरा नाम)\s+(\S+)"
)
_WORD_PAIR = re.compile(r"(?<!\w)(?![a-z])(?=([^\W\d]{2,}) ([^\W\d]{2,})(?!\w))")


class CopyGuard:
    """`shown` are the rows that an adviser has seen, and `train` those from which it is learned what is common."""

    def __init__(self, shown: Iterable[Row], train: Sequence[Row]) -> None:
        self._shown = list(shown)
        self._known = list({row.id: row for row in (*train[:ROWS_SAMPLED], *self._shown)}.values())

    def objection(self, before: str, added: str) -> str | None:
        new, old = _letters(added), _letters(before)
        for kind, piece in self._copied(added, new):
            letters = _letters(piece)
            if letters and letters in new and letters not in old and self._is_rare(letters):
                return f"it copies {kind} from a row: “{piece[:60]}”"
        return None

    def _copied(self, added: str, new: str) -> Iterator[tuple[str, str]]:
        yield from (("a personal detail", detail) for detail in self._details)
        yield from (("a name", name) for name in self._people if name in added and self._is_a_name(name))
        for row in self._shown if self._answers_are_particular else ():
            right = () if row.target is None else answers(row.target)
            yield from (("an answer", answer) for answer in right if answer in added and _stands_in(answer, added))
        for whole in self._inputs:
            yield from (("a passage", passage) for passage in _shared_passages(new, whole))

    @cached_property
    def _details(self) -> list[str]:
        return [detail for row in self._shown for detail in _details_in(_text(row))]

    @cached_property
    def _inputs(self) -> list[str]:
        return [_letters(value) for row in self._shown for value in row.texts]

    @cached_property
    def _people(self) -> dict[str, bool]:
        """What may be a name, and whether words such as "my name is" say so."""
        texts = list(map(_text, self._shown))
        pairs = {pair: False for text in texts for pair in _capitalised_pairs(text)}
        return pairs | {name: True for text in texts for name in _cued_names(text)}

    def _is_a_name(self, words: str) -> bool:
        """Two capitalised words are a product's name if either is an ordinary word, or another row has them too."""
        is_plain = bool(set(words.lower().split()) & self._plain_words)
        return self._people[words] or (not is_plain and sum(_letters(words) in row for row in self._all_letters) == 1)

    def _is_rare(self, letters: str) -> bool:
        return sum(letters in other for other in self._all_letters) < SHARED_BY

    @cached_property
    def _all_letters(self) -> list[str]:
        return [_letters(f"{_text(row)} {row.target}") for row in self._known]

    @cached_property
    def _plain_words(self) -> set[str]:
        return {word for row in self._known for word in re.findall(r"\w+", _text(row)) if word.islower()}

    @cached_property
    def _answers_are_particular(self) -> bool:
        """Where most rows have an answer of their own, a rule that holds one gives it away. Labels are shared."""
        return 2 * len({str(row.target) for row in self._known}) > len(self._known)


@lru_cache(maxsize=ROWS_REMEMBERED)
def _details_in(text: str) -> tuple[str, ...]:
    return *_DETAIL.findall(text), *_LONG_NUMBER.findall(text)


@lru_cache(maxsize=ROWS_REMEMBERED)
def _capitalised_pairs(text: str) -> tuple[str, ...]:
    return tuple(f"{a} {b}" for a, b in _WORD_PAIR.findall(text) if a.istitle() and b.istitle())


@lru_cache(maxsize=ROWS_REMEMBERED)
def _cued_names(text: str) -> tuple[str, ...]:
    return tuple(name for groups in _NAME_AFTER_CUE.findall(text) for name in groups if name and not name.islower())


def _shared_passages(new: str, whole: str) -> Iterator[str]:
    """The stretches of `new` that are long enough to count as a copy of the row."""
    length = _length(whole)
    if length < SHORTEST_ROW:
        return
    size = round(len(whole) * min(MOST_OF_A_ROW, LONG_PASSAGE / length))
    half = size // 2
    # Any such stretch holds one of these halves whole, so most rows are ruled out by a few searches.
    if any(new[start : start + half] in whole for start in range(0, len(new) - half + 1, half)):
        passages = (new[start : start + size] for start in range(len(new) - size + 1))
        yield from (passage for passage in passages if passage in whole)


def _stands_in(answer: str, text: str) -> bool:
    """A single plain word is left alone: "often" may be a row's answer, and a rule may still use the word."""
    is_telling = _length(_letters(answer)) >= SHORTEST_ANSWER and not (answer.islower() and answer.isalpha())
    return is_telling and bool(re.search(rf"(?<![A-Za-z\d]){re.escape(answer)}(?![A-Za-z\d])", text))


def _text(row: Row) -> str:
    return "\n".join((*row.texts, row.complaint, row.output) if row.complaint else row.texts)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def _length(letters: str) -> int:
    if letters.isascii():
        return len(letters)
    return sum(WIDE_LETTER if unicodedata.east_asian_width(letter) == "W" else 1 for letter in letters)
