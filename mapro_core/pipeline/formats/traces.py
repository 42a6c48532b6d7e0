"""Draft a pipeline from what traces show of its agents, their prompts and their hand-offs."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from mapro_core.data.traces.read import Traces
from mapro_core.data.traces.spans import fields_of, objects_in, text_at
from mapro_core.data.traces.steps import Step, Trace
from mapro_core.data.traces.wording import Blank, Template, Wording, shared_length
from mapro_core.errors import InputError
from mapro_core.pipeline.checks import check_pipeline, listed
from mapro_core.pipeline.graph import Agent, Edge, Pipeline, Route, Tool
from mapro_core.pipeline.template import OWN_PROMPT, literal, placeholder_name

MOST_LABELS, LONGEST_LABEL = 20, 40


@dataclass(frozen=True)
class Draft:
    """`fitting` are the places of the traces that the pipeline describes."""

    pipeline: Pipeline
    notes: tuple[str, ...]
    fitting: tuple[int, ...]


def draft_of(found: Traces) -> Draft:
    """The commonest path through the agents, and the other branches where one agent's reply names the way."""
    name = found.table.name
    paths = [tuple(step.agent for step in trace.steps) for trace in found.traces]
    if not (counts := Counter(filter(None, paths))):
        raise InputError(
            f"{name} has no model calls, only each trace's input and output, so it shows no prompts. "
            "Export the child runs or observations too. It can serve as a data file as it is."
        )
    usual = counts.most_common(1)[0][0]
    alike = [trace for trace, path in zip(found.traces, paths, strict=True) if path[:1] == usual[:1]]
    reads = {agent: _reads(wording, found.wordings) for agent, wording in found.wordings.items()}
    routes = _routes(alike, reads)
    kept = [path for path in counts if path[0] == usual[0]] if routes else [usual]
    fitting = tuple(place for place, path in enumerate(paths) if path in kept)
    traces = [found.traces[place] for place in fitting]
    latest = {step.agent: step for trace in traces for step in trace.steps}
    tools = {agent: _tools(step) for agent, step in latest.items()}
    edges: list[Edge] = [(parent, agent) for agent in latest for parent in reads[agent] if parent in latest]
    edges += [route.edge for route in routes]
    is_lone_input = len(found.table.inputs or ()) == 1 == sum(c.startswith("inputs.") for c in found.table.columns)
    output = Counter(trace.final.agent for trace in traces if trace.final).most_common(1)[0][0]
    pipeline = Pipeline(
        PurePath(name).name.partition(".")[0] or "traces",
        tuple(_agent(agent, found.wordings[agent], tools[agent], is_lone_input, edges) for agent in latest),
        tuple(dict.fromkeys(edges)),
        "" if routes else output,
        routes=tuple(routes),
        tools=tuple({tool.name: tool for its in tools.values() for tool in its}.values()),
    )
    try:
        check_pipeline(pipeline)
    except InputError as error:
        raise InputError(f"{name} gives no pipeline. {error} It can still serve as a data file.") from None
    return Draft(pipeline, tuple(_notes(found, pipeline, traces)), fitting)


def _reads(wording: Wording, agents: Collection[str]) -> list[str]:
    return [
        piece.name for piece in (*wording.system, *wording.user) if isinstance(piece, Blank) and piece.name in agents
    ]


def _routes(traces: Sequence[Trace], reads: dict[str, list[str]]) -> list[Route]:
    """None, unless the paths part once, for good, after an agent whose reply is a label that tells which is taken."""
    paths = {tuple(step.agent for step in trace.steps) for trace in traces}
    shared = shared_length(paths)
    later = [agent for path in paths for agent in path[shared:]]
    if len(paths) < 2 or len(later) > len(set(later)) or any(len(path) == shared for path in paths):
        return []
    *before, router = next(iter(paths))[:shared]
    ways = {(trace.steps[shared - 1].reply.strip(), tuple(s.agent for s in trace.steps[shared:])) for trace in traces}
    labels = {label.casefold() for label, _ in ways}
    are_labels = len(labels) == len(ways) <= MOST_LABELS and all(0 < len(label) <= LONGEST_LABEL for label in labels)
    if not are_labels or any(parent in before for agent in later for parent in reads[agent]):
        return []
    return [
        Route(router, agent, label)
        for label, branch in sorted(ways)
        for agent in branch
        if router in reads[agent] or not reads[agent]
    ]


def _agent(name: str, wording: Wording, tools: Sequence[Tool], is_lone_input: bool, edges: Sequence[Edge]) -> Agent:
    system, user = _written(wording.system), _written(wording.user)
    names = tuple(tool.name for tool in tools)
    if not system and any(isinstance(piece, str) for piece in wording.user):
        return Agent(name, user, f"{{{OWN_PROMPT}}}", tools=names, system="")
    is_sent_the_row = is_lone_input and len(wording.user) == 1 and all(target != name for _, target in edges)
    return Agent(name, system, None if is_sent_the_row and isinstance(wording.user[0], Blank) else user, tools=names)


def _written(template: Template) -> str:
    pieces = (f"{{{placeholder_name(p.name)}}}" if isinstance(p, Blank) else literal(p) for p in template)
    return "".join(pieces).encode("utf-8", "replace").decode()


def _tools(step: Step) -> list[Tool]:
    """As OpenAI, Anthropic and OpenTelemetry define one."""
    definitions = (fields_of(tool.get("function")) or tool for tool in objects_in(step.span.tools))
    return [
        Tool(name, text_at(tool, "description"), fields_of(tool.get("parameters") or tool.get("input_schema")) or None)
        for tool in definitions
        if (name := text_at(tool, "name"))
    ]


def _notes(found: Traces, pipeline: Pipeline, traces: Sequence[Trace]) -> Iterator[str]:
    yield f"This is a draft from {len(traces):,} of {len(found.traces):,} traces. Read its prompts, and give it a goal."
    if len(traces) < len(found.traces):
        yield "The other traces take other paths, and no agent's reply names the way. Add those branches by hand."
    if changed := [name for name in pipeline.names if found.wordings[name].has_versions]:
        yield f"The prompts of these agents changed over time, and the latest is taken: {listed(changed)}."
    filled = [
        c.removeprefix("inputs.")
        for c in found.table.columns
        if c.startswith("inputs.") and c not in (found.table.inputs or ())
    ]
    if filled:
        yield f"Other text differs by trace, and comes with each row as: {listed(filled)}."
    if pipeline.tools:
        yield "A run needs a function for each tool. Give them with --tools."
    users = {step.agent for trace in traces for step in trace.steps if step.uses_tools}
    if undefined := [agent.name for agent in pipeline.agents if agent.name in users and not agent.tools]:
        yield f"These agents called tools that the traces do not define. Add the tools of: {listed(undefined)}."
