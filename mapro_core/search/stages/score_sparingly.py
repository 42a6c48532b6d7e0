"""The default method's use of the judge: only where it tells more for the money than rollouts do."""

from dataclasses import replace

import numpy as np

from mapro_core.search.belief.constants import LEAST_TRUST
from mapro_core.search.belief.opinions import updated_opinions
from mapro_core.search.belief.posterior import Belief
from mapro_core.search.belief.rewards import Layout
from mapro_core.search.context import Search
from mapro_core.search.stages.score import gave_scores, score_cost, score_in_few_calls
from mapro_core.search.stages.trying.subjects import ROWS_PER_FAULT
from mapro_core.search.steps import Scored

DOUBT, DOUBT_MARGIN = 0.1, 0.02  # A choice is in doubt while a rival has this chance of being better by this much.


def score_if_worth_it(search: Search) -> Scored | None:
    history, pools = search.history, search.pools
    last = history.last_judged
    judged = {i for judgement in last.judgements.values() for i in judgement.pool} if last else set()
    if not search.task.options.judge or all(len(pool) == 1 or judged.issuperset(pool) for pool in pools.values()):
        return None
    if not search.task.options.always_judge:
        cost = score_cost(search.budget, {name: len(pool) for name, pool in pools.items()}, whole_tables=True)
        is_silent = last is not None and not gave_scores(last.judgements.values())
        if is_silent or _worth_in_rollouts(search) < cost.over(search.budget.rollout):
            return None
    step = score_in_few_calls(search)
    return step and replace(step, opinions=updated_opinions(history, step))


def _worth_in_rollouts(search: Search) -> float:
    """What the judge is expected to tell of the choices that are still in doubt.

    A gap between two candidates that is known to a variance v is worth 2 * noise / v rollouts, half on either. An
    opinion that correlates r with the truth adds r² / (1 - r²) times that. Between bundles it is less, because
    a few rollouts on a fault's own rows settle what many random ones would.
    """
    belief = Belief(search.task, search.history, search.pools)
    trust = belief.trust.mean
    if trust < LEAST_TRUST:
        return 0.0
    known = 0.0
    for name, draws in Layout(belief.terms, search.pools).effects(belief.view(search.rng).draws).nodes.items():
        gaps = draws - draws[:, [draws.mean(axis=0).argmax()]]
        in_doubt = (gaps > DOUBT_MARGIN).mean(axis=0) >= DOUBT
        most = np.inf if search.task.given[name] else ROWS_PER_FAULT
        known += float(np.minimum(most, 2 * belief.variance / gaps.var(axis=0)[in_doubt]).sum())
    return known * trust**2 / (1 - trust**2)
