"""What must hold of a pipeline, alone and against a data set, before anything is spent on it."""

import difflib
from collections import Counter
from collections.abc import Collection, Iterable

from mapro_core.errors import InputError
from mapro_core.pipeline.graph import MAX_AGENTS, MAX_CANDIDATES, MAX_LOOP_ROUNDS, Agent, Pipeline
from mapro_core.pipeline.template import placeholder_name, placeholders, tags_are_paired

MAX_NAME_LENGTH = 200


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


def check_agent_count(count: int) -> None:
    if count > MAX_AGENTS:
        raise InputError(f"The pipeline has more than {MAX_AGENTS} agents, which is the limit. Split it up.")


def check_inputs(pipeline: Pipeline, columns: Iterable[str]) -> None:
    """Refuse a pipeline that cannot run on rows with these input columns."""
    if not any(pipeline.prompts.values()):
        raise InputError(
            "No agent has a prompt, so there is nothing to run. Write the prompts on the Pipeline page of the app, "
            "or in a pipeline file."
        )
    from_row = [placeholder_name(column) for column in columns]
    for agent in pipeline.agents:
        offered = Counter([*from_row, *map(placeholder_name, pipeline.parents(agent.name))])
        offered.setdefault("input", 1)
        for place, text in _texts(agent):
            for name in sorted(placeholders(text)):
                if offered[name] != 1:
                    raise InputError(f"{{{name}}} in {place} of agent {agent.name!r} {_fault(pipeline, name, offered)}")


def wanted_columns(pipeline: Pipeline) -> tuple[str, ...]:
    """The placeholders that a row has to fill, "input" included: all those that name no parent."""
    wanted: set[str] = set()
    for agent in pipeline.agents:
        parents = set(map(placeholder_name, pipeline.parents(agent.name)))
        wanted.update(name for _, text in _texts(agent) for name in placeholders(text) - parents)
    return tuple(sorted(wanted))


def suggestion(name: str, known: Collection[str]) -> str:
    """A sentence that offers the nearest known name, or else the first few."""
    by_spelling = {option.casefold(): option for option in known}
    if close := difflib.get_close_matches(name[:MAX_NAME_LENGTH].casefold(), by_spelling, n=1):
        return f"Did you mean {by_spelling[close[0]]!r}?"
    return f"Choose from {listed(sorted(known))}."


def listed(names: Iterable[str], most: int = 12) -> str:
    items = list(names)
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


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
    for place, text in _texts(agent):
        if not tags_are_paired(text):
            raise InputError(
                f"The <keep> tags in {place} of agent {agent.name!r} do not pair up. "
                "Close each <keep> with </keep> before opening the next."
            )


def _texts(agent: Agent) -> list[tuple[str, str]]:
    candidates = [(f"candidate {number}", text) for number, text in enumerate(agent.candidates, 1)]
    return [("the prompt", agent.prompt), ("the input", agent.input or ""), *candidates]


def _fault(pipeline: Pipeline, name: str, offered: Counter[str]) -> str:
    if offered[name] > 1:
        return "could mean more than one input column or parent. Rename one of them."
    if name in map(placeholder_name, pipeline.names):
        return "names an agent that is not its parent. Add a hand-off from that agent, or remove the placeholder."
    choices = listed(f"{{{option}}}" for option in offered)
    return (
        f"names no input column and no parent. Use one of {choices}, make {name} an input column, "
        f"or write \\{{{name}}} to send the braces as text."
    )
