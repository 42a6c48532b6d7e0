"""Recognise an export of traces, and make a table of it with a row a trace."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mapro_core.data.logs import COMPLAINT, RECORDED, REJECTED
from mapro_core.data.names import USUAL_NAMES, column_key, listed
from mapro_core.data.table import RowError, Table, check_row_count, columns_of
from mapro_core.data.traces import otlp
from mapro_core.data.traces.langfuse import is_langfuse, read_langfuse
from mapro_core.data.traces.langsmith import is_langsmith, read_langsmith
from mapro_core.data.traces.spans import Export
from mapro_core.data.traces.steps import NO_CALLS, NO_CONTENT, Trace, traces_of
from mapro_core.data.traces.verdicts import Verdict, verdicts
from mapro_core.data.traces.wording import Wording, wordings
from mapro_core.errors import InputError

FORMATS = "Export OpenTelemetry spans as OTLP JSON, LangSmith runs, or Langfuse traces or observations."
RECORDS_LOOKED_AT = 100

_TELLING_KEY = re.compile(
    r'"(?:resource(?:Spans|Logs|_spans|_logs)|batches|run_type|trace(?:Id|ID|_id)|bookmarked|htmlPath|observations)"\s*:'
)
_REMEDIES = {
    NO_CALLS: "Instrument the model's SDK, and export every span of a trace.",
    NO_CONTENT: "Turn on the capture of content (OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT), and if it goes "
    "to logs, add those to this file. From Langfuse, export the input and output fields too.",
}

Reader = Callable[[list[dict[str, Any]]], Export]


@dataclass(frozen=True)
class Traces:
    """The table has a record for each trace, in this order."""

    traces: Sequence[Trace]
    wordings: Mapping[str, Wording]
    table: Table


def may_hold_traces(text: str) -> bool:
    return bool(_TELLING_KEY.search(text, 0, 1_000_000))


def as_traces(name: str, documents: Sequence[Any]) -> Traces | None:
    """None for JSON documents, or a table's records, that are not traces."""
    items = (item for document in documents for item in (document if isinstance(document, list) else [document]))
    records = [item for item in items if isinstance(item, dict)]
    if not (reader := _reader(name, records)):
        return None
    try:
        export = reader(records)
        traces, left_out = traces_of(export.spans)
        found, unread = verdicts(traces, export)
    except (AttributeError, KeyError, TypeError, RecursionError, RowError) as error:
        raise InputError(f"{name} looks like traces, but a field is not as its format says. {FORMATS}") from error
    if not traces:
        cause = max(left_out, key=lambda cause: (cause != NO_CALLS, len(left_out[cause])), default=NO_CALLS)
        remedy = _REMEDIES.get(cause, "Export traces whose messages are text, and whole.")
        where = f"trace {left_out[cause][0][:40]!r}" if left_out else "the file"
        raise InputError(f"{name} has no model calls that give a row. In {where}, {cause}. {remedy}")
    check_row_count(name, len(traces))
    notes = [
        f"{name}: traces left out because {cause}: {len(ids):,}, such as {ids[0][:40]!r}."
        for cause, ids in left_out.items()
    ]
    if unread:
        notes.append(
            f"{name}: these scores neither approve nor reject, as their names do not say how: {listed(unread)}."
        )
    return _tabled(name, traces, found, notes)


def _reader(name: str, records: Sequence[dict[str, Any]]) -> Reader | None:
    head = [*records[:RECORDS_LOOKED_AT], *records[-1:]]
    if any(isinstance(record.get(key), list) and not _is_task(record) for record in head for key in otlp.KEYS):
        return otlp.read_otlp
    if any(map(is_langsmith, head)):
        return read_langsmith
    if any(map(is_langfuse, head)):
        return read_langfuse
    if head and _is_span(head[0]):
        raise InputError(f"{name} holds traces in a format that is not read, or scores without their traces. {FORMATS}")
    return None


def _is_task(record: Mapping[str, Any]) -> bool:
    return any(column_key(key) in USUAL_NAMES - {"context"} for key in record)


