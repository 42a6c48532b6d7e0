"""What every tracing tool records, in one form."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

MOST_LEVELS = 100  # of parents that are followed, since a damaged file may have a circle of them

Fields = dict[str, Any]


@dataclass(slots=True)
class Span:
    """`start` and `end` sort as times do. `request` and `response` are as the tool wrote them.

    `agent` is the name that the tool gives to the agent at work, if it has such a field.
    """

    trace: str
    id: str
    parent: str = ""
    name: str = ""
    start: str = ""
    end: str = ""
    is_call: bool = False
    failed: bool = False
    request: Any = None
    response: Any = None
    tools: Any = None
    agent: str = ""
    conversation: str = ""


@dataclass(frozen=True, slots=True)
class Feedback:
    """One score of a span, or with no `span` of the whole trace. A comment alone has no `name`."""

    trace: str
    span: str
    name: str = ""
    value: Any = None
    comment: str = ""
    correction: Any = None


@dataclass
class Export:
    spans: list[Span] = field(default_factory=list)
    feedback: list[Feedback] = field(default_factory=list)


def parsed(value: Any) -> Any:
    """Tools keep a list or an object as JSON text wherever their format has no room for one."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value, strict=False)
    return value


def fields_of(value: Any) -> Fields:
    found = parsed(value)
    return found if isinstance(found, dict) else {}


def objects_in(value: Any) -> list[Fields]:
    found = parsed(value)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def text_at(fields: Fields, *names: str) -> str:
    """The first of these fields that is filled."""
    for name in names:
        if value := fields.get(name):
            return str(value)
    return ""


def keyword_at(fields: Fields, *names: str) -> str:
    """An application may set such a field itself, in any letter case."""
    return text_at(fields, *names).strip().lower()
