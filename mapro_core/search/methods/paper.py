"""MAPRO as published: judged rewards alone, and a validation pass every round."""

from mapro_core.models.cost import Cost
from mapro_core.search.context import Method, Search
from mapro_core.search.spending import Budget
from mapro_core.search.stages.check import check_by_mean, pass_rows
from mapro_core.search.stages.paper.blame import complain, complaints_cost
from mapro_core.search.stages.paper.mutate import vary_incumbent
from mapro_core.search.stages.paper.survey import BATCH, run_batch, run_random_sets
from mapro_core.search.stages.score import score_as_published, score_cost
from mapro_core.search.stages.select import select_by_judge
from mapro_core.search.stages.stop import out_of_patience, stop
from mapro_core.search.stages.survey import pilot
from mapro_core.search.stages.test import final_test
from mapro_core.search.steps import Mutated, Surveyed


def _survey(search: Search) -> Surveyed | None:
    return run_batch(search) if search.round else pilot(search)


def _mutate(search: Search) -> Mutated | None:
    """K - 1 mutations an agent, or fewer once a whole round can no longer be paid for. The first are variants."""
    counts = range(search.task.options.pool_size - 1, 1, -1)
    count = next((count for count in counts if search.budget.affords(_round_cost(search.budget, count))), 1)
    return vary_incumbent(search, count, reword=not search.round)


def _round_cost(budget: Budget, fresh: int, batch: int = BATCH) -> Cost:
    task = budget.task
    scoring = score_cost(budget, task.pool_sizes(fresh), whole_tables=False)
    return complaints_cost(budget) + budget.advice("mutate") * len(task.mutable) + scoring + budget.rollout * batch


def _usual_round(budget: Budget) -> Cost:
    critic = budget.advice("score") * len(budget.task.mutable)
    return _round_cost(budget, budget.task.options.pool_size - 1) + critic + budget.rollout * pass_rows(budget)


PAPER = Method(
    summary="MAPRO as published: the judge's rewards alone, and a validation pass every round",
    opening=("survey", "stop", "mutate", "try"),
    round=("score", "select", "survey", "check", "stop", "blame", "mutate"),
    stages={
        "try": run_random_sets,
        "score": score_as_published,
        "select": select_by_judge,
        "survey": _survey,
        "check": check_by_mean,
        "stop": lambda search: stop(search, out_of_patience),
        "blame": complain,
        "mutate": _mutate,
        "test": final_test,
    },
    least_round=lambda budget: _round_cost(budget, fresh=1, batch=1),
    usual_round=_usual_round,
    cards=lambda task: (task.options.pool_size - 1) * len(task.mutable),
)
