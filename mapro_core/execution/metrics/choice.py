"""Choose, among the labels or numbers that a reply mentions, those that it commits to."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from mapro_core.data.table import as_text
from mapro_core.execution.metrics.answer import BOLD, Answer, committed, without_thinking
from mapro_core.execution.metrics.prose import HEDGE, NEAR, bare, before, first_sentence, last_sentence

Value = TypeVar("Value", bound=Hashable)

SHORT_WORDS = 3  # A marked answer this short, such as "cannot be determined", is not the start of some working.

_CONCLUDING = r"so|therefore|thus|hence|overall|in conclusion|in summary|on balance|wait|actually"
_OPENS_A_CONCLUSION = re.compile(rf"[* ]*(?:{_CONCLUDING})\b", re.IGNORECASE)
_CONCLUDING_WORD = re.compile(rf"\b(?:{_CONCLUDING}|or rather)\b(?! (?:that|much|many|far)\b)", re.IGNORECASE)
# Punctuation, a line break or an end of the text, with any Markdown between that and a mention.
_BREAK_BEFORE = re.compile(r"""(?:\A|[.!?;:,\n。\uff01\uff1f\uff1a\uff0c(>\u2014]|\s[-\u2013]\s)[\s*_`"'#$-]*\Z""")
_BREAK_AFTER = re.compile(
    r"""[ *_`"'$]*(?:\Z|[.!?;:,](?![^\s*])|[\n。\uff01\uff1f\uff1a\uff0c()<\u2014]|[-\u2013]\s)"""
)
# What stands between two alternatives, as in "4 or maybe 5", "4 and 5" and "4, 5".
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
    """The values that the reply commits to. More than one means that it hedges."""
    whole = without_thinking(reply)
    if (value := reader.alone(bare(whole))) is not None:
        return [value]
    answer = committed(reply)
    in_fields = {reader.alone(bare(as_text(field))) for field in answer.field_values if not isinstance(field, dict)}
    found = [value for value in in_fields if value is not None]
    if len(found) == 1:
        return found
    if answer.is_marked:
        return _in_marked_answer(answer, whole, reader)
    found = _in_prose(answer.text, reader.mentions(answer.text), reader)
    if found or answer.text == whole:
        return found
    return _in_prose(whole, reader.mentions(whole), reader)  # Its closing reason may name one.


def is_set_off(text: str, mention: Mention[Value]) -> bool:
    """Whether it stands alone between punctuation, as in "Category: billing" or "Yes, it is"."""
    return bool(_BREAK_AFTER.match(text, mention.end) and _BREAK_BEFORE.search(before(text, mention.start)))


def agreeing(mentions: list[Mention[Value]]) -> list[Mention[Value]]:
    """The mentions if all are of one value, and else none."""
    return mentions if len({mention.value for mention in mentions}) == 1 else []


def _in_marked_answer(answer: Answer, whole: str, reader: Reader[Value]) -> list[Value]:
    """What the first sentence after the mark gives, unless the mark only opens some working."""
    if not answer.after and (value := reader.alone(bare(answer.text))) is not None:
        return [value]
    text = f"{answer.text}\n{answer.after}"
    mentions = reader.mentions(text)
    first, last = first_sentence(answer.text), last_sentence(answer.text)
    concludes_later = last != first and _OPENS_A_CONCLUSION.match(last)
    if not concludes_later:
        end_of_first = text.find(first) + len(first)
        in_first = [mention for mention in mentions if mention.start < end_of_first]
        if in_first:
            chosen = agreeing(_in_bold(text, in_first)) or reader.likeliest(text, in_first, is_marked=True)
            return _with_alternatives(text, mentions, chosen)
        if len(first.split()) <= SHORT_WORDS and not answer.is_in_passing:
            return []
    if mentions:
        return _in_prose(text, mentions, reader)
    # The mark is about something else, as in "No. The right answer is Paris".
    return [mention.value for mention in reader.mentions(whole)[:1] if _opens(whole, mention)]


def _in_prose(text: str, mentions: list[Mention[Value]], reader: Reader[Value]) -> list[Value]:
    """What the last sentence concludes, else what is in bold, else what the reader finds likeliest."""
    if not mentions:
        return []
    bold = _in_bold(text, mentions)
    start = _start_of_conclusion(text, has_answered=bool(agreeing(bold)) or _opens(text, mentions[0]))
    concluding = [mention for mention in mentions if mention.start >= start and reader.can_conclude(text, mention)]
    concluded = agreeing(list(set(bold).intersection(concluding)))
    if concluding and not concluded:
        concluded = agreeing(reader.likeliest(text, concluding, is_marked=False))
    chosen = concluded or agreeing(bold) or reader.likeliest(text, mentions, is_marked=False)
    return _with_alternatives(text, mentions, chosen)


def _start_of_conclusion(text: str, has_answered: bool) -> int:
    """The place after a word such as "so" in the last sentence, or the end of the text if there is none.

    Once the text has answered, such a word overrules that only if it opens the sentence, or is "or rather".
    """
    last = last_sentence(text)
    word = _CONCLUDING_WORD.search(last)
    if word and (not has_answered or _OPENS_A_CONCLUSION.match(last) or "or rather" in last):
        return text.rfind(last) + word.end()
    return len(text)


def _in_bold(text: str, mentions: list[Mention[Value]]) -> list[Mention[Value]]:
    """Those that fill a bold span, but for quotes or a currency sign before them and one character after."""
    end_by_start = {span.end(1) - len(span[1].lstrip("\"'$\\")): span.end(1) for span in BOLD.finditer(text)}
    return [mention for mention in mentions if end_by_start.get(mention.start) in (mention.end, mention.end + 1)]


def _opens(text: str, mention: Mention[Value]) -> bool:
    return not bare(text[: mention.start]) and is_set_off(text, mention)


def _with_alternatives(text: str, mentions: list[Mention[Value]], chosen: list[Mention[Value]]) -> list[Value]:
    """The chosen values, and those offered along with them, as in "4 or 5" and "yes, though it could be no"."""
    runs: list[list[Mention[Value]]] = []  # each of mentions that are alternatives to one another
    for mention in mentions:
        if runs and _is_alternative(text, runs[-1][-1], mention):
            runs[-1].append(mention)
        else:
            runs.append([mention])
    wanted = set(chosen)
    offered = (mention for run in runs if not wanted.isdisjoint(run) for mention in run)
    return list(dict.fromkeys(mention.value for mention in offered))


def _is_alternative(text: str, one: Mention[Value], other: Mention[Value]) -> bool:
    gap = text[one.end : other.start]
    if len(gap) > NEAR:
        return False
    ends_there = _BREAK_AFTER.match(text, other.end) or text.startswith(" or ", other.end)
    return bool(_OR.fullmatch(gap) or _AND.fullmatch(gap) or (_NEXT_IN_LIST.fullmatch(gap) and ends_there))
