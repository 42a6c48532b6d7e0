"""Recognise an export of traces, and make a table of it with a row a trace."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mapro_core.data.cells.messages import as_messages
from mapro_core.data.cells.nested import leaf
from mapro_core.data.column_names import USUAL_NAMES, column_key, listed
from mapro_core.data.feedback.log_columns import COMPLAINT, RECORDED, REJECTED
from mapro_core.data.table import RowError, Table, as_list, check_row_count, columns_of
from mapro_core.data.traces import otlp
from mapro_core.data.traces.agent_names import name_agents
from mapro_core.data.traces.langfuse import is_langfuse, read_langfuse
from mapro_core.data.traces.langsmith import is_langsmith, read_langsmith
from mapro_core.data.traces.spans import Export
from mapro_core.data.traces.steps import NO_CALLS, NO_CONTENT, Trace, traces_of
from mapro_core.data.traces.verdicts import Verdict, Verdicts, verdicts
from mapro_core.data.traces.wording import Wording, wordings
from mapro_core.document import has_half_character
from mapro_core.errors import InputError

FORMATS = "Export OpenTelemetry spans as OTLP JSON, LangSmith runs, or Langfuse traces or observations."
RECORDS_LOOKED_AT = 100
CHARACTERS_LOOKED_AT = 1_000_000
SHOWN_OF_AN_ID = 40  # characters

_KEY_OF_TRACES = re.compile(
    r'"(?:resource(?:Spans|Logs|_spans|_logs)|batches|run_type|trace(?:Id|ID|_id)|bookmarked|htmlPath|observations)"\s*:'
)
_KEYS_OF_A_SPAN = frozenset({"spanid", "localendpoint", "observationid", "attributes", "feedbacksource"})
_REMEDIES = {
    NO_CALLS: "Instrument the model's SDK, and export every span of a trace.",
    NO_CONTENT: "Turn on the capture of content (OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT), and if it goes "
    "to logs, add those to this file. From Langfuse, export the input and output fields too.",
}

Reader = Callable[[list[dict[str, Any]]], Export]


@dataclass(frozen=True)
class Traces:
    """The table has a record for each trace, in this order. It has no target where `target_error` leaves a doubt."""

    traces: Sequence[Trace]
    wordings: Mapping[str, Wording]
    table: Table
    target_error: str


def may_hold_traces(text: str) -> bool:
    return bool(_KEY_OF_TRACES.search(text, 0, CHARACTERS_LOOKED_AT))


def as_traces(name: str, documents: Sequence[Any]) -> Traces | None:
    """None for JSON documents, or a table's records, that are not traces."""
    records = [item for document in documents for item in as_list(document) if isinstance(item, dict)]
    if not (reader := _reader(name, records)):
        return None
    try:
        export = reader(records)
        traces, left_out = traces_of(export.spans)
        found = verdicts(traces, export)
    except (AttributeError, KeyError, TypeError, RecursionError, RowError) as error:
        raise InputError(f"{name} looks like traces, but a field is not as its format says. {FORMATS}") from error
    if not traces:
        raise _no_rows(name, left_out)
    check_row_count(name, len(traces))
    name_agents(traces)
    inputs = _inputs(traces)
    usual_inputs = columns_of(inputs)
    agents_wordings = wordings(traces, inputs)
    notes = list(_notes(name, found, left_out))
    if _start_differently(traces):
        notes.append(f"{name}: the traces start with different agents, so the first system message is an input too.")
        usual_inputs += ("system",)
        for trace, own in zip(traces, inputs, strict=True):
            own["system"] = trace.steps[0].system if trace.steps else ""
    table = replace(_table(name, traces, inputs, usual_inputs, found.by_trace), notes=tuple(notes))
    return Traces(traces, agents_wordings, table, _target_error(name, found))


def _no_rows(name: str, left_out: Mapping[str, Sequence[str]]) -> InputError:
    """Names the commonest cause. Traces with no call at all are usual, so any other cause comes first."""
    others = [cause for cause in left_out if cause != NO_CALLS]
    cause = max(others, key=lambda cause: len(left_out[cause]), default=NO_CALLS)
    remedy = _REMEDIES.get(cause, "Export traces whose messages are text, and whole.")
    where = f"trace {left_out[cause][0][:SHOWN_OF_AN_ID]!r}" if left_out else "the file"
    return InputError(f"{name} has no model calls that give a row. In {where}, {cause}. {remedy}")


