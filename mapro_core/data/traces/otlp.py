"""Read OpenTelemetry's spans and logs in OTLP JSON, by the GenAI conventions of each age and by OpenInference's."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from mapro_core.data.traces.spans import Export, Feedback, Fields, Span, fields_of, keyword_at, parsed, text_at

KEYS = ("resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs")

TIME_DIGITS = 20  # Nanoseconds of one length sort as text does.

_ERROR_CODES = (2, "STATUS_CODE_ERROR")
_OPERATIONS = ("chat", "text_completion", "generate_content", "completion")
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_NUMBERED = re.compile(
    r"(?:gen_ai|llm)\.(?P<side>prompt|completion|input_messages|output_messages)\.(?P<number>\d{1,6})\.(?:message\.)?"
    r"(?P<field>role|content|tool_calls|contents\.\d+\.message_content\.(?:text|image))"
)

Ids = tuple[str, str]
"""Of a trace, and of a span in it."""


class _Event(NamedTuple):
    name: str
    attributes: Fields
    body: Any

    @property
    def is_evaluation(self) -> bool:
        return self.name == "gen_ai.evaluation.result"


def read_otlp(documents: Iterable[Fields]) -> Export:
    """Logs may come before or after their spans, or without them."""
    spans: dict[Ids, Fields] = {}
    logs: dict[Ids, list[_Event]] = defaultdict(list)
    for document in documents:
        for span in _items(document, "Spans", "spans"):
            spans[_ids(span)] = span
        for record in _items(document, "Logs", "logRecords", "log_records"):
            event = _event(record)
            if event.name.startswith("gen_ai."):
                logs[_ids(record)].append(event)
    for ids, events in logs.items():
        if all(ids) and not all(event.is_evaluation for event in events):
            spans.setdefault(ids, {})  # A call of which only the logs were exported.

    export = Export()
    by_response: dict[str, Ids] = {}
    evaluations = [(ids, event) for ids, events in logs.items() for event in events if event.is_evaluation]
    for ids, span in spans.items():
        attributes = _attributes(span.get("attributes"))
        events = [_event(event) for event in span.get("events") or ()]
        export.spans.append(_span(ids, span, attributes, [*events, *logs.get(ids, ())]))
        evaluations += [(ids, event) for event in events if event.is_evaluation]
        if response := text_at(attributes, "gen_ai.response.id"):
            by_response[response] = ids
    for ids, event in evaluations:
        judged = by_response.get(text_at(event.attributes, "gen_ai.response.id"), ids)
        export.feedback += _feedback(judged, event.attributes)
    return export


def _feedback(ids: Ids, evaluation: Fields) -> list[Feedback]:
    name, comment = text_at(evaluation, "gen_ai.evaluation.name"), text_at(evaluation, "gen_ai.evaluation.explanation")
    values = (evaluation.get("gen_ai.evaluation.score.label"), evaluation.get("gen_ai.evaluation.score.value"))
    return [Feedback(*ids, name, value, comment) for value in values]


def _items(document: Fields, signal: str, *names: str) -> Iterator[Fields]:
    """Protobuf's own printer writes resource_spans, and Tempo writes batches."""
    snake = signal.lower()
    for resource in _list(document, f"resource{signal}", f"resource_{snake}", "batches"):
        for scope in _list(resource, f"scope{signal}", f"scope_{snake}", f"instrumentationLibrary{signal}"):
            yield from _list(scope, *names)


def _list(fields: Fields, *names: str) -> list[Fields]:
    return next((fields[name] for name in names if fields.get(name)), [])


def _ids(item: Fields) -> Ids:
    return text_at(item, "traceId", "trace_id"), text_at(item, "spanId", "span_id")


def _attributes(pairs: list[Fields] | None) -> Fields:
    return {pair["key"]: _value(pair.get("value")) for pair in pairs or ()}


