"""What one row would send to each agent, worked out with no call."""

from collections.abc import Iterator
from dataclasses import dataclass

from mapro_core.data.rows import Row
from mapro_core.execution.executor import agent_calls
from mapro_core.pipeline.checks import check_inputs
from mapro_core.pipeline.conversations import sent_to
from mapro_core.pipeline.graph import Pipeline

__all__ = ["PlannedRequest", "agent_calls", "check_inputs", "planned_requests"]

PASSED_ON_CHARACTERS = 10_000  # Agents with no prompt can double what they pass on, at each step.


@dataclass(frozen=True)
class PlannedRequest:
    """`tools` are names with descriptions, and `earlier` are roles with texts. `loop_round` counts from 0."""

    agent: str
    loop_round: int
    system: str
    tools: tuple[tuple[str, str], ...]
    earlier: tuple[tuple[str, str], ...]
    user: str


def planned_requests(pipeline: Pipeline, row: Row) -> Iterator[PlannedRequest]:
    """In the order of a rollout, with a note in place of each reply. An agent with no prompt is sent nothing."""
    outputs: list[str] = []
    for slot in pipeline.schedule:
        agent = pipeline.agent(slot.agent)
        heard = {parent: outputs[place] for parent, place in slot.reads}
        system, user, earlier = sent_to(pipeline, agent.name, agent.prompt, row, heard)
        outputs.append(f"[the reply of {agent.name}]" if agent.prompt else user[:PASSED_ON_CHARACTERS])
        if agent.prompt:
            tools = tuple((name, pipeline.tool(name).description) for name in agent.tools)
            turns = tuple((turn.role, turn.text) for turn in earlier)
            yield PlannedRequest(agent.name, slot.loop_round, system, tools, turns, user)
