"""The facts about a pipeline and its rows that a careful user would give to any optimizer."""

from benchmarks.arena.task import Task
from mapro_core.data.rows import Row
from mapro_core.execution.rollout import Rollout, Turn
from mapro_core.pipeline.tools import is_tool_node


def agent_role(task: Task, name: str) -> str:
    pipeline = task.pipeline
    if is_tool_node(name):
        return f"`{name}` is the description of a tool that `{'` and `'.join(pipeline.children(name))}` may call."
    facts = [f"The reply of `{name}` is read by `{reader}`." for writer, reader in pipeline.edges if writer == name]
    facts += [f"It sends a row to `{route.target}` by naming {route.text}." for route in pipeline.routes_from(name)]
    if name in pipeline.outputs:
        facts.append(f"The reply of `{name}` is the pipeline's answer.")
    if limit := pipeline.agent(name).max_tokens:
        facts.append(f"It is cut off after {limit} tokens.")
    return " ".join(facts)


def row_input(row: Row) -> str:
    if len(row.inputs) == 1:
        return next(iter(row.inputs.values()))
    return "\n".join(f"{column}: {value}" for column, value in row.inputs.items())


def right_answer(row: Row) -> str:
    """The first, where a row accepts several."""
    return str(row.target[0] if isinstance(row.target, list | tuple) else row.target)


def reply(turn: Turn) -> str:
    calls = "".join(f"[{use.name}({use.arguments}) -> {use.result}] " for use in turn.tool_uses)
    return calls + (f"{turn.output} [cut off]" if turn.stop == "cut off" else turn.output)


def verdict(row: Row, rollout: Rollout) -> str:
    return f"Right answer: {right_answer(row)}. Score: {rollout.score or 0:.2g}. {rollout.feedback}".strip()