def _value(typed: Fields | None) -> Any:
    """A value is an object with one field, whose name is its type."""
    if not typed:
        return None
    kind, value = next(iter(typed.items()))
    if kind in ("arrayValue", "array_value"):
        return [_value(item) for item in value.get("values") or ()]
    if kind in ("kvlistValue", "kvlist_value"):
        return _attributes(value.get("values"))
    return value


def _event(item: Fields) -> _Event:
    attributes = _attributes(item.get("attributes"))
    name = text_at(item, "eventName", "event_name") or text_at(attributes, "event.name") or text_at(item, "name")
    return _Event(name, attributes, _value(item.get("body")))


def _span(ids: Ids, span: Fields, attributes: Fields, events: list[_Event]) -> Span:
    for name, more, _ in events:
        if name.startswith(("gen_ai.client.inference", "gen_ai.content.")):
            attributes = more | attributes
    request, response = _messages(attributes, events)
    operation = keyword_at(attributes, "gen_ai.operation.name", "llm.request.type")
    kind = keyword_at(attributes, "openinference.span.kind")
    if operation or kind:
        is_call = operation in _OPERATIONS or kind == "llm"
    else:
        is_call = bool(request or "gen_ai.request.model" in attributes)
    tools = [parsed(value) for key, value in attributes.items() if kind and key.endswith(".tool.json_schema")]
    return Span(
        *ids,
        parent=text_at(span, "parentSpanId", "parent_span_id"),
        name=text_at(span, "name"),
        start=text_at(span, "startTimeUnixNano", "start_time_unix_nano").zfill(TIME_DIGITS),
        end=text_at(span, "endTimeUnixNano", "end_time_unix_nano").zfill(TIME_DIGITS),
        is_call=is_call,
        failed=fields_of(span.get("status")).get("code") in _ERROR_CODES,
        request=request or attributes.get("input.value"),
        response=response or attributes.get("output.value"),
        tools=attributes.get("gen_ai.tool.definitions") or tools,
        agent=text_at(attributes, "gen_ai.agent.name"),
        conversation=text_at(attributes, "gen_ai.conversation.id", "session.id"),
    )


def _messages(attributes: Fields, events: list[_Event]) -> tuple[Any, Any]:
    """The request and the response: whole in an attribute, an event a message, or an attribute a message."""
    request = attributes.get("gen_ai.input.messages") or attributes.get("gen_ai.prompt")
    response = attributes.get("gen_ai.output.messages") or attributes.get("gen_ai.completion")
    if not (request and response):
        sent, received = _from_events(events)
        if not sent:
            sent, received = _from_numbered(attributes)
        request, response = request or sent, response or received
    if request and (system := attributes.get("gen_ai.system_instructions")):
        parts = parsed(system)
        request = {"system": parts if isinstance(parts, list) else system, "messages": parsed(request)}
    return request, response


def _from_events(events: list[_Event]) -> tuple[list[Fields], list[Fields]]:
    sent: list[Fields] = []
    received: list[Fields] = []
    for name, attributes, body in events:
        fields = fields_of(body or attributes.get("gen_ai.event.content")) or attributes
        if role := _MESSAGE_EVENT.fullmatch(name):
            sent.append({"role": role[1], **fields})
        elif name == "gen_ai.choice" and not received:
            message = fields_of(fields.get("message")) or {"content": text_at(fields, "message", "content")}
            received.append({"role": "assistant", **message})
    return sent, received


def _from_numbered(attributes: Fields) -> tuple[list[Fields], list[Fields]]:
    sent: dict[int, Fields] = {}
    received: dict[int, Fields] = {}
    for key, value in attributes.items():
        if not (found := _NUMBERED.match(key)):
            continue
        number, field = int(found["number"]), found["field"]
        if found["side"] in ("prompt", "input_messages"):
            message = sent.setdefault(number, {"role": "user"})
        else:
            message = received.setdefault(number, {"role": "assistant"})
        if field.startswith("contents"):
            message.setdefault("parts", []).append({"text": value} if field.endswith("text") else {"type": "image"})
        else:
            message[field] = value
    return [sent[number] for number in sorted(sent)], [received[number] for number in sorted(received)[:1]]
