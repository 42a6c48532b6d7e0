"""Find the answer that a reply commits to. Every metric that compares starts here."""

import json
import re
from dataclasses import dataclass
from itertools import islice
from typing import Any

from mapro_core.data.table import as_text
from mapro_core.execution.metrics.prose import HEDGE, bare, first_sentence, is_negated
from mapro_core.models.thinking import split_thinking

MOST_JSON_TRIES = 20  # Each failed try costs time in proportion to the reply.

ANSWER_FIELDS = (
    *("final_answer", "answer", "label", "category", "class", "classification"),
    *("prediction", "verdict", "decision", "result", "output"),
)
_ASIDE_FIELD = re.compile(r"reason|explan|rationale|thought|think|justif|confiden|step|analysis|note")

_ANSWER_WORDS = "answer|verdict|antwort|respuesta|réponse|resposta|risposta|ответ|उत्तर|الجواب|الإجابة"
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
_BOX = re.compile(r"\\(?:boxed|fbox)\s?\{")
_BETWEEN_BOXES = re.compile(r"(?:[\s$,;]|\\[()\[\]]|\band\b|\bor\b|\b\w(?:_\w)? ?=)*")
BOLD = re.compile(r"\*\*([^*\n]{1,80})(?<!:)\*\*(?!:)")
_REASON = re.compile(r",? (?:because|since|as|which|not|but)\b| [-\u2013\u2014(]", re.IGNORECASE)


@dataclass(frozen=True)
class Answer:
    """`text` is what the reply `is_marked` as its answer, or else all of it.

    `after` is what follows a marked line. `is_in_passing` says that the mark is only the words "the answer is".
    """

    text: str
    is_marked: bool = False
    after: str = ""
    is_in_passing: bool = False


def committed(reply: str) -> Answer:
    """A JSON field, else the last box or tag, else the last answer marked in words, else all but a closing reason."""
    text = without_thinking(reply)
    if (field := _answer_field(text)) is not None:
        return Answer(as_text(field), is_marked=True)
    tagged = [content.strip() for _, content in _TAGGED.findall(text)]
    if boxed := _boxed(text) or next(reversed(tagged), ""):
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
            return Answer(line.strip(), True, after, is_in_passing=not mark["final"] and mark[0][-1].isalpha())
    return Answer(lead)


def phrasings(reply: str) -> list[str]:
    """Where an answer in free words ends is not certain, so these are its readings, the likeliest first."""
    answer = committed(reply)
    if answer.is_marked:
        readings = [first_clause(answer.text), first_sentence(answer.text), answer.text]
    else:
        bold = list(BOLD.finditer(answer.text))
        is_answer = len(bold) == 1 and not is_negated(answer.text, *bold[0].span()) and not _hedges(answer.text)
        readings = [bold[0][1], answer.text] if is_answer else [answer.text]
    return [*readings, without_thinking(reply)]


def without_thinking(reply: str) -> str:
    return split_thinking(reply)[1].strip()


def first_clause(text: str) -> str:
    """The first sentence, up to any reason that it goes on to give. A doubt that it goes on to give stays."""
    sentence = first_sentence(text)
    clause = _REASON.split(sentence, maxsplit=1)[0]
    return sentence if _hedges(sentence[len(clause) :][:20]) else clause


def _hedges(text: str) -> bool:
    return bool(re.search(HEDGE, text))


def other_fields(reply: str) -> list[Any]:
    """The values of a JSON reply that names no field as its answer for certain, less its reasons."""
    value = json_in(reply) if "{" in reply else None
    if not isinstance(value, dict) or {"answer", "final_answer", "label"} & {name.lower() for name in value}:
        return []
    return [held for name, held in value.items() if not _ASIDE_FIELD.search(name.lower())]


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
