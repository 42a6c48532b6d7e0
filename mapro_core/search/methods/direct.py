"""GPTSwarm's node optimization: each agent's prompt is refined by itself, and kept if it scores better."""

from dataclasses import replace
from statistics import fmean

from mapro_core.data.rows import Row
from mapro_core.search.context import Search
from mapro_core.search.methods.measured_only import baseline, drawn_rows, minibatch, run_sets, select_best
from mapro_core.search.records import PromptSet
from mapro_core.search.stages.paper.mutate import vary_incumbent
from mapro_core.search.steps import Step


def _variations(search: Search) -> list[PromptSet]:
    """The incumbent, then each set that differs from it in one agent."""
    base = search.history.incumbent
    return [base, *((*base[:at], i, *base[at + 1 :]) for at, pool in enumerate(search.pools.values()) for i in pool)]


def _rows(search: Search) -> list[Row]:
    return drawn_rows(replace(search, stage="try"))


def _select(search: Search) -> Step:
    means = {}
    for prompts in _variations(search):
        scores = search.history.scores("train", prompts)
        means[prompts] = fmean([scores[row.id] for row in _rows(search) if row.id in scores] or [0])
    base = search.history.incumbent
    together = tuple(
        max((s for s in means if s == base or s[at] != base[at]), key=means.__getitem__)[at] for at in range(len(base))
    )
    return select_best(search, {**means, together: min(1.0, max(means.values()) + 1e-6)} if together != base else means)


DIRECT = baseline(
    "GPTSwarm's refinement of each agent by itself",
    {
        "try": lambda search: run_sets(search, _variations(search), _rows(search)),
        "select": _select,
        "mutate": lambda search: vary_incumbent(search, 1),
    },
    round_cost=lambda b: b.advice("mutate") * len(b.task.mutable) + b.rollout * (2 * minibatch(b.task)),
    cards=lambda task: len(task.mutable),
)
