"""What must hold of a pipeline, alone and against a data set, before anything is spent on it."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping

from mapro_core.errors import InputError
from mapro_core.pipeline.graph import END, MAX_AGENTS, MAX_CANDIDATES, MAX_LOOP_ROUNDS, MAX_TOOLS, Agent, Pipeline
from mapro_core.pipeline.template import OWN_PROMPT, filtered, placeholder_name, placeholders, tags_are_paired
from mapro_core.pipeline.tools import tool_node

MAX_NAME_LENGTH = 200

_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")  # What both providers' APIs take.


def check_pipeline(pipeline: Pipeline) -> None:
    """Refuse a pipeline whose names, hand-offs or prompts do not fit together."""
    check_agent_count(len(pipeline.agents))
    if not pipeline.agents:
        raise InputError("The pipeline has no agents. Add at least one.")
    for name, count in Counter(pipeline.names).items():
        if count > 1:
            raise InputError(f"The agent name {name!r} is used {count} times. Give each agent its own name.")
    for agent in pipeline.agents:
        _check_agent(agent)
    known = set(pipeline.names)
    for source, target in pipeline.edges:
        for name in (source, target):
            if name not in known:
                raise InputError(
                    f"The hand-off from {source!r} to {target!r} names {name!r}, which is not an agent. "
                    + suggestion(name, pipeline.names)
                )
    if pipeline.output and pipeline.output not in known:
        raise InputError(f"The output {pipeline.output!r} is not an agent. {suggestion(pipeline.output, known)}")
    if not 1 <= pipeline.loop_rounds <= MAX_LOOP_ROUNDS:
        raise InputError(f"loop_rounds is {pipeline.loop_rounds}. Use a number from 1 to {MAX_LOOP_ROUNDS}.")
    _check_routes(pipeline)
    _check_tools(pipeline)
    _check_constants(pipeline)


def check_agent_count(count: int) -> None:
    if count > MAX_AGENTS:
        raise InputError(f"The pipeline has more than {MAX_AGENTS} agents, which is the limit. Split it up.")


def check_choices(pipeline: Pipeline) -> None:
    if fault := next(unfinished_choices(pipeline), None):
        raise InputError(fault)


def unfinished_choices(pipeline: Pipeline) -> Iterator[str]:
    """A drawing passes through these states as its conditions are typed. A file or a run may not be in one."""
    for name in pipeline.names:
        routes = pipeline.routes_from(name)
        kinds = {route.field is None for route in routes if not route.otherwise}
        if routes and not kinds:
            yield (
                f"The only condition of agent {name!r} is 'otherwise', which would always hold. "
                "Give another of its hand-offs a condition, or remove this one."
            )
        if len(kinds) > 1:
            yield (
                f"Some conditions of agent {name!r} are labels, and others name a field of a JSON reply. "
                "Use one kind for all of them."
            )


def check_inputs(pipeline: Pipeline, columns: Iterable[str]) -> None:
    """Refuse a pipeline that cannot run on rows with these input columns."""
    if not any(pipeline.prompts.values()):
        raise InputError(
            "No agent has a prompt, so there is nothing to run. Write the prompts on the Pipeline page of the app, "
            "or in a pipeline file."
        )
    check_choices(pipeline)
    from_row = [placeholder_name(column) for column in columns]
    for agent in pipeline.agents:
        offered = Counter([*from_row, *_not_from_row(pipeline, agent)])
        offered.setdefault("input", 1)
        for place, text in _texts(agent):
            _check_placeholders(pipeline, text, f"{place} of agent {agent.name!r}", offered)
    if not any(pipeline.prompts[name] for name in _reached(pipeline, {"input", *from_row})):
        first = next(name for name in pipeline.order if pipeline.prompts[name])
        raise InputError(
            "The row reaches no agent, so every row would get the same reply. Write {input} in the input of agent "
            f"{first!r}, or remove that input."
        )


def wanted_columns(pipeline: Pipeline) -> tuple[str, ...]:
    """The placeholders that a row has to fill, "input" included: all those that name no parent and no constant."""
    wanted: set[str] = set()
    for agent in pipeline.agents:
        filled = set(_not_from_row(pipeline, agent))
        wanted.update(name for _, text in _texts(agent) for name in placeholders(text) - filled)
    return tuple(sorted(wanted))


def suggestion(name: str, known: Collection[str]) -> str:
    """A sentence that offers the nearest known name, or else the first few."""
    by_spelling = {option.casefold(): option for option in known}
    if close := difflib.get_close_matches(name[:MAX_NAME_LENGTH].casefold(), by_spelling, n=1):
        return f"Did you mean {by_spelling[close[0]]!r}?"
    return f"Choose from {listed(sorted(known))}."


def listed(names: Iterable[str], most: int = 12) -> str:
    items = list(names)
    shown = ", ".join(items[:most])
    return f"{shown} and {len(items) - most} more" if len(items) > most else shown


def _check_agent(agent: Agent) -> None:
    if not agent.name.strip() or len(agent.name) > MAX_NAME_LENGTH or len(agent.name.splitlines()) > 1:
        raise InputError(
            f"{agent.name[:40]!r} cannot be an agent's name. Use one line of 1 to {MAX_NAME_LENGTH} characters."
        )
    if agent.candidates and not agent.prompt:
        raise InputError(f"Agent {agent.name!r} has candidates but no prompt. Make one of them its prompt.")
    if len({agent.prompt, *agent.candidates}) > MAX_CANDIDATES:
        raise InputError(
            f"Agent {agent.name!r} has more than {MAX_CANDIDATES} candidates, counting its prompt. Remove some."
        )
    if not all(text.strip() for text in agent.candidates):
        raise InputError(f"Agent {agent.name!r} has an empty candidate. Write it or remove it.")
    if agent.system is not None and OWN_PROMPT not in placeholders(agent.input or ""):
        raise InputError(
            f"Agent {agent.name!r} has a fixed system message, so its prompt would not be sent. "
            f"Write {{{OWN_PROMPT}}} in its input, or remove 'system'."
        )
    if agent.system is not None and any(OWN_PROMPT in placeholders(text) for text in (agent.prompt, *agent.candidates)):
        raise InputError(f"The prompt of agent {agent.name!r} holds {{{OWN_PROMPT}}}, which is itself. Remove that.")
    for place, text in _texts(agent):
        _check_keep_tags(text, f"{place} of agent {agent.name!r}")


def _check_keep_tags(text: str, place: str) -> None:
    if not tags_are_paired(text):
        raise InputError(
            f"The <keep> tags in {place} do not pair up. Close each <keep> with </keep> before opening the next."
        )


def _check_routes(pipeline: Pipeline) -> None:
    if pipeline.routes and END in pipeline.names:
        raise InputError(f"With conditions, the name {END} stands for the end of the work. Give the agent another.")
    for route in pipeline.routes:
        if route.source not in pipeline.names:
            raise InputError(
                f"The condition {route.text!r} is on {route.source!r}, which is not an agent. "
                + suggestion(route.source, pipeline.names)
            )
        if route.edge not in pipeline.places_for_routes:
            raise InputError(
                f"The condition {route.text!r} is on no hand-off: {route.source!r} does not hand off to "
                f"{route.target!r}. Add the hand-off, or remove the condition."
            )
        if not route.value.strip() or route.field == "" or len(route.text) > MAX_NAME_LENGTH:
            raise InputError(
                f"The condition from {route.source!r} to {route.target!r} is empty or too long. "
                f"Give a label of 1 to {MAX_NAME_LENGTH} characters, or a field and its value."
            )


def _check_tools(pipeline: Pipeline) -> None:
    if len(pipeline.tools) > MAX_TOOLS:
        raise InputError(f"The pipeline has more than {MAX_TOOLS} tools, which is the limit. Remove some.")
    declared = Counter(tool.name for tool in pipeline.tools)
    for tool in pipeline.tools:
        if not _TOOL_NAME.fullmatch(tool.name):
            raise InputError(
                f"{tool.name[:70]!r} cannot be a tool's name. Use 1 to 64 of the letters a to z, digits, '_' and '-'."
            )
        if declared[tool.name] > 1:
            raise InputError(f"The tool name {tool.name!r} is used more than once. Give each tool its own name.")
        if tool_node(tool.name) in pipeline.names:
            raise InputError(f"The name {tool_node(tool.name)!r} stands for a tool's description. Rename the agent.")
        if tool.parameters is not None and not _is_object_schema(tool.parameters):
            raise InputError(
                f"The parameters of tool {tool.name!r} are not the JSON schema of an object. "
                "Write them as {type: object, properties: {number: {type: string}}}."
            )
        _check_keep_tags(tool.description, f"the description of tool {tool.name!r}")
    for agent in pipeline.agents:
        for name in agent.tools:
            if name not in declared:
                remedy = suggestion(name, declared) if declared else "Describe it under 'tools', or take it away."
                raise InputError(f"Agent {agent.name!r} has the tool {name!r}, which the pipeline lacks. {remedy}")


def _is_object_schema(schema: Mapping[str, object]) -> bool:
    return schema.get("type") == "object" and isinstance(schema.get("properties", {}), Mapping)


def _check_constants(pipeline: Pipeline) -> None:
    spelled = Counter(["input", OWN_PROMPT, *map(placeholder_name, pipeline.constants)])
    for name in pipeline.constants:
        if spelled[placeholder_name(name)] > 1:
            raise InputError(f"The constant {name!r} cannot have that name: it is already taken. Rename it.")


def _reached(pipeline: Pipeline, from_row: set[str]) -> set[str]:
    """The agents that are sent some of the row, or what another made of it."""
    reached: set[str] = set()
    for slot in pipeline.schedule:
        agent = pipeline.agent(slot.agent)
        heard = {placeholder_name(parent) for parent, _ in slot.reads if parent in reached}
        if agent.input is None:
            is_sent = bool(agent.prompt or heard or not slot.reads)
        else:
            is_sent = any(
                placeholders(text or "") & (from_row | heard) for text in (agent.prompt, agent.input, agent.system)
            )
        if is_sent:
            reached.add(agent.name)
    return reached


def _not_from_row(pipeline: Pipeline, agent: Agent) -> list[str]:
    """The placeholders that the pipeline itself fills for this agent."""
    names = [placeholder_name(name) for name in (*pipeline.parents(agent.name), *pipeline.constants)]
    return names if agent.system is None else [*names, OWN_PROMPT]


def _texts(agent: Agent) -> list[tuple[str, str]]:
    candidates = [(f"candidate {number}", text) for number, text in enumerate(agent.candidates, 1)]
    fixed = [("the input", agent.input or ""), ("the system message", agent.system or "")]
    return [("the prompt", agent.prompt), *fixed, *candidates]


def _check_placeholders(pipeline: Pipeline, text: str, place: str, offered: Counter[str]) -> None:
    """`offered` counts the values that could fill each name."""
    if with_filters := filtered(text, offered):
        raise InputError(
            f"{with_filters[0]} in {place} has a filter, and filters are not run. "
            f"Remove it, or write \\{with_filters[0]} to send it as text."
        )
    for name in sorted(placeholders(text)):
        if offered[name] != 1:
            raise InputError(f"{{{name}}} in {place} {_why_unfilled(pipeline, name, offered)}")


def _why_unfilled(pipeline: Pipeline, name: str, offered: Counter[str]) -> str:
    if offered[name] > 1:
        return "could mean more than one input column, parent or constant. Rename one of them."
    if name in map(placeholder_name, pipeline.names):
        return "names an agent that is not its parent. Add a hand-off from that agent, or remove the placeholder."
    choices = listed(f"{{{option}}}" for option in offered)
    return (
        f"names no input column and no parent. Use one of {choices}, make {name} an input column or a constant, "
        f"or write \\{{{name}}} to send the braces as text."
    )