def _notes(name: str, found: Verdicts, left_out: Mapping[str, Sequence[str]]) -> Iterator[str]:
    count = len(found.by_trace)
    rejected = sum(verdict.rejected for verdict in found.by_trace)
    approved = sum(1 for verdict in found.by_trace if verdict.target and not verdict.rejected)
    yield (
        f"{name}: a row for each trace ({count:,}). Approved outputs, which are targets: {approved:,}. "
        f"Rejected: {rejected:,}. Neither: {count - approved - rejected:,}."
    )
    for cause, ids in left_out.items():
        yield f"{name}: traces left out because {cause}: {len(ids):,}, such as {ids[0][:SHOWN_OF_AN_ID]!r}."
    if found.unread:
        yield f"{name}: these scores approve nothing, as their name or scale is not clear: {listed(found.unread)}."


def _target_error(name: str, found: Verdicts) -> str:
    if not found.always_one:
        return ""
    return (
        f"{name}: every value of the score {listed(found.always_one)} is 1, which may be the best of 0 to 1 or the "
        'worst of 1 to 5. Export traces with other scores too, or use a rubric with --target "". If every output is '
        f"right, say so with --target {RECORDED}."
    )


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
    fields = [*record, *context] if isinstance(context, dict) else list(record)
    keys = {column_key(leaf(field)) for field in fields}
    return "traceid" in keys and bool(keys & _KEYS_OF_A_SPAN) and not _is_task(record)


def _start_differently(traces: Sequence[Trace]) -> bool:
    firsts = [trace.steps[0] for trace in traces if trace.steps]
    return len({step.agent for step in firsts}) > 1 and len({step.system for step in firsts}) > 1


def _table(
    name: str,
    traces: Sequence[Trace],
    inputs: Sequence[Mapping[str, str]],
    usual_inputs: Sequence[str],
    by_trace: Sequence[Verdict],
) -> Table:
    chat = usual_inputs[0] if any(trace.earlier for trace in traces) else None
    records = [_record(trace, own, verdict, chat) for trace, own, verdict in zip(traces, inputs, by_trace, strict=True)]
    if has_half_character(records):  # A tool that cuts a text may cut a character in two.
        records = json.loads(json.dumps(records, ensure_ascii=False).encode("utf-8", "replace"))
    columns = tuple(dict.fromkeys((*columns_of(records), RECORDED)))
    return Table(
        columns,
        records,
        name,
        inputs=tuple(f"inputs.{column}" for column in usual_inputs),
        target="target" if "target" in columns else None,
        places=[f"trace {trace.id[:SHOWN_OF_AN_ID]}" for trace in traces],
        chats=(f"inputs.{chat}",) if chat else (),
    )


def _inputs(traces: Sequence[Trace]) -> list[dict[str, str]]:
    """The application's arguments that every trace sent to its first model, or else the first message."""
    agents = {step.agent for trace in traces for step in trace.steps}
    sent = [
        name for name in traces[0].arguments if name not in agents and all(_was_sent(trace, name) for trace in traces)
    ]
    tell_traces_apart = any(len(traces) == 1 or len({trace.arguments[name] for trace in traces}) > 1 for name in sent)
    if not tell_traces_apart or any(trace.earlier for trace in traces):
        return [{"input": trace.question} if trace.question else dict(trace.arguments) for trace in traces]
    if not traces[0].steps:
        return [dict(trace.arguments) for trace in traces]
    return [{name: text for name, text in trace.arguments.items() if name in sent} for trace in traces]


def _was_sent(trace: Trace, name: str) -> bool:
    if (text := trace.arguments.get(name)) is None:
        return False
    return not trace.steps or text in trace.question or text in trace.steps[0].system


def _record(trace: Trace, inputs: Mapping[str, str], verdict: Verdict, chat: str | None) -> dict[str, Any]:
    record: dict[str, Any] = {f"inputs.{name}": text for name, text in inputs.items()}
    if chat and chat in inputs:
        record[f"inputs.{chat}"] = as_messages(trace.earlier, inputs[chat])
    # Alone in a cell, a reply such as ["a", "b"] or #N/A would be read as several answers, or as an error.
    target = [verdict.target] if verdict.target.startswith(("[", "#")) else verdict.target
    logged = {RECORDED: trace.output, REJECTED: verdict.rejected, COMPLAINT: verdict.complaint}
    more = {"target": target, **logged, "conversation_id": trace.conversation}
    return record | {column: cell for column, cell in more.items() if cell}
