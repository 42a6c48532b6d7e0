"""Ask an adviser for a reply in a given form, and once more, with the reason, if that reply is of no use."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from mapro_core.execution.metrics.answer import json_objects
from mapro_core.models.budget import BudgetError
from mapro_core.models.calls import Client, Message, Reply, Request, Role, UnansweredError
from mapro_core.search.advisers.sheet import Section, instruction, write_sheet

Fields = dict[str, Any]

NO_ANSWER = "its model did not answer"
CUT_OFF = "the reply was cut off"


def _strict(schema: dict[str, Any]) -> None:
    """Providers want every field required and no other allowed. Reading is more lenient than that."""
    for field in schema["properties"].values():
        field.pop("default", None)
        field.pop("title", None)
    schema.pop("description", None)
    schema.update(required=list(schema["properties"]), additionalProperties=False)


class Form(BaseModel):
    """The base of each adviser's form of reply."""

    model_config = ConfigDict(json_schema_extra=_strict, coerce_numbers_to_str=True, defer_build=True)


Filled = TypeVar("Filled", bound=Form)


@dataclass(frozen=True)
class Answer(Generic[Filled]):
    """The filled form, or else `trouble`: why there is none."""

    form: Filled | None
    trouble: str | None = None
    reply: Reply | None = None


def request_for(
    role: Role, name: str, sheet: Iterable[Section], form: type[Form], max_tokens: int, draw: int = 0
) -> Request:
    """Some servers ignore the schema, so each instruction spells out its form as well."""
    return Request(role, instruction(name), write_sheet(sheet), max_tokens, schema=form.model_json_schema(), draw=draw)


def ask(client: Client, request: Request, form: type[Filled]) -> Answer[Filled]:
    try:
        reply = client.ask(request)
    except UnansweredError as error:
        return Answer(None, f"{NO_ANSWER}: {error}")
    if reply.stop == "refused":
        return Answer(None, "it refused", reply)
    try:
        return Answer(form.model_validate(fields_of(reply)), None, reply)
    except ValidationError as error:
        if reply.stop == "cut off":
            return Answer(None, CUT_OFF, reply)
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        return Answer(None, f"the reply was not JSON in the form asked for ({place}: {first['msg']})", reply)


def ask_again(
    client: Client, request: Request, form: type[Filled], first: Answer[Filled], complaint: str
) -> Answer[Filled]:
    """The one retry. A reply that ran out of room gets more, and any other is answered with the complaint."""
    if first.reply is None or first.reply.stop == "refused":
        return first
    if first.reply.stop == "cut off":
        again = replace(request, max_tokens=2 * request.max_tokens)
    else:
        said = Message("assistant", first.reply.text.strip() or "(nothing)")
        again = replace(request, earlier=(*request.messages, said), user=complaint)
    try:
        return ask(client, again, form)
    except BudgetError:  # The plan allowed for one call, and the final checks still need their money.
        return first


def ask_twice(client: Client, request: Request, form: type[Filled]) -> Answer[Filled]:
    first = ask(client, request, form)
    return first if first.form else ask_again(client, request, form, first, unreadable(first))


def unreadable(answer: Answer[Filled]) -> str:
    return f"That could not be used: {answer.trouble}. Reply again, with the JSON object alone."


def fields_of(reply: Reply) -> Fields:
    """The reply's JSON object, bare, fenced or amid prose, with lower-case keys. Objects that disagree give none."""
    if reply.stop == "refused":
        return {}
    found: Fields = {}
    for fields in json_objects(reply.text, json.JSONDecoder(object_pairs_hook=_lower_keys, strict=False)):
        if any(found.setdefault(key, value) != value for key, value in fields.items()):
            return {}
    # JSON can spell half a surrogate pair, which could be neither stored nor sent.
    return dict(json.loads(json.dumps(found, ensure_ascii=False).encode(errors="replace")))


def _lower_keys(pairs: Sequence[tuple[str, Any]]) -> Fields:
    """A key given twice with different values says nothing, and neither does a null."""
    fields: Fields = {}
    for key, value in pairs:
        name = key.strip().lower()
        fields[name] = value if fields.get(name, value) == value else None
    return {name: value for name, value in fields.items() if value is not None}
