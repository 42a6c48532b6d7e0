"""What a whole run will take and could show, from what is known or guessed of its costs."""

from dataclasses import dataclass, replace

from mapro_core.models.cost import Cost
from mapro_core.search.advisers.blamer import REPLY_TOKENS
from mapro_core.search.context import Method
from mapro_core.search.spending import GROWTH_MARGIN, LEAST_CHECKS, USEFUL_CHECKS, Budget, times

USEFUL_TRAINING_ROLLOUTS = 12  # Fewer seldom show one fault twice.
OPENING_ROLLOUTS = 2
MOVE_ROWS = 32  # on which each move to another model is tried
LONG_SEARCH = 3  # times the usual rounds
HELD_OUT_ROLLOUTS = 1.7  # a row: two prompt sets, which share the replies of the agents before the first change
ADDED_TOKENS = 60  # that each call of a long search reads beyond the starting prompt. A real one added 35 to 85.
SPENDABLE = 0.96  # of a cap that binds


@dataclass(frozen=True)
class Forecast:
    """What a usual run takes, one that needs a single round, and a long one. How many faults there are is not known."""

    cost: Cost
    rounds: int
    cards: int
    short: Cost
    long: Cost
    is_capped: bool


def forecast(method: Method, budget: Budget) -> Forecast:
    task, usual, spendable = budget.task, method.usual_round(budget), budget.funds.whole * SPENDABLE
    held_out = budget.rollout * (HELD_OUT_ROLLOUTS * (len(task.test_rows) + budget.check_rows))
    held_out += _comparing_models(budget)
    affordable = max(1, times(usual, budget.spare))

    def limited(rounds: int) -> int:
        return min(rounds, task.options.rounds or rounds)

    def cost_of(rounds: int, added_tokens: int = 0) -> Cost:
        cost = usual * limited(rounds) + held_out
        cost += replace(budget.roster.expected("agent", added_tokens, 0), calls=0) * cost.calls
        share_of_dollars = spendable.dollars / cost.dollars if cost.dollars else 1.0
        return cost * min(1.0, spendable.calls / cost.calls, share_of_dollars)

    wanted = limited(method.usual_rounds or affordable + 1)
    rounds = min(wanted, affordable)
    is_capped = times(usual * wanted + held_out, spendable) < 1
    cards = rounds * method.cards(task)
    prompts_grow = bool(task.mutable) and task.options.rounds != 1
    long = cost_of(LONG_SEARCH * wanted, ADDED_TOKENS if prompts_grow else 0)
    return Forecast(cost_of(wanted), rounds, cards, cost_of(1), long, is_capped)


def _comparing_models(budget: Budget) -> Cost:
    """The moves' rollouts, which share about half of their calls, and a check of a margin on all validation rows."""
    task = budget.task
    sets = sum(map(len, task.models.values())) + len(set().union(*task.models.values()))
    checked = 0 if task.options.margin is None else len(task.validation_rows)
    return budget.rollout * (sets * min(MOVE_ROWS, len(task.train_rows)) / 2 + HELD_OUT_ROLLOUTS * checked)


def least_cost(method: Method, budget: Budget) -> Cost:
    """The opening, the smallest round and the smallest final checks."""
    rollouts = OPENING_ROLLOUTS + 2 * LEAST_CHECKS.within(budget.task).rows
    return method.least_round(budget) + budget.rollout * rollouts


def useful_cost(method: Method, budget: Budget) -> Cost:
    """One round that can learn something, and a test that can show it."""
    training = min(USEFUL_TRAINING_ROLLOUTS, len(budget.task.train_rows))
    search = method.least_round(budget) + budget.rollout * training
    checks = budget.rollout * (2 * USEFUL_CHECKS.within(budget.task).rows)
    # The money for the checks is still there while an adviser's call is in flight.
    in_flight = [budget.set_aside_for(stage, REPLY_TOKENS) for stage in ("blame", "mutate") if budget.task.mutable]
    return (search + max([checks, *in_flight], key=lambda cost: cost.dollars)) * GROWTH_MARGIN + budget.headroom
