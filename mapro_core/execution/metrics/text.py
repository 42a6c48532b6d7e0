"""The metrics that compare free words: exact and f1."""

import re
from collections import Counter
from typing import Any

from mapro_core.execution.metrics.answer import json_in, phrasings
from mapro_core.execution.metrics.label import Label as Label
from mapro_core.execution.metrics.prose import bare
from mapro_core.execution.metrics.verdict import Verdict, answers, quoted, right
from mapro_core.execution.metrics.words import plain, words

ARTICLES = ("a", "an", "the")


def exact(output: str, target: Any) -> Verdict:
    """Equal but for letter case, spacing, Markdown, quotes and a final full stop. JSON is compared as JSON."""
    wanted = answers(target)
    readings = phrasings(output)
    for reading in readings:
        if any(plain(reading) == plain(answer) or _is_that_json(reading, answer) for answer in wanted):
            return right(bare(reading))
    said = bare(readings[0])
    if any(re.search(rf"(?<!\w){re.escape(plain(answer))}(?!\w)", plain(said)) for answer in wanted):
        return Verdict(0.0, f"The answer must be only {quoted(wanted[0])}, with no other words around it.", said)
    return Verdict(0.0, f"The answer should be {quoted(wanted[0])}, but it is {quoted(said)}.", said)


def _is_that_json(text: str, answer: str) -> bool:
    wanted = json_in(answer) if answer.startswith(("{", "[")) and answer.endswith(("}", "]")) else None
    return wanted is not None and _same(json_in(text), wanted)


def _same(said: Any, wanted: Any) -> bool:
    """Python's own equality takes true for 1."""
    if isinstance(said, dict) and isinstance(wanted, dict):
        return said.keys() == wanted.keys() and all(_same(said[key], wanted[key]) for key in wanted)
    if isinstance(said, list) and isinstance(wanted, list):
        return len(said) == len(wanted) and all(map(_same, said, wanted))
    return bool(said == wanted) and isinstance(said, bool) == isinstance(wanted, bool)


def f1(output: str, target: Any) -> Verdict:
    """Overlap of words with the best right answer, leaving out articles and punctuation as SQuAD does.

    A long target is a whole text, in which a mark may be only a word in bold. So of the output's readings, the one
    that is nearest to the target in length is scored.
    """
    readings = {reading: _counted(reading) for reading in phrasings(output)}
    scored = []
    for answer in answers(target):
        wanted = _counted(answer)
        reading = min(readings, key=lambda reading: abs(readings[reading].total() - wanted.total()))
        scored.append((_overlap(readings[reading], wanted), answer, reading))
    score, best, reading = max(scored)
    said = bare(reading)
    if score == 1:
        return right(said)
    if _counted(best) <= readings[reading]:
        return Verdict(score, f"The answer holds {quoted(best)}, but every other word lowers its score.", said)
    return Verdict(score, f"The answer should be {quoted(best)}, but it is {quoted(said)}.", said)


def _counted(text: str) -> Counter[str]:
    """A number's thousands, an abbreviation's dots and an apostrophe do not make a word another."""
    joined = re.sub(r"(?<=\d),(?=\d{3}\b)|(?<=\b[^\W\d])\.(?=[^\W\d]\b)|(?<=\w)['\u2019]", "", text)
    found = words(joined)
    return Counter([word for word in found if word not in ARTICLES] or found or text.split())


def _overlap(said: Counter[str], wanted: Counter[str]) -> float:
    return 2 * (said & wanted).total() / (said.total() + wanted.total() or 1)
