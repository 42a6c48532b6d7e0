"""Turn the agents' turns into a rollout, scored or not."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.execution.functions import LONGEST_QUOTE, UnreadableError
from mapro_core.execution.metrics.verdict import Metric
from mapro_core.execution.parse_errors import usually_comes_from_a_reply
from mapro_core.execution.rollout import Rollout, Turn
from mapro_core.models.calls import Cause, UnansweredError
from mapro_core.models.cost import Bill, billing
from mapro_core.pipeline.checks import suggestion
from mapro_core.pipeline.graph import Pipeline

LONGEST_ANSWER = 500  # characters. The whole output is stored beside it.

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
        feedback = f"{feedback} Agent {stopped.agent} {_STOPS[stopped.stop]}. {stopped.refusal}".rstrip()
    answer = verdict.answer and verdict.answer[:LONGEST_ANSWER]
    return Rollout(row.id, turns, output, verdict.score, feedback, answer=answer, parts=verdict.parts)


def unscored(row: Row, turns: tuple[Turn, ...], error: Exception | str, output: str = "") -> Rollout:
    cause: Cause = error.cause if isinstance(error, UnansweredError) else "metric"
    return Rollout(row.id, turns, output, None, error=str(error) or "The model did not answer.", cause=cause)


def unreadable(row: Row, turns: tuple[Turn, ...], error: UnreadableError, output: str = "") -> Rollout:
    """A reply that the user's code cannot parse is the prompt's doing, so it fails the row."""
    cause = error.__cause__ or error
    feedback = f"The code that reads the replies raised {type(cause).__name__}: {str(cause)[:LONGEST_QUOTE]}"
    suspect = not usually_comes_from_a_reply(cause, has_reply=bool(turns))
    return Rollout(row.id, turns, output, 0.0, feedback, raised=str(error), suspect=suspect)


def check_own_code(rollouts: Sequence[Rollout], other_prompts_failed: bool = False) -> None:
    """Code that has raised on every row is itself at fault, if its errors look like that or no prompt has helped."""
    graded = [rollout for rollout in rollouts if rollout.score is not None]
    if not graded or not all(rollout.raised for rollout in graded):
        return
    if other_prompts_failed or all(rollout.suspect for rollout in graded):
        raise InputError(
            f"{graded[0].raised} No rollout of {len(graded)} got through, so correct the code. If the replies are at "
            "fault, say in the starting prompts what form they must take."
        )


def raised_note(rollouts: Iterable[Rollout]) -> list[str]:
    raised = [rollout.raised for rollout in rollouts if rollout.raised]
    if not raised:
        return []
    return [f"Your code raised an error on {len(raised)} of the rollouts, which scored 0. {raised[0]}"]
