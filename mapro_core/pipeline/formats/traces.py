"""Draft a pipeline from what traces show of its agents, their prompts and their hand-offs."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from statistics import mode

from mapro_core.data.traces.read import Traces
from mapro_core.data.traces.spans import fields_of, objects_in, text_at
from mapro_core.data.traces.steps import Step, Trace
from mapro_core.data.traces.wording import Blank, Template, Wording, common_start
from mapro_core.errors import InputError
from mapro_core.pipeline.checks import check_pipeline, listed
from mapro_core.pipeline.graph import Agent, Edge, Pipeline, Route, Tool
from mapro_core.pipeline.template import OWN_PROMPT, literal, placeholder_name

MOST_LABELS, LONGEST_LABEL = 20, 40


@dataclass(frozen=True)
class Draft:
    """`fitting` are the indexes of the traces that the pipeline describes."""

    pipeline: Pipeline
    notes: tuple[str, ...]
    fitting: tuple[int, ...]


def draft_of(found: Traces) -> Draft:
    """The commonest path through the agents, and the other branches where one agent's reply names the way."""
    name = found.table.name
    paths = [_path(trace) for trace in found.traces]
    if not any(paths):
        raise InputError(
            f"{name} has no model calls, only each trace's input and output, so it shows no prompts. "
            "Export the child runs or observations too. It can serve as a data file as it is."
        )
    usual = mode(path for path in paths if path)
    same_start = [index for index, path in enumerate(paths) if path[:1] == usual[:1]]
    reads = {agent: _reads(wording, found.wordings) for agent, wording in found.wordings.items()}
    routes = _routes([found.traces[index] for index in same_start], reads)
    fitting = tuple(index for index in same_start if routes or paths[index] == usual)
    traces = [found.traces[index] for index in fitting]
    pipeline = _pipeline(found, traces, reads, routes)
    try:
        check_pipeline(pipeline)
    except InputError as error:
        raise InputError(f"{name} gives no pipeline. {error} It can still serve as a data file.") from None
    return Draft(pipeline, tuple(_notes(found, pipeline, traces)), fitting)


def _pipeline(found: Traces, traces: Sequence[Trace], reads: dict[str, list[str]], routes: list[Route]) -> Pipeline:
    latest = {step.agent: step for trace in traces for step in trace.steps}
    tools = {agent: _tools(step) for agent, step in latest.items()}
    edges: list[Edge] = [(parent, agent) for agent in latest for parent in reads[agent] if parent in latest]
    edges += [route.edge for route in routes]
    has_one_input = len(_input_columns(found)) == 1 and len(found.table.inputs or ()) == 1
    with_parents = {target for _, target in edges}
    agents = tuple(
        _agent(agent, found.wordings[agent], tools[agent], sees_one_text=has_one_input and agent not in with_parents)
        for agent in latest
    )
    tools_by_name = {tool.name: tool for own in tools.values() for tool in own}
    return Pipeline(
        name=PurePath(found.table.name).name.partition(".")[0] or "traces",
        agents=agents,
        edges=tuple(dict.fromkeys(edges)),
        output="" if routes else mode(trace.final.agent for trace in traces if trace.final),
        routes=tuple(routes),
        tools=tuple(tools_by_name.values()),
    )


def _path(trace: Trace) -> tuple[str, ...]:
    return tuple(step.agent for step in trace.steps)


def _input_columns(found: Traces) -> list[str]:
    return [column for column in found.table.columns if column.startswith("inputs.")]


def _reads(wording: Wording, agents: Collection[str]) -> list[str]:
    return [
        piece.name for piece in (*wording.system, *wording.user) if isinstance(piece, Blank) and piece.name in agents
    ]


def _routes(traces: Sequence[Trace], reads: dict[str, list[str]]) -> list[Route]:
    """None, unless the paths part once, for good, after an agent whose reply is a label that tells which is taken."""
    paths = set(map(_path, traces))
    shared = len(common_start(paths))
    later = [agent for path in paths for agent in path[shared:]]
    if len(paths) < 2 or len(later) > len(set(later)) or any(len(path) == shared for path in paths):
        return []
    *before, router = next(iter(paths))[:shared]
    ways = {(trace.steps[shared - 1].reply.strip(), _path(trace)[shared:]) for trace in traces}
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


def _agent(name: str, wording: Wording, tools: Sequence[Tool], *, sees_one_text: bool) -> Agent:
    system, user = _written(wording.system), _written(wording.user)
    names = tuple(tool.name for tool in tools)
    if not system and any(isinstance(piece, str) for piece in wording.user):
        return Agent(name, user, f"{{{OWN_PROMPT}}}", tools=names, system="")
    is_default_input = sees_one_text and len(wording.user) == 1 and isinstance(wording.user[0], Blank)
    return Agent(name, system, None if is_default_input else user, tools=names)


def _written(template: Template) -> str:
    pieces = (
        f"{{{placeholder_name(piece.name)}}}" if isinstance(piece, Blank) else literal(piece) for piece in template
    )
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
    usual = found.table.inputs or ()
    filled = [column.removeprefix("inputs.") for column in _input_columns(found) if column not in usual]
    if filled:
        yield f"Other text differs by trace, and comes with each row as: {listed(filled)}."
    if pipeline.tools:
        yield "A run needs a function for each tool. Give them with --tools."
    users = {step.agent for trace in traces for step in trace.steps if step.uses_tools}
    if undefined := [agent.name for agent in pipeline.agents if agent.name in users and not agent.tools]:
        yield f"These agents called tools that the traces do not define. Add the tools of: {listed(undefined)}."
