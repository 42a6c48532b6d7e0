"""Keep rows and people's details out of prompts, in any script, while a rule may name a product or a label."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from mapro_core.data.rows import Row
from mapro_core.execution.metrics.verdict import answers

ROWS_SAMPLED = 500
SHARED_BY = 3  # What so many rows hold is the task's own wording, and nobody's in particular.
LONG_PASSAGE = 45  # letters: about ten words in a row
SHORTEST_ROW = 16  # letters: a shorter row is a mere term, which a rule may need
MOST_OF_A_ROW = 0.85
WIDE_LETTER = 3  # A Chinese, Japanese or Korean character says about as much as three letters.

_DETAIL = re.compile(
    r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+"  # an e-mail address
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
_WORD_PAIR = re.compile(r"(?<!\w)(?=([^\W\d]{2,}) ([^\W\d]{2,})(?!\w))")


class CopyGuard:
    """`shown` are the rows that an adviser has seen, and `train` those from which it is learned what is common."""

    def __init__(self, shown: Iterable[Row], train: Sequence[Row]) -> None:
        self._shown = list(shown)
        self._known = list({row.id: row for row in (*train[:ROWS_SAMPLED], *self._shown)}.values())

    def objection(self, before: str, added: str) -> str | None:
        new, old = _letters(added), _letters(before)
        for row in self._shown:
            for kind, piece in self._particulars(row, added, new):
                letters = _letters(piece)
                if letters and letters in new and letters not in old and self._is_rare(letters):
                    return f"it copies {kind} from a row: “{piece[:60]}”"
        return None

    def _particulars(self, row: Row, added: str, new: str) -> Iterator[tuple[str, str]]:
        text = _text(row)
        for pattern in (_DETAIL, _LONG_NUMBER):
            yield from (("a personal detail", detail) for detail in pattern.findall(text))
        yield from (("a name", name) for name in self._names(text) if name in added)
        if self._answers_are_particular and row.target is not None:
            yield from (("an answer", answer) for answer in answers(row.target) if _stands_in(answer, added))
        for value in row.inputs.values():
            whole = _letters(value)
            length = _length(whole)
            if length >= SHORTEST_ROW:
                size = round(len(whole) * min(MOST_OF_A_ROW, LONG_PASSAGE / length))
                passages = (new[start : start + size] for start in range(len(new) - size + 1))
                yield from (("a passage", passage) for passage in passages if passage in whole)

    def _names(self, text: str) -> Iterator[str]:
        """What follows "my name is" and the like, or two capitalised words of one row that are no ordinary words."""
        for groups in _NAME_AFTER_CUE.findall(text):
            yield from (name for name in groups if name and not name.islower())
        for first, second in _WORD_PAIR.findall(text):
            if first.istitle() and second.istitle() and not {first.lower(), second.lower()} & self._plain_words:
                letters = _letters(first + second)
                if sum(letters in other for other in self._all_letters) == 1:
                    yield f"{first} {second}"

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


def _stands_in(answer: str, text: str) -> bool:
    """A single plain word is left alone: "often" may be a row's answer, and a rule may still use the word."""
    is_telling = _length(_letters(answer)) > 3 and not (answer.islower() and answer.isalpha())
    return is_telling and bool(re.search(rf"(?<![A-Za-z\d]){re.escape(answer)}(?![A-Za-z\d])", text))


def _text(row: Row) -> str:
    return "\n".join(row.inputs.values())


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def _length(letters: str) -> int:
    if letters.isascii():
        return len(letters)
    return sum(WIDE_LETTER if unicodedata.east_asian_width(letter) == "W" else 1 for letter in letters)