def _is_span(record: Mapping[str, Any]) -> bool:
    """As Jaeger, Zipkin and OpenTelemetry's console write one. A log of tasks may have a trace's id too."""
    for holder in ("data", "spans", "traces"):
        if isinstance(inner := record.get(holder), list) and inner and isinstance(inner[0], dict):
            return _is_span(inner[0])
    context = record.get("context")
    keys = {column_key(key.rpartition(".")[2]) for key in (*record, *(context if isinstance(context, dict) else ()))}
    marks = {"spanid", "localendpoint", "observationid", "attributes", "feedbacksource"}
    return "traceid" in keys and bool(keys & marks) and not _is_task(record)


def _tabled(name: str, traces: Sequence[Trace], found: Sequence[Verdict], notes: list[str]) -> Traces:
    inputs = _inputs(traces)
    usual = columns_of(inputs)
    worded = wordings(traces, inputs)
    firsts = [trace.steps[0] for trace in traces if trace.steps]
    if len({step.agent for step in firsts}) > 1 and len({step.system for step in firsts}) > 1:
        notes.append(f"{name}: the traces start with different agents, so the first system message is an input too.")
        usual += ("system",)
        for trace, own in zip(traces, inputs, strict=True):
            own["system"] = trace.steps[0].system if trace.steps else ""
    has_turns = any(trace.earlier for trace in traces)
    records = [_record(*each, usual[0] if has_turns else None) for each in zip(traces, inputs, found, strict=True)]
    if re.search("[\ud800-\udfff]", text := json.dumps(records, ensure_ascii=False)):
        records = json.loads(text.encode("utf-8", "replace"))  # A tool that cuts a text may cut a character in two.
    counts = Counter("rejected" if verdict.rejected else "approved" if verdict.target else "" for verdict in found)
    summary = (
        f"{name}: a row for each trace ({len(traces):,}). Approved outputs, which are targets: {counts['approved']:,}. "
        f"Rejected: {counts['rejected']:,}. Neither: {counts['']:,}."
    )
    columns = tuple(dict.fromkeys((*columns_of(records), RECORDED)))
    table = Table(
        columns,
        records,
        name,
        inputs=tuple(f"inputs.{column}" for column in usual),
        target="target" if "target" in columns else None,
        notes=(summary, *notes),
        places=[f"trace {trace.id[:40]}" for trace in traces],
        chats=(f"inputs.{usual[0]}",) if has_turns else (),
    )
    return Traces(traces, worded, table)


def _inputs(traces: Sequence[Trace]) -> list[dict[str, str]]:
    """The application's arguments that every trace sent to its first model, or else the first message."""
    if not any(trace.earlier for trace in traces):
        agents = {step.agent for trace in traces for step in trace.steps}
        names = [name for name in traces[0].arguments if name not in agents and all(_was_sent(t, name) for t in traces)]
        if any(len({trace.arguments[name] for trace in traces}) > 1 or len(traces) == 1 for name in names):
            kept = names if traces[0].steps else None
            return [{n: text for n, text in t.arguments.items() if kept is None or n in kept} for t in traces]
    return [{"input": trace.question} if trace.question else dict(trace.arguments) for trace in traces]


def _was_sent(trace: Trace, name: str) -> bool:
    if (text := trace.arguments.get(name)) is None:
        return False
    return not trace.steps or text in trace.question or text in trace.steps[0].system


def _record(trace: Trace, inputs: Mapping[str, str], verdict: Verdict, chat: str | None) -> dict[str, Any]:
    record: dict[str, Any] = {f"inputs.{name}": text for name, text in inputs.items()}
    if chat and chat in inputs:
        turns = [{"role": turn.role, "content": turn.text} for turn in trace.earlier]
        record[f"inputs.{chat}"] = [*turns, {"role": "user", "content": inputs[chat]}]
    # Only inside a list is a reply that spells a list taken for the one text that it is.
    target = [verdict.target] if verdict.target.startswith(("[", "#")) else verdict.target
    logged = {RECORDED: trace.output, REJECTED: verdict.rejected, COMPLAINT: verdict.complaint}
    more = {"target": target, **logged, "conversation_id": trace.conversation}
    return record | {column: cell for column, cell in more.items() if cell}
