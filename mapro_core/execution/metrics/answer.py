"""Find the answer that a reply commits to. Every metric that compares starts here."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from mapro_core.data.table import as_text
from mapro_core.execution.metrics.prose import HEDGE, bare, first_sentence, is_negated
from mapro_core.models.thinking import split_thinking

MOST_JSON_TRIES = 20  # Each failed try costs time in proportion to the reply.
HEDGE_REACH = 20  # characters: a "maybe" this soon after an answer is about that answer

CERTAIN_FIELDS = ("final_answer", "answer", "label")
LIKELY_FIELDS = ("category", "class", "classification", "prediction", "verdict", "decision", "result", "output")
ANSWER_FIELDS = CERTAIN_FIELDS + LIKELY_FIELDS
_REASON_FIELD = re.compile(r"reason|explan|rationale|thought|think|justif|confiden|step|analysis|note")
_WORD_BREAK = re.compile(r"[ -]|(?<=[a-z])(?=[A-Z])")  # in a field's name, as in "final answer" and "finalAnswer"

_ANSWER_WORDS = "answer|verdict|antwort|respuesta|réponse|resposta|risposta|ответ|उत्तर|الجواب|الإجابة"
# What announces an answer: "Answer:" or "the answer is", the same in East Asian scripts, a heading, or GSM8K's "####".
_MARK = re.compile(
    rf"""(?P<final>\bfinal[ _])?(?<!wrong[ ])(?<!incorrect[ ])(?<!your[ ])\b(?:{_ANSWER_WORDS})[*_"']{{0,3}}
        (?:[ ]?[:=] | (?:[ ]to[ ][^\n.:]{{1,80}}?)?[ ](?:is|ist|lautet|es|est|é|è|would[ ]be|should[ ]be)\b:?)
    | (?:答案|答え|回答|정답)[*_]{{0,3}}(?:[是为為は은]:?|[ ]?[:\uff1a])
    | ^[#* ]{{1,8}}(?:final[ ])?answer[* ]{{0,4}}$
    | ^\#\#\#\#[ ](?=[-$\d][^\s]*[ ]*\Z)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_REASON_HEADING = re.compile(
    r"(?<=\n)[\w* ]{0,12}\b(?:reason(?:ing)?|explanation|rationale|confidence)\**:", re.IGNORECASE
)
_TAGGED = re.compile(rf"<({'|'.join(ANSWER_FIELDS)})>([^<]*(?:<(?!/?\1>)[^<]*){{0,20}})</\1>", re.IGNORECASE)
_FENCED_JSON = re.compile(r"```(?:json)?(.*?)```", re.DOTALL | re.IGNORECASE)
_OBJECT_OPENING = re.compile(r'\{\s*"')
_BOX = re.compile(r"\\(?:boxed|fbox)\s?\{")
_BRACE_OR_ESCAPE = re.compile(r"\\.|[{}]")
_BETWEEN_BOXES = re.compile(r"(?:[\s$,;]|\\[()\[\]]|\band\b|\bor\b|\b\w(?:_\w)? ?=)*")
BOLD = re.compile(r"\*\*([^*\n]{1,80})(?<!:)\*\*(?!:)")
_START_OF_REASON = re.compile(r",? (?:because|since|as|which|not|but)\b| [-\u2013\u2014(]", re.IGNORECASE)


@dataclass(frozen=True)
class Answer:
    """`text` is what the reply `is_marked` as its answer, or else all of it.

    `after` is what follows a marked line. `is_in_passing` says that the mark is only the words "the answer is".
    `field_values` are those of a JSON reply in which no field is the answer for certain, without its reasons.
    """

    text: str
    is_marked: bool = False
    after: str = ""
    is_in_passing: bool = False
    field_values: tuple[Any, ...] = ()


def committed(reply: str) -> Answer:
    """A JSON field, else the last box or tag, else the last answer marked in words, else all but a closing reason."""
    text = without_thinking(reply)
    parsed = json_in(text) if "{" in text else None
    field = _answer_field(parsed, is_whole_reply=text.startswith(("{", "```")))
    if field is not None:
        answer = Answer(as_text(field), is_marked=True)
    elif enclosed := _boxed(text) or _tagged(text):
        answer = Answer(enclosed, is_marked=True)
    else:
        answer = _marked_in_words(text)
    return replace(answer, field_values=_field_values(parsed))


def phrasings(answer: Answer) -> list[str]:
    """Where an answer in free words ends is not certain, so these are its readings, the likeliest first."""
    text = answer.text
    if answer.is_marked:
        sentence = first_sentence(text)
        return [_first_clause(sentence), sentence, text]
    bold = list(BOLD.finditer(text))
    if len(bold) == 1 and not is_negated(text, *bold[0].span()) and not re.search(HEDGE, text):
        return [bold[0][1], text]
    return [text]


def without_thinking(reply: str) -> str:
    return split_thinking(reply)[1].strip()


def json_in(reply: str) -> Any:
    """The JSON that a reply is or fences, or else the last object amid its prose. None if there is none."""
    text = without_thinking(reply)
    decoder = json.JSONDecoder(strict=False)
    fenced = _FENCED_JSON.findall(text)
    for whole in (text, *islice(reversed(fenced), MOST_JSON_TRIES)):
        try:
            return decoder.decode(whole)
        except (ValueError, RecursionError):
            continue
    objects = list(json_objects(text, decoder))
    return objects[-1] if objects else None


def json_objects(text: str, decoder: json.JSONDecoder) -> Iterator[dict[str, Any]]:
    """The outermost objects amid prose, up to the first that does not parse: what follows may be a part of that one."""
    place = 0
    while opening := _OBJECT_OPENING.search(text, place):
        try:
            found, place = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            return
        yield found


def _first_clause(sentence: str) -> str:
    """The sentence up to any reason that it goes on to give. A doubt that it goes on to give stays."""
    clause = _START_OF_REASON.split(sentence, maxsplit=1)[0]
    rest = sentence.removeprefix(clause)
    return sentence if re.search(HEDGE, rest[:HEDGE_REACH]) else clause


def _answer_field(parsed: Any, is_whole_reply: bool) -> Any:
    """The field that is named as the answer. In a reply that is all JSON, the only one that is no reason will do."""
    found = None
    while isinstance(parsed, dict):
        fields = {_WORD_BREAK.sub("_", name).lower(): value for name, value in parsed.items()}
        named = [name for name in ANSWER_FIELDS if name in fields]
        others = [name for name in fields if not _REASON_FIELD.search(name)]
        if named:
            parsed = fields[named[0]]
        elif is_whole_reply and len(others) == 1:
            parsed = fields[others[0]]
        else:
            break
        found = "null" if parsed is None else parsed
    return found


def _field_values(parsed: Any) -> tuple[Any, ...]:
    if not isinstance(parsed, dict) or any(name.lower() in CERTAIN_FIELDS for name in parsed):
        return ()
    return tuple(value for name, value in parsed.items() if not _REASON_FIELD.search(name.lower()))


def _marked_in_words(text: str) -> Answer:
    """The last mark counts. A "final answer" comes before any other, and a mark inside a closing reason after."""
    reason = _REASON_HEADING.search(text)
    before_reason = text[: reason.start()].strip() if reason else text
    marks = list(_MARK.finditer(text))
    if not marks:
        return Answer(before_reason)
    final = [mark for mark in marks if mark["final"]]
    outside_reason = [mark for mark in marks if mark.end() <= len(before_reason)]
    mark = (final or outside_reason or marks)[-1]
    line, _, after = text[mark.end() :].lstrip(" *_").partition("\n")
    if not bare(line) or bare(line).endswith(":"):  # The answer is the paragraph below.
        line, _, after = after.strip().partition("\n\n")
    if not bare(line):
        return Answer(before_reason)
    ends_in_a_verb = mark[0][-1].isalpha()
    return Answer(line.strip(), is_marked=True, after=after, is_in_passing=ends_in_a_verb and not mark["final"])


def _tagged(text: str) -> str:
    """What the last tag such as <answer> holds."""
    contents = [content for _, content in _TAGGED.findall(text)]
    return contents[-1].strip() if contents else ""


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
    for brace in _BRACE_OR_ESCAPE.finditer(text, start, until):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return brace.start()
    return None
