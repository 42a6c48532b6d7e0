"""What a whole run will take and could show, from what is known or guessed of its costs."""

from dataclasses import dataclass

from mapro_core.models.cost import Cost
from mapro_core.search.advisers.blamer import REPLY_TOKENS
from mapro_core.search.budget import GROWTH_MARGIN, LEAST_CHECK_ROWS, LEAST_TEST_ROWS, Budget, times
from mapro_core.search.context import Method

# With less than this a search may find a gain, but can hardly show it.
USEFUL_TRAINING_ROLLOUTS, USEFUL_CHECK_ROWS, USEFUL_TEST_ROWS = 12, 5, 10
OPENING_ROLLOUTS = 2


@dataclass(frozen=True)
class Forecast:
    """What a run is expected to take. One that finds nothing to fix stops sooner."""

    cost: Cost
    rounds: int
    cards: int


def forecast(method: Method, budget: Budget) -> Forecast:
    task, usual = budget.task, method.usual_round(budget)
    limits = (max(1, times(usual, budget.spare)), task.options.rounds, method.usual_rounds)
    rounds = min(limit for limit in limits if limit)
    cost = usual * rounds + budget.rollout * (2 * (len(task.test_rows) + budget.check_rows))
    whole = budget.funds.whole
    within_caps = min(1.0, whole.calls / cost.calls, whole.dollars / cost.dollars if cost.dollars else 1.0)
    return Forecast(cost * within_caps, rounds, rounds * method.cards(task))


def least_cost(method: Method, budget: Budget) -> Cost:
    """The opening, the smallest round and the smallest final checks."""
    return method.least_round(budget) + budget.rollout * (
        OPENING_ROLLOUTS + _checks(budget, LEAST_CHECK_ROWS, LEAST_TEST_ROWS)
    )


def useful_cost(method: Method, budget: Budget) -> Cost:
    """One round that can learn something, and a test that can show it."""
    training = min(USEFUL_TRAINING_ROLLOUTS, len(budget.task.train_rows))
    search = method.least_round(budget) + budget.rollout * training
    checks = budget.rollout * _checks(budget, USEFUL_CHECK_ROWS, USEFUL_TEST_ROWS)
    # The money for the checks is still there while an adviser's call is in flight.
    in_flight = [budget.set_aside_for(stage, REPLY_TOKENS) for stage in ("blame", "mutate") if budget.task.mutable]
    return (search + max([checks, *in_flight], key=lambda cost: cost.dollars)) * GROWTH_MARGIN + budget.headroom


def _checks(budget: Budget, check_rows: int, test_rows: int) -> int:
    task = budget.task
    return 2 * (min(check_rows, len(task.validation_rows)) + min(test_rows, len(task.test_rows)))
