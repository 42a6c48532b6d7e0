"""The metrics that compare words: exact, label and f1."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from mapro_core.execution.metrics.verdict import RIGHT, Verdict, answers, quoted

_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Thai, Japanese and Chinese, where each character counts as a word."""

_LABEL_WORD = re.compile(
    rf"(?:(?<!\w)-)?\d+(?:\.\d+)?(?![^\W_{_UNSPACED}])|[{_UNSPACED}]"
    rf"|(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff])+(?:['\u2019][^\W_]+|[+#]+)?|[^\x00-\u20cf\W]|[\u2190-\U0010ffff]"
)
_ARTICLE_OR_PRONOUN = re.compile(
    r"\b(?:a|A(?! (?:is|was|and|or|because|seems|fits)\b)|I(?! (?:is|and|or)\b)) (?=[a-z])"
)
Words = tuple[str, ...]


def exact(output: str, target: Any) -> Verdict:
    """Equal but for letter case, spacing and a final full stop. A JSON target is compared as JSON."""
    right = answers(target)
    said = _plain(output)
    if any(said == _plain(answer) or _same_json(output, answer) for answer in right):
        return RIGHT
    if any(re.search(rf"(?<!\w){re.escape(_plain(answer))}(?!\w)", said) for answer in right):
        return Verdict(0.0, f"The output must be only the answer {quoted(right[0])}, with no other words around it.")
    return Verdict(0.0, f"The output should be {quoted(right[0])}, but it is {quoted(output)}.")


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split()).removesuffix(".")


def _same_json(output: str, answer: str) -> bool:
    return answer.startswith(("{", "[")) and (value := json_in(answer)) is not None and json_in(output) == value


def json_in(output: str) -> Any:
    """The JSON that an output is, or holds in its first code fence; None if there is none."""
    fenced = re.search(r"```(?:json)?(.*?)```", output, re.DOTALL | re.IGNORECASE)
    for text in (output, fenced[1] if fenced else ""):
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            continue
    return None


class Label:
    """Passes an output that names a right label and no other. The labels are the targets of all rows."""

    def __init__(self, targets: Iterable[Any]) -> None:
        labels = sorted({label for target in targets for label in answers(target)})
        self._labels = {_label_words(label): label for label in labels}
        self._lengths = sorted({len(words) for words in self._labels if words}, reverse=True)
        self._has_letters = ("a",) in self._labels or ("i",) in self._labels

    def __call__(self, output: str, target: Any) -> Verdict:
        right = {_label_words(label) for label in answers(target)}
        whole = _label_words(output)
        named = [whole] if whole in self._labels else list(dict.fromkeys(self._named(output)))
        if named and right.issuperset(named):
            return RIGHT
        expected = quoted(answers(target)[0])
        if not named:
            # The labels are not listed: advisers read this, and a rare one may be the answer to a held-out row.
            return Verdict(0.0, f"The output names none of the labels; {expected} is right.")
        if right.intersection(named):
            return Verdict(
                0.0, f"The output names several labels ({self._listed(named)}); it must name only {expected}."
            )
        return Verdict(0.0, f"The output names {self._listed(named)}, but the right label is {expected}.")

    def _named(self, output: str) -> Iterator[Words]:
        """The longest label wins at each word, so "not spam" does not also name "spam"."""
        words = _label_words(_ARTICLE_OR_PRONOUN.sub("", output) if self._has_letters else output)
        place = 0
        while place < len(words):
            spans = (words[place : place + length] for length in self._lengths)
            found = next((span for span in spans if span in self._labels), ())
            if found:
                yield found
            place += len(found) or 1

    def _listed(self, labels: Iterable[Words]) -> str:
        shown = [quoted(self._labels[words], 40) for words, _ in zip(labels, range(9), strict=False)]
        return ", ".join(shown[:8]) + (" and more" if len(shown) > 8 else "")


def _label_words(text: str) -> Words:
    plain = unicodedata.normalize("NFKC", text).casefold().strip()
    return tuple(_LABEL_WORD.findall(plain)) or (plain,)


def f1(output: str, target: Any) -> Verdict:
    """Overlap of words with the best right answer, leaving out articles and punctuation as SQuAD does."""
    said = _f1_words(output)
    score, best = max((_overlap(said, _f1_words(answer)), answer) for answer in answers(target))
    if score == 1:
        return RIGHT
    if _f1_words(best) <= said:
        return Verdict(score, f"The output holds the answer {quoted(best)}, but every other word lowers its score.")
    return Verdict(score, f"The output should be {quoted(best)}, but it is {quoted(output)}.")


def _f1_words(text: str) -> Counter[str]:
    bare = re.sub(r"(?!(?<=\d)\.\d)[^\w\s]|_", "", unicodedata.normalize("NFKC", text).casefold())
    words = re.findall(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+", bare)
    return Counter([word for word in words if word not in ("a", "an", "the")] or words or text.split())


def _overlap(said: Counter[str], right: Counter[str]) -> float:
    return 2 * (said & right).total() / (said.total() + right.total() or 1)
