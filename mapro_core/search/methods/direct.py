"""GPTSwarm's node optimization: each agent's prompt is refined by itself, and kept if it scores better."""

from dataclasses import replace
from statistics import fmean

from mapro_core.data.rows import Row
from mapro_core.search.context import Search
from mapro_core.search.methods.measured_only import baseline, drawn_rows, minibatch, run_sets, select_best
from mapro_core.search.records import PromptSet
from mapro_core.search.stages.paper.mutate import vary_incumbent
from mapro_core.search.steps import Step

JUST_ABOVE = 1e-6


def _variations(search: Search) -> list[PromptSet]:
    """The incumbent, then each set that differs from it in one agent."""
    base = search.history.incumbent
    return [base, *((*base[:at], i, *base[at + 1 :]) for at, pool in enumerate(search.pools.values()) for i in pool)]


def _rows(search: Search) -> list[Row]:
    """Those of this round's try stage, whichever stage asks."""
    return drawn_rows(replace(search, stage="try"))


def _select(search: Search) -> Step:
    """Each agent takes its best candidate. That set has not been run, so it is put just above the best that has."""
    base, rows, means = search.history.incumbent, _rows(search), {}
    for prompts in _variations(search):
        scores = search.history.scores("train", prompts)
        means[prompts] = fmean([scores[row.id] for row in rows if row.id in scores] or [0])

    def best_candidate(at: int) -> int:
        rivals = (prompts for prompts in means if prompts == base or prompts[at] != base[at])
        return max(rivals, key=means.__getitem__)[at]

    together = tuple(map(best_candidate, range(len(base))))
    if together != base:
        means[together] = min(1.0, max(means.values()) + JUST_ABOVE)
    return select_best(search, means)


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
