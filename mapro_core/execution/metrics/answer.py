"""Find the answer that a reply commits to. Every metric that compares starts here."""

import json
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from mapro_core.data.table import as_text
from mapro_core.models.thinking import split_thinking

Value = TypeVar("Value", bound=Hashable)

MOST_JSON_TRIES = 20  # Each failed try costs time in proportion to the reply.
SHORT_WORDS = 3  # An answer with its unit, or a word that is no answer, such as "cannot be determined".
LONGEST_SET_OFF = 80  # characters

ANSWER_FIELDS = (
    *("final_answer", "answer", "label", "category", "class", "classification"),
    *("prediction", "verdict", "decision", "result", "output"),
)
_ASIDE_FIELD = re.compile(r"reason|explan|rationale|thought|think|justif|confiden|step|analysis|note")

_ANSWER_WORDS = "answer|verdict|antwort|respuesta|réponse|resposta|risposta|ответ|उत्तर|الجواب|الإجابة"
_MARK = re.compile(
    rf"""(?P<final>\bfinal[ _])?\b(?:{_ANSWER_WORDS})[*_"']{{0,3}}
        (?:[ ]?[:=] | (?:[ ]to[ ][^\n.:]{{1,80}}?)?[ ](?:is|ist|lautet|es|est|é|è|would[ ]be|should[ ]be)\b:?)
    | (?:答案|答え|回答|정답)[*_]{{0,3}}(?:[是为為は은]:?|[ ]?[:\uff1a])
    | ^[#* ]{{1,8}}(?:final[ ])?answer[* ]{{0,4}}$
    | ^\#\#\#\#[ ](?=[-$\d][^\s]*[ ]*\Z)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_REASON_HEADING = re.compile(r"(?<=\n)[\w* ]{0,12}\b(?:reason(?:ing)?|explanation|rationale)\**:", re.IGNORECASE)
_TAGGED = re.compile(r"<(?:final_)?answer>([^<]*(?:<(?!/?(?:final_)?answer>)[^<]*)*)</", re.IGNORECASE)
_BOX = re.compile(r"\\(?:boxed|fbox)\s?\{")
_BETWEEN_BOXES = re.compile(r"(?:[\s$,;]|\\[()\[\]]|\band\b|\bor\b|\b\w(?:_\w)? ?=)*")
_BOLD = re.compile(r"\*\*([^*\n]{1,80})\*\*(?!:)")
_CONCLUDING = r"(?:so|therefore|thus|hence|overall|in conclusion|in summary|on balance)\b(?! (?:that|much|many|far)\b)"
_CONCLUSION = re.compile(rf"[* ]*{_CONCLUDING}", re.IGNORECASE)
_TURN = re.compile(rf"\b(?:{_CONCLUDING}|or rather\b)", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?])[*_\"')\]]*\s+|(?<=[。\uff01\uff1f।])|\n")
_PAUSE = re.compile(r"[.!?;:,](?=\s|\*|$)(?! or )|[\n。\uff01\uff1f\uff1a\uff0c\uff1b()]|\s[-\u2013]\s|\u2014")
_REASON = re.compile(r",? (?:because|since|as|which|not|but)\b| [-\u2013\u2014(]", re.IGNORECASE)
_WRAPPING = " \t\r\n*_`\"'\u201c\u201d\u2018\u2019\u201e«»「」『』"

_NEGATION_BEFORE = re.compile(
    r"""(?:(?:\b(?:not|cannot|never|neither|nor|rather[ ]than|instead[ ]of|nothing|without|hardly
              |nicht|kein\w*|pas|não|не|ni)
              |n['\u2019]t)(?![ ](?:only|just)\b)(?:[ *_"']+(?!but\b|so\b|because\b|and\b|sondern\b|mais\b)\w+){0,6}
          | \bno(?:[ ](?:es|est|è|any|clear|strong|real))? | \bnon)[ *_"'$-]+\Z
      | (?:不是|不算|并非|並非|不|非)\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_NEGATION_AFTER = re.compile(
    r"的?(?:では|じゃ)(?:な|あり)|적?[이가]? ?아[니닙닌]| नहीं| değil|[*\"')]* (?:is|are) (?:not|wrong|incorrect)\b"
)


@dataclass(frozen=True)
class Answer:
    """`text` is what the reply `is_marked` as its answer, or else all of it. `after` is what follows a marked line."""

    text: str
    is_marked: bool = False
    after: str = ""


def committed(reply: str) -> Answer:
    """A JSON field, else the last box or tag, else the last answer marked in words, else all but a closing reason."""
    text = without_thinking(reply)
    if (field := _answer_field(text)) is not None:
        return Answer(as_text(field), is_marked=True)
    if boxed := _boxed(text) or next(reversed(_TAGGED.findall(text)), "").strip():
        return Answer(boxed, is_marked=True)
    marks = list(_MARK.finditer(text))
    reason = _REASON_HEADING.search(text)
    lead = text[: reason.start()].strip() if reason else text
    firmest = [mark for mark in marks if mark["final"]] or [mark for mark in marks if mark.end() <= len(lead)] or marks
    if mark := next(reversed(firmest), None):
        rest = text[mark.end() :].lstrip(" *_")
        first_line = rest.partition("\n")[0]
        is_lead_in = not bare(first_line) or bare(first_line).endswith(":")
        line, _, after = rest[len(first_line) :].strip().partition("\n\n") if is_lead_in else rest.partition("\n")
        if bare(line):
            return Answer(line.strip(), is_marked=True, after=after)
    return Answer(lead)


def values_of(
    reply: str, alone: Callable[[str], Value | None], within: Callable[[str, bool], list[Value]]
) -> list[Value]:
    """The labels or numbers that a reply commits to. More than one is a hedge.

    `alone` reads a text that is a value and nothing else. `within` reads the values in prose, and is told whether that
    prose is marked as the answer.
    """
    if (value := alone(bare(without_thinking(reply)))) is not None:
        return [value]
    answer = committed(reply)
    if not answer.is_marked:
        return _in_prose(answer.text, alone, within) or _in_prose(without_thinking(reply), alone, within)
    if (value := alone(bare(answer.text))) is not None:
        return [value]
    opening, *more = sentences(answer.text)
    is_working = more and _CONCLUSION.match(more[-1])
    if not is_working:
        found = _set_off(opening, alone) or within(opening, True)
        if found or len(opening.split()) <= SHORT_WORDS:
            return found
    return _in_prose(f"{answer.text}\n{answer.after}", alone, within) or _set_off(without_thinking(reply), alone)


def _in_prose(
    text: str, alone: Callable[[str], Value | None], within: Callable[[str, bool], list[Value]]
) -> list[Value]:
    """What a last sentence such as "So ..." concludes, else what is set off, else all that is stated."""
    last = sentences(text)[-1]
    concluded = within(last, False) if _CONCLUSION.match(last) else []
    if len(concluded) == 1:
        return concluded
    if set_off := _set_off(text, alone):
        return set_off
    turn = next(reversed(list(_TURN.finditer(last))), None)
    concluded = within(last[turn.end() :], False) if turn else []
    return concluded if len(concluded) == 1 else within(text, False)


def _set_off(text: str, alone: Callable[[str], Value | None]) -> list[Value]:
    """The value that is in bold, or that stands between punctuation, if there is just one."""
    opening, _, rest = text.partition("\n\n")
    is_followed_by_prose = "\n" in rest.split("\n\n")[0] or len(first_sentence(rest).split()) > SHORT_WORDS
    for pieces in (_BOLD.findall(text), _PAUSE.split(text), _PAUSE.split(opening) if is_followed_by_prose else []):
        values = {alone(bare(piece)) for piece in set(pieces) if len(piece) <= LONGEST_SET_OFF and bare(piece)}
        found = [value for value in values if value is not None]
        if len(found) == 1:
            return found
    return []


def phrasings(reply: str) -> list[str]:
    """Where an answer in free words ends is not certain, so these are its readings, the likeliest first."""
    answer = committed(reply)
    if answer.is_marked:
        readings = [first_clause(answer.text), first_sentence(answer.text), answer.text]
    else:
        bold = [span for span in _BOLD.finditer(answer.text) if not span[1].rstrip().endswith(":")]
        is_answer = len(bold) == 1 and not is_negated(answer.text, *bold[0].span())
        readings = [bold[0][1], answer.text] if is_answer else [answer.text]
    return [*readings, without_thinking(reply)]


def without_thinking(reply: str) -> str:
    return split_thinking(reply)[1].strip()


def bare(text: str) -> str:
    """Without the Markdown, quotes and final full stop around it."""
    fenced = re.fullmatch(r"```\w*\n(.*)```", text.strip(), re.DOTALL)
    inner = re.sub(r"\A(?:#+|>) ", "", (fenced[1] if fenced else text).strip(_WRAPPING)).strip(_WRAPPING)
    inner = re.sub(r"\A\\text(?:bf)?\{([^{}]*)\}\Z", r"\1", inner)
    return re.sub(r"(?<!\.)[.!。\uff01।]\Z", "", inner).strip(_WRAPPING)


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if bare(sentence)] or [""]


def first_sentence(text: str) -> str:
    return sentences(text)[0]


def first_clause(text: str) -> str:
    """The first sentence, up to any reason that it goes on to give."""
    return _REASON.split(first_sentence(text), maxsplit=1)[0]


def is_negated(text: str, start: int, end: int) -> bool:
    return bool(_NEGATION_BEFORE.search(text, max(0, start - 60), start) or _NEGATION_AFTER.match(text, end))


def json_in(reply: str) -> Any:
    """The JSON that a reply is or fences, or else the last object amid its prose. None if there is none."""
    text = without_thinking(reply)
    decoder = json.JSONDecoder(strict=False)
    fenced = re.findall(r"```(?:json)?(.*?)```", text, re.DOTALL | re.IGNORECASE)
    for whole in (text, *islice(reversed(fenced), MOST_JSON_TRIES)):
        try:
            return decoder.decode(whole)
        except (ValueError, RecursionError):
            continue
    found, place = None, 0
    for opening in islice(re.finditer(r'\{\s*"', text), MOST_JSON_TRIES):
        if opening.start() >= place:
            try:
                found, place = decoder.raw_decode(text, opening.start())
            except (ValueError, RecursionError):
                break  # What follows may be only a part of this object.
    return found


def _answer_field(text: str) -> Any:
    """The field that is named as the answer, or else the only one that is not a reason or the like."""
    value = json_in(text) if "{" in text else None
    found = None
    while isinstance(value, dict):
        fields = {re.sub(r"[ -]|(?<=[a-z])(?=[A-Z])", "_", name).lower(): held for name, held in value.items()}
        others = [name for name in fields if not _ASIDE_FIELD.search(name)]
        name = next((name for name in ANSWER_FIELDS if name in fields), others[0] if len(others) == 1 else None)
        if name is None or (name not in ANSWER_FIELDS and not text.startswith(("{", "```"))):
            break
        found = value = "null" if fields[name] is None else fields[name]
    return found


def _boxed(text: str) -> str:
    """The last box, and those that are listed with it."""
    boxes: list[str] = []
    until = len(text)
    for opening in reversed(list(_BOX.finditer(text))):
        end = _closing_brace(text, opening.end(), until)
        if end is None or (boxes and not _BETWEEN_BOXES.fullmatch(text, end + 1, until)):
            break
        boxes.append(text[opening.end() : end].strip())
        until = opening.start()
    return ", ".join(dict.fromkeys(filter(None, reversed(boxes))))


def _closing_brace(text: str, start: int, until: int) -> int | None:
    depth = 1
    for brace in re.compile(r"\\.|[{}]").finditer(text, start, until):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return brace.start()
    return None
