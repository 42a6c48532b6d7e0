"""The metrics that compare free words: exact and f1."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from mapro_core.data.rows import Row
from mapro_core.execution.metrics.answer import committed, json_in, phrasings, without_thinking
from mapro_core.execution.metrics.prose import bare
from mapro_core.execution.metrics.verdict import Metric, Verdict, against_target, answers, check_targets, quoted, right
from mapro_core.execution.metrics.words import plain, words

ARTICLES = ("a", "an", "the")

# A number's thousands, an abbreviation's dots and an apostrophe do not make a word another.
_INSIDE_A_WORD = re.compile(r"(?<=\d),(?=\d{3}\b)|(?<=\b[^\W\d])\.(?=[^\W\d]\b)|(?<=\w)['\u2019]")


def exact_metric(rows: Sequence[Row]) -> Metric:
    check_targets("exact", rows)
    return against_target("exact", exact)


def f1_metric(rows: Sequence[Row]) -> Metric:
    check_targets("f1", rows)
    return against_target("f1", f1)


def exact(output: str, target: Any) -> Verdict:
    """Equal but for letter case, spacing, Markdown, quotes and a final full stop. JSON is compared as JSON."""
    wanted = answers(target)
    spellings = set(map(plain, wanted))
    readings = _readings(output)
    for reading in readings:
        if plain(reading) in spellings or any(_is_that_json(reading, answer) for answer in wanted):
            return right(bare(reading))
    said = bare(readings[0])
    any_spelling = "|".join(map(re.escape, spellings))
    if re.search(rf"(?<!\w)(?:{any_spelling})(?!\w)", plain(said)):
        return Verdict(0.0, f"The answer must be only {quoted(wanted[0])}, with no other words around it.", said)
    return Verdict(0.0, f"The answer should be {quoted(wanted[0])}, but it is {quoted(said)}.", said)


def _readings(output: str) -> list[str]:
    """The answer's, and then the whole output, each only once."""
    return list(dict.fromkeys([*phrasings(committed(output)), without_thinking(output)]))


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
    readings = {reading: _counted(reading) for reading in _readings(output)}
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
    found = words(_INSIDE_A_WORD.sub("", text))
    return Counter([word for word in found if word not in ARTICLES] or found or text.split())


def _overlap(said: Counter[str], wanted: Counter[str]) -> float:
    return 2 * (said & wanted).total() / (said.total() + wanted.total() or 1)
