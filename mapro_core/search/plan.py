"""What a run will take and could show, worked out before anything is spent."""

from dataclasses import dataclass, replace

from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.stages.evaluate import BATCH
from mapro_core.search.statistics import detectable_gain
from mapro_core.search.task import Task


@dataclass(frozen=True)
class Forecast:
    """`rounds` and `cards` are the most that the budget allows; a run that stalls stops sooner."""

    least_calls: int
    round_calls: int
    rounds: int
    cards: int
    test_rows: int
    detectable_gain: float | None


def forecast(task: Task) -> Forecast:
    method = METHODS[task.options.method]
    round_calls = method.round_calls(task, task.options.pool_size - 1)
    rounds = max(1, (task.budget - _fixed_calls(task)) // round_calls)
    rounds = min(rounds, task.options.rounds or rounds)
    rows = len(task.test_rows)
    return Forecast(_least_calls(task), round_calls, rounds, rounds * method.cards(task), rows, detectable_gain(rows))


def _fixed_calls(task: Task) -> int:
    """The opening, and the final checks."""
    checked = len(task.test_rows) + len(METHODS[task.options.method].validation_rows(task))
    return (BATCH + 2 * checked) * task.rollout_calls


def _least_calls(task: Task) -> int:
    """The checks grow with the budget, so raise it until it covers them and the smallest round."""
    budget, smallest = 0, METHODS[task.options.method].round_calls(task, 1)
    while (needed := _fixed_calls(replace(task, budget=budget)) + smallest + budget // 25) > budget:
        budget = needed
    return budget
