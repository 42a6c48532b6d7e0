"""Turn the agents' turns into a rollout, scored or not."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.execution.functions import UnreadableError
from mapro_core.execution.metrics.verdict import Metric
from mapro_core.execution.rollout import Rollout, Turn
from mapro_core.models.calls import UnansweredError
from mapro_core.models.cost import Bill, billing
from mapro_core.pipeline.checks import suggestion
from mapro_core.pipeline.graph import Pipeline

_STOPS = {"cut off": "ran out of tokens before it finished, so it should say less", "refused": "refused to answer"}


def check_graded_agents(metric: Metric, pipeline: Pipeline) -> None:
    for name in metric.agents:
        if name not in pipeline.prompts:
            raise InputError(f"A check grades {name!r}, which is not an agent. {suggestion(name, pipeline.names)}")


def costed(roll_out: Callable[[], Rollout]) -> Rollout:
    with billing(Bill()) as bill:
        rollout = roll_out()
    return replace(rollout, cost=bill.total, most=bill.most)


def scored(metric: Metric, row: Row, turns: tuple[Turn, ...], output: str) -> Rollout:
    try:
        verdict = metric(row, output, turns)
    except UnansweredError as error:
        return unscored(row, turns, error, output)
    except UnreadableError as error:
        return unreadable(row, turns, error, output)
    if verdict.score is None:
        return unscored(row, turns, verdict.feedback, output)
    feedback = verdict.feedback
    if verdict.score < 1 and (stopped := next((turn for turn in reversed(turns) if turn.stop in _STOPS), None)):
        feedback = f"{feedback} Agent {stopped.agent} {_STOPS[stopped.stop]}."
    return Rollout(row.id, turns, output, verdict.score, feedback)


def unscored(row: Row, turns: tuple[Turn, ...], cause: Exception | str, output: str = "") -> Rollout:
    return Rollout(row.id, turns, output, None, error=str(cause) or "The model did not answer.")


def unreadable(row: Row, turns: tuple[Turn, ...], error: UnreadableError, output: str = "") -> Rollout:
    """A reply that the user's code cannot parse is the prompt's doing, so it fails the row."""
    feedback = f"The code that reads the replies raised {error.cause}."
    return Rollout(row.id, turns, output, 0.0, feedback, raised=str(error))


def check_own_code(rollouts: Sequence[Rollout]) -> None:
    """Code that raises on every row, with no reply to blame it on, is itself at fault."""
    if rollouts and all(rollout.raised and not rollout.turns for rollout in rollouts):
        raise InputError(rollouts[0].raised)
