"""Group spans into traces, and each trace's calls into the steps of agents."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from mapro_core.data.cells.messages import last_user_turn
from mapro_core.data.rows import ChatTurn
from mapro_core.data.table import RowError
from mapro_core.data.traces.payloads import arguments_in, chat_in, messages_among, reply_in, root_reply_in
from mapro_core.data.traces.spans import MOST_LEVELS, Span

NO_CALLS, NO_CONTENT = "it has no call to a model", "the messages of a call were not recorded"
REPEATED = "it has no reply, and another trace answers the same message"
LONG_REPLY = 30  # characters; a shorter reply, such as a label, may stand in a message by chance
NEARBY_CALLS = 2  # on each side, among which the other record of one call is looked for

_STOCK_NAME = re.compile(
    r"(?:chat|text_completion|generate_content) .*|Chat[A-Z].*|Runnable.*|llm|model|.*(?:openai|anthropic).*|",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Step:
    """An agent's work on one message, with any calls of tools that it took."""

    agent: str
    system: str
    earlier: tuple[ChatTurn, ...]
    question: str
    reply: str
    span: Span
    uses_tools: bool = False


@dataclass(slots=True)
class Trace:
    """`final` is the step whose reply is the `output`. A trace of which only the root was exported has no steps."""

    id: str
    start: str
    conversation: str
    arguments: dict[str, str]
    steps: list[Step] = field(default_factory=list)
    final: Step | None = None
    output: str = ""
    earlier: tuple[ChatTurn, ...] = ()
    question: str = ""
    output_spans: frozenset[str] = frozenset()
    """The spans whose feedback is about the output."""


def traces_of(spans: Iterable[Span]) -> tuple[list[Trace], dict[str, list[str]]]:
    """The traces, oldest first, and the ids of those that give no row, by the reason."""
    grouped: dict[str, dict[str, Span]] = defaultdict(dict)
    for span in spans:
        grouped[span.trace][span.id] = span
    traces: list[Trace] = []
    left_out = defaultdict(list)
    for trace_id, own in grouped.items():
        try:
            trace = _trace(trace_id, own)
        except RowError as error:
            cause, _, _ = str(error).partition(". ")
            left_out[cause].append(trace_id)
            continue
        traces += [_task_of(trace, step, own) for step in trace.steps] if _is_batch(trace.steps) else [trace]
    if repeated := _answered_elsewhere(traces):
        left_out[REPEATED] = repeated
        dropped = set(repeated)
        traces = [trace for trace in traces if trace.id not in dropped]
    return sorted(traces, key=lambda trace: trace.start), left_out


def _answered_elsewhere(traces: Sequence[Trace]) -> list[str]:
    answered = {(trace.earlier, trace.question) for trace in traces if trace.output}
    unanswered = [trace for trace in traces if trace.steps and not trace.output]
    return [trace.id for trace in unanswered if (trace.earlier, trace.question) in answered]


def _trace(name: str, spans: Mapping[str, Span]) -> Trace:
    ordered = sorted(spans.values(), key=lambda span: span.start)
    tops = [span for span in ordered if span.parent not in spans or not span.id]
    root = tops[0] if len(tops) == 1 and not tops[0].is_call else Span(name, "")  # It may not have been exported.
    conversation = next((span.conversation for span in ordered if span.conversation), "")
    trace = Trace(name, ordered[0].start, conversation, arguments_in(root.request))
    trace.steps = _steps([span for span in ordered if span.is_call], spans)
    if not trace.steps:
        if len(spans) > 1:
            raise RowError(NO_CALLS)
        return _from_root(trace, root)
    trace.final = _final_step(trace.steps, root)
    trace.output = trace.final.reply.strip()
    trace.earlier, trace.question = trace.steps[0].earlier, trace.steps[0].question
    trace.output_spans = _around(trace.final, spans) | {root.id}
    return trace


def _final_step(steps: Sequence[Step], root: Span) -> Step:
    """The last to end, of those whose reply the application returned if there are any."""
    by_end = sorted(steps, key=lambda step: step.span.end)
    if len(steps) > 1 and root.response and (returned := root_reply_in(root.response).strip()):
        by_end = [step for step in by_end if step.reply.strip() == returned] or by_end
    return by_end[-1]


