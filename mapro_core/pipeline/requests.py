"""The exact system and user text of an agent's turn."""

from collections.abc import Mapping
from typing import NamedTuple

from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.template import OWN_PROMPT, fill, placeholder_name


class TurnText(NamedTuple):
    """For an agent with no prompt, `user` is what it passes on."""

    system: str
    user: str


def turn_text(
    pipeline: Pipeline, name: str, prompt: str, inputs: Mapping[str, str], heard: Mapping[str, str]
) -> TurnText:
    """What the agent is sent for a row's `inputs`. `heard` has the output of each parent that has spoken."""
    agent = pipeline.agent(name)
    parents = pipeline.parents(name)
    row = row_text(inputs)
    values = {
        "input": row,
        **{placeholder_name(constant): value for constant, value in pipeline.constants.items()},
        **{placeholder_name(column): value for column, value in inputs.items()},
        **{placeholder_name(parent): heard.get(parent, "") for parent in parents},
    }
    if agent.system is not None:
        values[OWN_PROMPT] = fill(prompt, values)
        return TurnText(fill(agent.system, values), fill(agent.input or "", values))
    if agent.input is not None:
        return TurnText(fill(prompt, values), fill(agent.input, values))
    outputs = {parent: heard[parent] for parent in parents if parent in heard}
    if not prompt:
        return TurnText("", _passed_on(outputs) if outputs else row)
    from_parents = under_names(without_copies(pipeline, outputs, row))
    return TurnText(fill(prompt, values), "\n\n".join(filter(None, [row, from_parents])))


def without_copies(pipeline: Pipeline, heard: Mapping[str, str], row: str) -> dict[str, str]:
    """A parent with no prompt may be passing on nothing but the row's text, which would then be sent twice."""
    return {parent: text for parent, text in heard.items() if pipeline.prompts[parent] or text != row}


def row_text(inputs: Mapping[str, str]) -> str:
    """The value of {input}: a lone column as it is, several each after its name."""
    if len(inputs) == 1:
        return next(iter(inputs.values()))
    return "\n".join(f"{column}: {value}" for column, value in inputs.items())


def under_names(outputs: Mapping[str, str]) -> str:
    return "\n\n".join(f"{name}:\n{text}" for name, text in outputs.items())


def _passed_on(outputs: Mapping[str, str]) -> str:
    distinct = set(outputs.values())
    return distinct.pop() if len(distinct) == 1 else under_names(outputs)
