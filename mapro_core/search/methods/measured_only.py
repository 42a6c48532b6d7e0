"""What the paper's baselines share: no judge, whole sets scored on training rows, and a validation pass."""

from collections.abc import Callable, Iterable, Mapping
from statistics import fmean

import numpy as np

from mapro_core.data.rows import Row
from mapro_core.models.cost import Cost
from mapro_core.search.context import Method, Search
from mapro_core.search.records import PromptSet, Selection
from mapro_core.search.reward_tables import as_tables
from mapro_core.search.spending import Budget
from mapro_core.search.stages.check import check_by_mean
from mapro_core.search.stages.paper.blame import complain
from mapro_core.search.stages.select import LEAST_REWARD, adopt, judged_tables
from mapro_core.search.stages.stop import out_of_patience, stop
from mapro_core.search.stages.survey import pilot
from mapro_core.search.stages.test import final_test
from mapro_core.search.steps import Selected, Stage, Step, Tried
from mapro_core.search.task import Task

MINIBATCH = 10


def minibatch(task: Task) -> int:
    return min(len(task.train_rows), task.options.minibatch or MINIBATCH)


def drawn_rows(search: Search) -> list[Row]:
    rows = list(search.task.train_rows.values())
    return [rows[i] for i in search.rng.choice(len(rows), minibatch(search.task), replace=False)]


def run_sets(search: Search, sets: Iterable[PromptSet], rows: list[Row]) -> Tried | None:
    """Every set on the same rows, as many of them as can be paid for."""
    sets = list(dict.fromkeys(sets))
    rows = rows[: search.budget.rollouts // len(sets)]
    search.roll_out((prompts, row) for row in rows for prompts in sets)
    return Tried() if rows else None


def training_means(search: Search) -> dict[PromptSet, float]:
    """Of the allowed sets that have run a whole minibatch."""
    history, means = search.history, {}
    for split, prompts in history.results:
        scores = history.scores(split, prompts) if split == "train" else {}
        if len(scores) >= minibatch(search.task) and search.allowed(prompts) == prompts:
            means[prompts] = fmean(scores.values())
    return means


def select_best(search: Search, means: Mapping[PromptSet, float]) -> Selected:
    """A candidate's reward is the best mean of a set that holds it, so max-product finds the best set."""
    pipeline, pools = search.task.pipeline, search.pools
    pooled = {s: mean for s, mean in means.items() if all(i in pool for i, pool in zip(s, pools.values(), strict=True))}
    best = max(pooled, key=lambda s: (pooled[s], s == search.history.incumbent), default=search.history.incumbent)

    def reward(candidate: int) -> float:
        return LEAST_REWARD + (1 - LEAST_REWARD) * max((m for s, m in pooled.items() if candidate in s), default=0)

    nodes = {name: np.array([reward(i) for i in pool]) for name, pool in pools.items()}
    edges = {(a, b): np.ones((len(pools[a]), len(pools[b]))) for a, b in pipeline.handoffs}
    return adopt(search, Selection(pools, judged_tables(search, pools), as_tables(nodes, edges), best))


def baseline(
    summary: str,
    stages: Mapping[Stage, Callable[[Search], Step | None]],
    round_cost: Callable[[Budget], Cost],
    cards: Callable[[Task], int],
) -> Method:
    """These optimizers run until the budget is spent, unless a patience is set."""
    shared: dict[Stage, Callable[[Search], Step | None]] = {
        "survey": pilot,
        "check": _check_if_new,
        "stop": lambda search: stop(search, _stalled),
        "blame": lambda search: complain(search, downstream=False),
        "test": final_test,
    }
    return Method(
        summary,
        opening=("survey", "stop", "blame", "mutate"),
        round=("try", "select", "check", "stop", "blame", "mutate"),
        stages={**shared, **stages},
        least_round=round_cost,
        usual_round=round_cost,
        cards=cards,
    )


def _stalled(search: Search) -> str | None:
    return out_of_patience(search) if search.task.options.patience else None


def _check_if_new(search: Search) -> Step | None:
    seen = ("validation", search.history.incumbent) in search.history.results
    return None if seen or search.history.incumbent == search.champion else check_by_mean(search)
