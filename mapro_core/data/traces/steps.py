"""Group spans into traces, and each trace's calls into the steps of named agents."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from mapro_core.data.rows import ChatTurn
from mapro_core.data.table import RowError
from mapro_core.data.traces.payloads import arguments_in, chat_in, messages_among, reply_in, root_reply_in
from mapro_core.data.traces.spans import Span

NO_CALLS, NO_CONTENT = "it has no call to a model", "the messages of a call were not recorded"
REPEATED = "it has no reply, and another trace answers the same message"
MOST_LEVELS = 100
OPENING_LENGTH = 30  # System messages that start alike for so many characters are one agent's.
MOST_AGENTS_IN_ONE_PLACE = 12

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
    judged_as_whole: frozenset[str] = frozenset()
    """The spans whose feedback is about the output."""


def traces_of(spans: Iterable[Span]) -> tuple[list[Trace], dict[str, list[str]]]:
    """The traces, oldest first, and the ids of those that give no row, by the reason."""
    grouped: dict[str, dict[str, Span]] = defaultdict(dict)
    for span in spans:
        grouped[span.trace][span.id] = span
    traces, left_out = [], defaultdict(list)
    for trace, its in grouped.items():
        try:
            traces += _tasks(_trace(trace, its), its)
        except RowError as error:
            left_out[str(error).partition(". ")[0]].append(trace)
    answered = {(trace.earlier, trace.question) for trace in traces if trace.output}
    repeated = [t.id for t in traces if t.steps and not t.output and (t.earlier, t.question) in answered]
    if repeated:
        left_out[REPEATED], dropped = repeated, set(repeated)
        traces = [trace for trace in traces if trace.id not in dropped]
    traces.sort(key=lambda trace: trace.start)
    _name_agents(traces)
    return traces, left_out


def _trace(name: str, spans: Mapping[str, Span]) -> Trace:
    ordered = sorted(spans.values(), key=lambda span: span.start)
    tops = [span for span in ordered if span.parent not in spans or not span.id]
    root = tops[0] if len(tops) == 1 and not tops[0].is_call else Span(name, "")  # It may not have been exported.
    conversation = next((span.conversation for span in ordered if span.conversation), "")
    trace = Trace(name, ordered[0].start, conversation, arguments_in(root.request))
    trace.steps = _steps([span for span in ordered if span.is_call], spans)
    if not trace.steps:
        return _from_root(trace, root, is_alone=len(spans) == 1)
    by_end = sorted(trace.steps, key=lambda step: step.span.end)[::-1]
    returned = root_reply_in(root.response).strip() if len(by_end) > 1 and root.response else ""
    trace.final = next((step for step in by_end if returned and step.reply.strip() == returned), by_end[0])
    trace.output = trace.final.reply.strip()
    trace.earlier, trace.question = trace.steps[0].earlier, trace.steps[0].question
    trace.judged_as_whole = _around(trace.final, spans) | {root.id}
    return trace


def _tasks(trace: Trace, spans: Mapping[str, Span]) -> list[Trace]:
    """A batch job puts many tasks under one span: one prompt, on messages that hold nothing of one another."""
    steps = trace.steps
    if len(steps) < 2 or not steps[0].system or len({(step.agent, step.system, step.earlier) for step in steps}) > 1:
        return [trace]
    if _are_one_task(steps):
        return [trace]
    return [
        Trace(
            trace.id,
            step.span.start,
            step.span.conversation,
            {},
            [step],
            step,
            step.reply.strip(),
            step.earlier,
            step.question,
            _around(step, spans),
        )
        for step in steps
    ]


def _are_one_task(steps: Sequence[Step]) -> bool:
    """A short reply may be a label that a message holds by chance, so it counts only if every step follows so."""
    handed_on = []
    for before, step in pairwise(steps):
        reply = before.reply.strip()
        handed_on.append(reply if reply in step.question and reply not in before.question else "")
    are_retries = all(steps[0].question in step.question for step in steps)
    return are_retries or all(handed_on) or any(len(reply) >= OPENING_LENGTH for reply in handed_on)


def _around(step: Step, spans: Mapping[str, Span]) -> frozenset[str]:
    return frozenset(("", step.span.id, *(span.id for span in _above(step.span, spans))))


def _from_root(trace: Trace, root: Span, is_alone: bool) -> Trace:
    if not (is_alone and trace.arguments and root.response) and not (is_alone and messages_among(root.request)):
        raise RowError(NO_CALLS)
    if chat := chat_in(messages_among(root.request)):
        trace.earlier, trace.question = _last_question(chat.turns)
        trace.arguments = {}
    trace.output, trace.judged_as_whole = root_reply_in(root.response).strip(), frozenset(("", root.id))
    return trace


def _steps(calls: Sequence[Span], spans: Mapping[str, Span]) -> list[Step]:
    """A call that repeats another's message is a retry, a round of tools, or the same call as another layer saw it."""
    steps: dict[Any, Step] = {}
    silent = set()
    for place, call in enumerate(calls):
        chat = chat_in(call.request)
        if chat is None or not (chat.turns or chat.system):
            silent.add(place)
            continue
        earlier, question = _last_question(chat.turns) if chat.turns else ((), chat.system)
        reply = "" if call.failed or call.response is None else reply_in(call.response)
        system = chat.system if chat.turns else ""
        step = Step(_name(call, spans), system, earlier, question, reply, call, chat.uses_tools)
        before = steps.get(key := (system, earlier, question))
        if before is None or reply or not before.reply:
            steps[key] = step
    if any(not (calls[place].failed and steps) and not _is_echo(calls, place, silent) for place in silent):
        raise RowError(NO_CONTENT)
    return list(steps.values())