def _is_batch(steps: Sequence[Step]) -> bool:
    """A batch job puts many tasks under one span: one prompt, on messages that hold nothing of one another."""
    if len(steps) < 2 or not steps[0].system or len({(step.agent, step.system, step.earlier) for step in steps}) > 1:
        return False
    if all(steps[0].question in step.question for step in steps):  # Retries, each with a remark added.
        return False
    handed_on = [_handed_on(before, step) for before, step in pairwise(steps)]
    return not all(handed_on) and all(len(reply) < LONG_REPLY for reply in handed_on)


def _handed_on(before: Step, step: Step) -> str:
    reply = before.reply.strip()
    return reply if reply in step.question and reply not in before.question else ""


def _task_of(batch: Trace, step: Step, spans: Mapping[str, Span]) -> Trace:
    return Trace(
        batch.id,
        step.span.start,
        step.span.conversation,
        arguments={},
        steps=[step],
        final=step,
        output=step.reply.strip(),
        earlier=step.earlier,
        question=step.question,
        output_spans=_around(step, spans),
    )


def _around(step: Step, spans: Mapping[str, Span]) -> frozenset[str]:
    """The ids of the step's span and of those above it. Feedback on a whole trace has the empty id."""
    return frozenset(("", step.span.id, *(span.id for span in _above(step.span, spans))))


def _from_root(trace: Trace, root: Span) -> Trace:
    messages = messages_among(root.request)
    if not messages and not (trace.arguments and root.response):
        raise RowError(NO_CALLS)
    if chat := chat_in(messages):
        trace.earlier, trace.question = _last_question(chat.turns)
        trace.arguments = {}
    trace.output = root_reply_in(root.response).strip()
    trace.output_spans = frozenset(("", root.id))
    return trace


def _steps(calls: Sequence[Span], spans: Mapping[str, Span]) -> list[Step]:
    """A call that repeats another's message is a retry, a round of tools, or the same call as another layer saw it."""
    steps: dict[tuple[str, tuple[ChatTurn, ...], str], Step] = {}
    unrecorded = set()
    for index, call in enumerate(calls):
        step = _step(call, spans)
        if step is None:
            unrecorded.add(index)
            continue
        request = (step.system, step.earlier, step.question)
        if step.reply or request not in steps or not steps[request].reply:
            steps[request] = step
    for index in unrecorded:
        was_retried = calls[index].failed and bool(steps)
        if not was_retried and not _is_recorded_nearby(calls, index, unrecorded):
            raise RowError(NO_CONTENT)
    return list(steps.values())


def _step(call: Span, spans: Mapping[str, Span]) -> Step | None:
    """None if the call's messages were not recorded."""
    chat = chat_in(call.request)
    if chat is None or not (chat.turns or chat.system):
        return None
    reply = "" if call.failed or call.response is None else reply_in(call.response)
    if not chat.turns:  # The whole request is in the system message.
        return Step(_name(call, spans), "", (), chat.system, reply, call, chat.uses_tools)
    earlier, question = _last_question(chat.turns)
    return Step(_name(call, spans), chat.system, earlier, question, reply, call, chat.uses_tools)


def _is_recorded_nearby(calls: Sequence[Span], index: int, unrecorded: set[int]) -> bool:
    """An SDK may trace its own call without content, inside or around the span of the instrumentation."""
    call = calls[index]
    nearby = range(max(0, index - NEARBY_CALLS), min(len(calls), index + NEARBY_CALLS + 1))
    recorded = (calls[other] for other in nearby if other not in unrecorded)
    return any(other.start < call.end and call.start < other.end for other in recorded)


def _last_question(turns: Sequence[ChatTurn]) -> tuple[tuple[ChatTurn, ...], str]:
    last = last_user_turn(turns)
    if last is None:
        raise RowError("a call has no message from a user")
    return tuple(turns[:last]), turns[last].text


def _above(span: Span, spans: Mapping[str, Span]) -> Iterator[Span]:
    for _ in range(MOST_LEVELS):
        if not span.id or span.parent not in spans:
            return
        span = spans[span.parent]
        yield span


def _name(call: Span, spans: Mapping[str, Span]) -> str:
    """The nearest name that somebody chose. The root's is the application's."""
    above = list(_above(call, spans))
    root = above[-1] if above else None
    stated = [span.agent for span in (call, *above[:-1]) if span.agent]
    if stated:
        return stated[0]
    for span in (call, *above):
        if not _STOCK_NAME.fullmatch(span.name) and not (root and span.name == root.name):
            return span.name
    return root.agent if root else ""
