"""MAPRO as published: judged rewards alone, and a validation pass every round."""

from mapro_core.search.context import Method, Search
from mapro_core.search.records import Step
from mapro_core.search.stages.blame import blame, blame_calls
from mapro_core.search.stages.check import check_by_mean, final_test
from mapro_core.search.stages.evaluate import BATCH, evaluate_with_critic
from mapro_core.search.stages.mutate import affordable, mutate_incumbent
from mapro_core.search.stages.score import score, score_calls
from mapro_core.search.stages.select import select_by_judge
from mapro_core.search.stages.stop import out_of_patience, stop
from mapro_core.search.task import Task


def _mutate(search: Search) -> Step | None:
    return mutate_incumbent(search, affordable(search, search.task.options.pool_size - 1))


def _round_calls(task: Task, fresh: int) -> int:
    scoring = score_calls(task, task.pool_sizes(fresh), whole_tables=False)
    critic = len(task.pipeline.agents)
    return blame_calls(task) + fresh * len(task.mutable) + scoring + BATCH * task.rollout_calls + critic


PAPER = Method(
    summary="MAPRO as published: the judge's rewards alone, and a validation pass every round",
    opening=("mutate", "evaluate", "stop"),
    round=("score", "select", "evaluate", "check", "stop", "blame", "mutate"),
    stages={
        "score": score,
        "select": select_by_judge,
        "evaluate": evaluate_with_critic,
        "check": check_by_mean,
        "stop": stop,
        "blame": blame,
        "mutate": _mutate,
        "test": final_test,
    },
    stalled=out_of_patience,
    round_calls=_round_calls,
    cards=lambda task: (task.options.pool_size - 1) * len(task.mutable),
    validation_share=0.04,
    least_validation_rows=4,
)
