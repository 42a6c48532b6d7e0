"""How a simulated agent reads its prompt: by patterns, a sentence at a time."""

import re
from functools import lru_cache

from mapro_core.knowledge.sentences import sentences

_NEGATION = r"(?:\b(?:not|never|avoid|without|rather than|instead of)|n't)\b"
_NEGATED_CLAUSE = re.compile(rf"{_NEGATION}[^,;:]*$", re.IGNORECASE)
# A cure often holds a negation further off, as in "Don't be fooled by sarcasm".
_NEGATED_WORDS = re.compile(rf"{_NEGATION}(?: \w+){{0,2}} $", re.IGNORECASE)
_LIST_MARKER = re.compile(r"^(?:\d+[.)]|[-*+]) +")
_REMEMBERED = 4096  # A run reads the same few prompts for every row.


@lru_cache(_REMEMBERED)
def sentence_asking(pattern: str, prompt: str) -> str | None:
    """The first sentence that asks for the pattern: "Do not be creative" does not ask for creativity."""
    asking = (sentence for sentence in sentences(prompt) if _affirms(pattern, sentence, _NEGATED_CLAUSE))
    return next((_LIST_MARKER.sub("", sentence) for sentence in asking), None)


@lru_cache(_REMEMBERED)
def mentions(pattern: str, prompt: str) -> bool:
    return any(_affirms(pattern, sentence, _NEGATED_WORDS) for sentence in sentences(prompt))


@lru_cache(_REMEMBERED)
def assigns(pattern: str, label: str, prompt: str) -> bool:
    """Whether one sentence names both a kind of row and its label."""
    about = (sentence for sentence in sentences(prompt) if re.search(pattern, sentence, re.IGNORECASE))
    return any(_affirms(rf"\b{label}", sentence, _NEGATED_WORDS) for sentence in about)


def _affirms(pattern: str, sentence: str, negated: re.Pattern[str]) -> bool:
    found = re.finditer(pattern, sentence, re.IGNORECASE)
    return any(not negated.search(sentence[: match.start()]) for match in found)
