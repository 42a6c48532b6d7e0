"""Reading an adviser's reply: take what is unambiguous, and never guess."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from mapro_core.models.calls import Reply
from mapro_core.search import edits
from mapro_core.search.lab import Proposal, Ruling
from mapro_core.search.records import Edit, Scores

Fields = dict[str, Any]

THINKING = re.compile(r"<think>.*?(?:</think>|\Z)|\A(?:(?!<think>).)*?</think>", re.DOTALL)
BLANK = re.compile(r"<[^<>]*>|\.*")
OPENING = re.compile(r'\{\s*"')


def fields_of(reply: Reply) -> Fields:
    """The reply's JSON object, bare, fenced or amid prose, with lower-case keys. Objects that disagree give none."""
    if reply.stop == "refused":
        return {}
    text = THINKING.sub("", reply.text)
    decoder = json.JSONDecoder(object_pairs_hook=_lower_keys, strict=False)
    found: Fields = {}
    position = 0
    while opening := OPENING.search(text, position):
        try:
            fields, position = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            return found
        if any(found.setdefault(key, value) != value for key, value in fields.items()):
            return {}
    return found


def words(fields: Mapping[str, Any], key: str) -> str:
    """A text field; empty if it is missing, or only echoes the blank in the form."""
    value = fields.get(key)
    text = value.encode("utf-8", "replace").decode("utf-8").strip() if isinstance(value, str) else ""
    return "" if BLANK.fullmatch(text) else text


def yes_or_no(fields: Mapping[str, Any], key: str) -> bool | None:
    return {"true": True, "yes": True, "false": False, "no": False}.get(str(fields.get(key)).lower())


def entry(fields: Mapping[str, Any], key: str) -> Fields:
    """The record under a candidate's or message's name. A bare number there is its score."""
    value = fields.get(key.lower())
    return value if isinstance(value, dict) else {"score": value}


def pool_ruling(reply: Reply, names: Sequence[str]) -> tuple[Ruling]:
    fields = fields_of(reply)
    entries = [entry(fields, name) for name in names]
    (scores,) = _on_scale([[found.get("score") for found in entries]])
    return (Ruling(scores, tuple(words(found, "reason") for found in entries)),)


def handoff_rulings(reply: Reply, messages: Sequence[str], names: Sequence[str]) -> tuple[Ruling, ...]:
    fields = fields_of(reply)
    entries = [entry(fields, message) for message in messages]
    table = _on_scale([[found.get(name.lower()) for name in names] for found in entries])
    return tuple(Ruling(scores, (words(found, "reason"),)) for scores, found in zip(table, entries, strict=True))


def proposal(reply: Reply, sentences: Sequence[str]) -> Proposal:
    """The edit that the mutator's reply asks of a prompt with these sentences."""
    fields = fields_of(reply)
    if reply.stop == "refused":
        return Proposal(None, fault="the mutator refused")
    if not fields:
        cut = reply.stop == "cut off" or reply.text.count("<think>") > reply.text.count("</think>")
        return Proposal(None, fault="the reply was cut off" if cut else "the reply was not an edit")
    why, action, new = words(fields, "why"), words(fields, "action").lower(), words(fields, "instruction")
    if action in ("add", "replace") and not new:
        return Proposal(None, why, "the edit has no text")
    old = {str(number): text for number, text in enumerate(sentences, 1)}.get(str(fields.get("sentence")), "")
    for kept in (text for text in edits.sentences(new) if text in sentences and (action, text) != ("replace", old)):
        new = edits.apply(new, Edit("delete", kept))  # Some models hand back the whole prompt around their edit.
    if action in ("add", "replace") and new in ("", old):
        return Proposal(None, why, "it repeats a sentence of the prompt")
    if action == "add":
        return Proposal(Edit("add", new=new), why)
    if not old:
        return Proposal(None, why, "the edit names no sentence of the prompt")
    edit = {
        "replace": Edit("replace", old, new),
        "delete": Edit("delete", old),
        "move to start": Edit("reorder", old, sentences[0]),
        "move to end": Edit("reorder", old),
    }.get(action)
    return Proposal(edit, why, None if edit else "the reply was not an edit")


def _lower_keys(pairs: Sequence[tuple[str, Any]]) -> Fields:
    """A key given twice with different values says nothing."""
    fields: Fields = {}
    for key, value in pairs:
        name = key.strip().lower()
        fields[name] = value if fields.get(name, value) == value else None
    return fields


def _on_scale(table: Sequence[Sequence[object]]) -> list[Scores]:
    """One number outside [0, 1] voids the table: beside a 9, a 1 may be the best score or the worst."""
    numbers = [tuple(_number(value) for value in row) for row in table]
    if all(0 <= number <= 1 for row in numbers for number in row if number is not None):
        return numbers
    return [(None,) * len(row) for row in numbers]


def _number(value: object) -> float | None:
    try:
        number = float(str(value))
    except ValueError:
        return None
    return None if math.isnan(number) else number
