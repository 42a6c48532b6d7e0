"""Select: max-product over the round's rewards gives the incumbent (6 to 8)."""

import math
from dataclasses import replace
from itertools import takewhile

from mapro_core.pipeline.graph import Edge
from mapro_core.search.belief.constants import JUDGED_INTERPLAY
from mapro_core.search.belief.opinions import centred
from mapro_core.search.belief.posterior import Belief, View
from mapro_core.search.belief.rewards import Effects, Layout, interplay
from mapro_core.search.chosen_set import choose
from mapro_core.search.context import Search
from mapro_core.search.history import Round
from mapro_core.search.model_costs import with_model_prices
from mapro_core.search.pools import next_pools, on_offer, token_prices
from mapro_core.search.records import Pools, PromptSet, Scores, Selection, Tables
from mapro_core.search.reward_tables import Array, as_arrays, as_tables
from mapro_core.search.steering.review_limits import past_the_limit
from mapro_core.search.steps import Checked, Selected

LEAST_REWARD = 0.01  # keeps a pool that the judge gave only zeros from erasing every other preference
CONTRAST = 3  # The worst reward of a round is e to the minus this, so that the heatmaps use their whole scale.
LEAST_RANGE = 0.01  # of effects, so that candidates that hardly differ are not drawn far apart


def select_by_belief(search: Search) -> Selected | None:
    history = search.history
    if not _has_news(search):
        return None
    pools, belief = next_pools(search)
    layout = Layout(belief.terms, pools)
    combined, measured = belief.view(search.rng), belief.view(search.rng, measured=True)
    judged = judged_interplay(search, belief, pools)
    prices = with_model_prices(search, combined, pools, token_prices(search, pools))
    combined_effects = layout.effects(combined.mean[None], prices, judged)
    measured_effects, possible = layout.effects(measured.mean[None]), layout.effects(combined.draws, None, judged)
    temperature = max(combined_effects.widest, measured_effects.widest, LEAST_RANGE) / CONTRAST
    selection = Selection(
        pools,
        judged_tables(search, pools),
        combined_effects.rewards(temperature),
        history.incumbent,
        measured=measured_effects.rewards(temperature),
        spread=possible.spreads(),
        measured_spread=layout.effects(measured.draws).spreads(),
        trust=belief.trust if history.opinions else None,
        deferred=on_offer(search)[1],
    )
    selection = _decided(search, replace(selection, chosen=_preferred(search, selection)))
    chosen = selection.chosen
    progress = (
        combined.gain(history.incumbent, chosen).mean if search.task.mutable else _regret(combined, possible, chosen)
    )
    gain, predicted = combined.gain(history.start, chosen), combined.predicted(chosen)
    return _adopted(search, replace(selection, predicted=predicted, gain=gain, progress=progress))


def _preferred(search: Search, selection: Selection) -> PromptSet:
    """Ties go to the incumbent. The best reward is always 1, so an override of 1 is a tie too.

    That goes to the overridden candidate, unless the best builds on it. Otherwise its agent could never improve.
    """
    history, preferred = search.history, []
    for (name, pool), current in zip(selection.pools.items(), history.incumbent, strict=True):
        favourite = next((i for i in pool if search.steering.overrides.get((i,)) == 1), None)
        best = pool[selection.combined.nodes[name].index(1)]
        if favourite is None:
            preferred.append(current)
        else:
            is_same_prompt = history.roots[favourite] == history.roots[best]
            builds_on_it = is_same_prompt and history.held([favourite]) <= history.held([best])
            preferred.append(best if builds_on_it else favourite)
    return tuple(preferred)


def _has_news(search: Search) -> bool:
    """Something was tried, or since the last selection was judged, decided or lost.

    Under a margin every round has news, since one that mends nothing allows a cheaper model less.
    """
    if search.task.options.margin is not None:
        return True
    since = list(takewhile(lambda step: step.stage != "select", reversed(search.history.steps)))
    if search.history.asks or search.history.deferred or any(step.stage == "try" for step in since):
        return True
    was_lost = any(isinstance(step, Checked) and step.check.outcome == "lost" for step in since)
    return search.round > 0 and (was_lost or any(step.stage in ("score", "review") for step in since))