def _is_echo(calls: Sequence[Span], place: int, silent: set[int]) -> bool:
    """An SDK may trace its own call without content, inside or around the span of the instrumentation."""
    call = calls[place]
    near = (calls[other] for other in range(max(0, place - 2), min(len(calls), place + 3)) if other not in silent)
    return any(other.start < call.end and call.start < other.end for other in near)


def _last_question(turns: Sequence[ChatTurn]) -> tuple[tuple[ChatTurn, ...], str]:
    for place in reversed(range(len(turns))):
        if turns[place].role == "user":
            return tuple(turns[:place]), turns[place].text
    raise RowError("a call has no message from a user")


def _above(span: Span, spans: Mapping[str, Span]) -> Iterator[Span]:
    for _ in range(MOST_LEVELS):
        if not span.id or span.parent not in spans:
            return
        span = spans[span.parent]
        yield span


def _name(call: Span, spans: Mapping[str, Span]) -> str:
    """The nearest name that somebody chose. The root's is the application's."""
    above = list(_above(call, spans))
    own = (span.name for span in (call, *above) if not above or span.name != above[-1].name)
    named = (name for name in own if not _STOCK_NAME.fullmatch(name))
    stated = (span.agent for span in (call, *above[:-1]) if span.agent)
    return next(stated, "") or next(named, "") or (above[-1].agent if above else "")


def _name_agents(traces: Sequence[Trace]) -> None:
    """Steps with one name, or none, are told apart by their place in the trace and by their system messages."""
    places: dict[tuple[str, int], list[Step]] = defaultdict(list)
    uses = Counter(step.agent for trace in traces for step in trace.steps)
    are_ids = len(traces) > 1 and sum(count == 1 for count in uses.values()) > MOST_AGENTS_IN_ONE_PLACE
    for trace in traces:
        seen: Counter[str] = Counter()
        for step in trace.steps:
            if are_ids and uses[step.agent] == 1:  # Such as "ticket 4711".
                step.agent = ""
            seen[step.agent] += 1
            places[step.agent, seen[step.agent]].append(step)
    taken: set[str] = set()
    numbers: Counter[str] = Counter()
    for (given, turn), steps in places.items():
        kinds: dict[str, list[Step]] = defaultdict(list)
        for step in steps:
            kinds[step.system[:OPENING_LENGTH]].append(step)
        are_few = len(kinds) <= min(MOST_AGENTS_IN_ONE_PLACE, max(2, len(steps) // 2))
        are_agents = are_few and (not given or turn > 1)
        stem = re.sub(r"\W+", "_", given)[:60].strip("_") or "agent"
        for group in kinds.values() if are_agents else [steps]:
            name = stem
            while name in taken or name in ("input", "system", "own_prompt"):
                numbers[stem] += 1
                name = f"{stem}_{numbers[stem] + 1}"
            taken.add(name)
            for step in group:
                step.agent = name
