"""Read Langfuse's traces, observations and scores: from its API, its downloads, its tables and its storage exports."""

from collections.abc import Iterable, Iterator

from mapro_core.data.traces.spans import Export, Feedback, Fields, Span, fields_of, objects_in, parsed, text_at

_HOLDERS = ("data", "traces", "observations", "scores")
_NOT_SCORES = frozenset({"input", "output", "metadata", "tags", "traceTags", "comments", "toolCallNames", *_HOLDERS})
_TRACE_FIELDS = frozenset({"bookmarked", "htmlPath", "observations"})
_TYPES = ("GENERATION", "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL")


def is_langfuse(record: Fields) -> bool:
    firsts = (inner for holder in _HOLDERS for inner in objects_in(record.get(holder))[:1])
    return any(_is_observation(each) or _is_trace(each) for each in (record, fields_of(record.get("trace")), *firsts))


def read_langfuse(records: Iterable[Fields]) -> Export:
    export = Export()
    for record in records:
        _add(export, record)
    return export


def _add(export: Export, record: Fields, trace: str = "", span: str = "") -> None:
    """Add a record and all that it holds. `trace` and `span` are the ids of those that it lies in."""
    trace = text_at(record, "traceId", "trace_id") or trace
    if record.get("type") in _TYPES:
        span = text_at(record, "id")
        export.spans.append(_span(record, trace, span))
    elif "name" in record and record.keys() & {"value", "stringValue", "string_value"}:
        export.feedback.append(_score(record, trace, text_at(record, "observationId", "observation_id") or span))
        return
    elif "input" in record or _is_trace(record):
        trace = text_at(record, "id")
        export.spans.append(_span(record, trace, ""))
    elif "trace" in record:  # A download, which has the trace beside its observations.
        trace = text_at(fields_of(record["trace"]), "id")
        _add(export, fields_of(record["trace"]), trace)
    export.feedback += _columns_of_scores(record, trace, span)
    for holder in _HOLDERS:
        for inner in objects_in(record.get(holder)):
            _add(export, inner, trace, span)


def _is_observation(record: Fields) -> bool:
    return record.get("type") in _TYPES and ("traceId" in record or "trace_id" in record)


def _is_trace(record: Fields) -> bool:
    return "id" in record and "timestamp" in record and bool(record.keys() & _TRACE_FIELDS)


def _span(record: Fields, trace: str, span: str) -> Span:
    """The trace itself is a span with no id, and so the parent of the observations that name none."""
    metadata = fields_of(record.get("metadata"))
    kind = record.get("type")
    return Span(
        trace,
        span,
        parent=text_at(record, "parentObservationId", "parent_observation_id"),
        name=text_at(record, "name"),
        start=text_at(record, "startTime", "start_time", "timestamp").rstrip("Z"),
        end=text_at(record, "endTime", "end_time").rstrip("Z"),
        is_call=kind == "GENERATION",
        failed=record.get("level") == "ERROR",
        request=record.get("input") if kind in (None, "GENERATION", "SPAN", "AGENT", "CHAIN") else None,
        response=record.get("output"),
        tools=fields_of(record.get("input")).get("tools") if kind == "GENERATION" else None,
        agent=text_at(record, "name") if kind == "AGENT" else text_at(metadata, "langgraph_node"),
        conversation=text_at(record, "sessionId", "session_id"),
    )


def _score(score: Fields, trace: str, span: str) -> Feedback:
    """A category's number is only its place in a list."""
    kind, words = text_at(score, "dataType", "data_type"), text_at(score, "stringValue", "string_value")
    value = score.get("value") if kind == "NUMERIC" or not words else words
    if kind == "BOOLEAN" and value in (0, 1):
        value = bool(value)
    if kind == "CORRECTION":
        return Feedback(trace, span, correction=text_at(score, "longStringValue", "long_string_value") or value)
    if kind == "TEXT":
        return Feedback(trace, span, comment=str(value or ""))
    return Feedback(trace, span, text_at(score, "name"), value, text_at(score, "comment"))


def _columns_of_scores(record: Fields, trace: str, span: str) -> Iterator[Feedback]:
    """A table's export has a list of values under the name of each score."""
    for name, cell in (record | fields_of(record.get("scores"))).items():
        if name not in _NOT_SCORES and isinstance(values := parsed(cell), list):
            yield from (Feedback(trace, span, name, value) for value in values if not isinstance(value, (dict, list)))
    for comment in objects_in(record.get("comments")):
        yield Feedback(trace, span, comment=text_at(comment, "content"))