def select_by_judge(search: Search) -> Selected:
    """The paper's selection: judged rewards alone."""
    judged = judged_tables(search, search.pools)
    nodes, edges = as_arrays(search.task.pipeline, judged)
    floored = as_tables(
        {name: table.clip(LEAST_REWARD) for name, table in nodes.items()},
        {edge: table.clip(LEAST_REWARD) for edge, table in edges.items()},
    )
    return adopt(search, Selection(search.pools, judged, floored, search.history.incumbent))


def adopt(search: Search, selection: Selection) -> Selected:
    """Make the best set the incumbent, unless it holds mutations that a person wants to see first."""
    return _adopted(search, _decided(search, selection))


def _decided(search: Search, selection: Selection) -> Selection:
    """The best set under the person's decisions, of those that would not ask them about too many mutations."""
    history, steering = search.history, search.steering
    while True:
        choice = choose(history, steering, search.round, selection)
        pools, rewards = selection.pools, choice.tables[0]
        reward = {i: rewards[name][pools[name].index(i)] for name, i in zip(pools, choice.chosen, strict=True)}
        asks = steering.undecided(history, sorted(choice.chosen, key=lambda i: -reward[i]))
        too_many = [m for m in past_the_limit(history, steering, search.round, asks) if m not in selection.deferred]
        if not too_many:
            return replace(selection, chosen=choice.chosen, constraints=choice.constraints)
        selection = replace(selection, deferred=(*selection.deferred, *too_many))


def _adopted(search: Search, selection: Selection) -> Selected:
    selection = replace(selection, judged_score=_joint_score(search, selection))
    asks = search.steering.undecided(search.history, selection.chosen)
    return Selected(selection=selection, incumbent=None if asks else selection.chosen, asks=asks)


def judged_interplay(search: Search, belief: Belief, pools: Pools) -> dict[Edge, Array]:
    """What the judge saw in particular pairs, as far as it is trusted."""
    if not search.task.options.handoff_effects:
        return {}
    worth = JUDGED_INTERPLAY * belief.worth_of_opinion / belief.terms.opinion_scale
    tables = zip(search.task.pipeline.handoffs, judged_tables(search, pools).handoffs, strict=True)
    return {edge: worth * interplay(centred(table)) for edge, table in tables}


def _regret(view: View, possible: Effects, chosen: PromptSet) -> float:
    """What knowing the best set for certain is expected to add."""
    terms = view.terms
    own = terms.of_set(chosen)
    best = zip(view.draws, possible.best_sets(), strict=True)
    return sum(float(draw[terms.of_set(prompts)].sum() - draw[own].sum()) for draw, prompts in best) / len(view.draws)


def judged_tables(search: Search, pools: Pools) -> Tables:
    """The judge's latest scores, laid out by the present pools."""
    history = search.history
    latest = history.last_judged or Round(0)
    replaces = {history.written.get(d.id): i for i, d in search.steering.verdicts.items() if d.kind == "edit"}

    def pick(pool: tuple[int, ...], judged: tuple[int, ...], scores: Scores) -> Scores:
        known = dict(zip(judged, scores, strict=False))
        return tuple(known.get(i, known.get(replaces.get(i, i))) for i in pool)

    def node(name: str) -> Scores:
        found = latest.judgements.get(name)
        return pick(pools[name], found.pool, found.scores) if found else (None,) * len(pools[name])

    def handoff(source: str, target: str) -> tuple[Scores, ...]:
        found = latest.handoff_judgements.get((source, target))
        lines = dict(zip(found.source_pool, found.scores, strict=True)) if found else {}
        below = found.target_pool if found else ()
        return tuple(
            pick(pools[target], below, lines.get(i) or lines.get(replaces.get(i, i), ())) for i in pools[source]
        )

    return Tables({name: node(name) for name in pools}, tuple(handoff(*edge) for edge in history.pipeline.handoffs))


def _joint_score(search: Search, selection: Selection) -> float | None:
    """The product of the chosen set's judged rewards (3), over the cells that have one."""
    pipeline, judged = search.task.pipeline, selection.judged
    at = {name: selection.pools[name].index(i) for name, i in zip(pipeline.names, selection.chosen, strict=True)}
    cells = [judged.nodes[name][at[name]] for name in at]
    cells += [table[at[a]][at[b]] for (a, b), table in zip(pipeline.handoffs, judged.handoffs, strict=True)]
    scored = [cell for cell in cells if cell is not None]
    return math.prod(scored) if scored else None
