"""Choose, among the labels or numbers that a reply mentions, those that it commits to."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from mapro_core.data.table import as_text
from mapro_core.execution.metrics.answer import BOLD, committed, other_fields, without_thinking
from mapro_core.execution.metrics.prose import HEDGE, bare, sentences

Value = TypeVar("Value", bound=Hashable)

SHORT_WORDS = 3  # A marked answer this short, such as "cannot be determined", is not the start of some working.
NEAR = 60  # The characters around a mention that can bear on it.

_CONCLUDING = r"so|therefore|thus|hence|overall|in conclusion|in summary|on balance|wait|actually"
_CONCLUSION = re.compile(rf"[* ]*(?:{_CONCLUDING})\b", re.IGNORECASE)
_TURN = re.compile(rf"\b(?:{_CONCLUDING}|or rather)\b(?! (?:that|much|many|far)\b)", re.IGNORECASE)
_OPENS = re.compile(r"""(?:\A|[.!?;:,\n。\uff01\uff1f\uff1a\uff0c(>\u2014]|\s[-\u2013]\s)[\s*_`"'#$-]*\Z""")
_CLOSES = re.compile(r"""[ *_`"'$]*(?:\Z|[.!?;:,](?![^\s*])|[\n。\uff01\uff1f\uff1a\uff0c()<\u2014]|[-\u2013]\s)""")
_OR = re.compile(
    rf"""[^.!?\n]{{0,30}}[.]? ?(?:{HEDGE})(?! rather)(?: (?:an?|the|even|\w+ly))*[ *"'$]*""", re.IGNORECASE
)
_AND = re.compile(r"""[ *"'$]*(?:,? and |/)[ *"'$]*|[-\u2013]""")
_NEXT_IN_LIST = re.compile(r"""[*"'$]*(?:, |\n)[ *"'$]*""")


@dataclass(frozen=True)
class Mention(Generic[Value]):
    """`end` takes in a number's unit."""

    value: Value
    start: int
    end: int


class Reader(Protocol[Value]):
    def alone(self, text: str) -> Value | None:
        """The value of a text that is one and nothing else."""

    def mentions(self, text: str) -> list[Mention[Value]]:
        """In order, and without those that are negated."""

    def likeliest(self, text: str, mentions: list[Mention[Value]], is_marked: bool) -> list[Mention[Value]]:
        """Which of these mentions give the answer, where none is in bold."""

    def can_conclude(self, text: str, mention: Mention[Value]) -> bool:
        """Whether the mention, in a concluding sentence, overrules what came before."""


def values_of(reply: str, reader: Reader[Value]) -> list[Value]:
    """More than one is a hedge."""
    whole = without_thinking(reply)
    if (value := reader.alone(bare(whole))) is not None:
        return [value]
    in_fields = {reader.alone(bare(as_text(held))) for held in other_fields(whole) if not isinstance(held, dict)}
    if len(found := [value for value in in_fields if value is not None]) == 1:
        return found
    answer = committed(reply)
    if not answer.is_marked:
        return _in_prose(answer.text, reader) or _in_prose(whole, reader)
    if not answer.after and (value := reader.alone(bare(answer.text))) is not None:
        return [value]
    marked = f"{answer.text}\n{answer.after}"
    opening, *more = sentences(answer.text)
    if not (more and _CONCLUSION.match(more[-1])):  # Otherwise the mark only opens the working.
        mentions = reader.mentions(marked)
        first = [mention for mention in mentions if mention.start < marked.find(opening) + len(opening)]
        if first:
            return _with_alternatives(
                marked, mentions, _in_bold(marked, first) or reader.likeliest(marked, first, True)
            )
        if len(opening.split()) <= SHORT_WORDS and not answer.is_in_passing:
            return []
    return _in_prose(marked, reader) or _opening_value(whole, reader)


def is_set_off(text: str, mention: Mention[Value]) -> bool:
    """Whether it stands alone between punctuation, as in "Category: billing" or "Yes, it is"."""
    return bool(_OPENS.search(before(text, mention)) and _CLOSES.match(text, mention.end))


def before(text: str, mention: Mention[Value]) -> str:
    return text[max(0, mention.start - NEAR) : mention.start]


def agreeing(mentions: list[Mention[Value]]) -> list[Mention[Value]]:
    """The mentions if all are of one value, and else none."""
    return mentions if len({mention.value for mention in mentions}) == 1 else []


def _in_prose(text: str, reader: Reader[Value]) -> list[Value]:
    """What the last sentence concludes, else what is in bold, else what the reader finds likeliest."""
    mentions = reader.mentions(text)
    if not mentions:
        return []
    last = sentences(text)[-1]
    turns = [turn.end() for turn in _TURN.finditer(last)]
    concluding = []
    has_chosen = bool(_in_bold(text, mentions)) or bool(_opening_value(text, reader))
    if turns and (_CONCLUSION.match(last) or "or rather" in last or not has_chosen):
        start = text.rfind(last) + turns[0]
        concluding = [mention for mention in mentions if mention.start >= start and reader.can_conclude(text, mention)]
    chosen = _in_bold(text, concluding) or (concluding and agreeing(reader.likeliest(text, concluding, False)))
    return _with_alternatives(
        text, mentions, chosen or _in_bold(text, mentions) or reader.likeliest(text, mentions, False)
    )


def _in_bold(text: str, mentions: list[Mention[Value]]) -> list[Mention[Value]]:
    starts = {span.start(1) + len(span[1]) - len(span[1].lstrip("\"'$\\")): span.end(1) for span in BOLD.finditer(text)}
    return agreeing([mention for mention in mentions if 0 <= starts.get(mention.start, -1) - mention.end <= 1])


def _opening_value(text: str, reader: Reader[Value]) -> list[Value]:
    """As in "No. The right answer is Paris", where the mark is about something else."""
    first = reader.mentions(text)[:1]
    return [mention.value for mention in first if not bare(text[: mention.start]) and is_set_off(text, mention)]


def _with_alternatives(text: str, mentions: list[Mention[Value]], chosen: list[Mention[Value]]) -> list[Value]:
    """The chosen values, and those offered along with them, as in "4 or 5" and "yes, though it could be no"."""
    runs: list[list[Mention[Value]]] = []
    for mention in mentions:
        if runs and _is_alternative(text, runs[-1][-1], mention):
            runs[-1].append(mention)
        else:
            runs.append([mention])
    wanted = set(chosen)
    return list(dict.fromkeys(mention.value for run in runs if wanted.intersection(run) for mention in run))


def _is_alternative(text: str, one: Mention[Value], other: Mention[Value]) -> bool:
    gap = text[one.end : other.start]
    if len(gap) > NEAR:
        return False
    ends_there = _CLOSES.match(text, other.end) or text.startswith(" or ", other.end)
    return bool(_OR.fullmatch(gap) or _AND.fullmatch(gap) or (_NEXT_IN_LIST.fullmatch(gap) and ends_there))
