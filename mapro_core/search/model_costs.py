"""What a candidate's model costs it in score, so that max-product picks prompts and models together."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from mapro_core.execution.rollout import Turn
from mapro_core.models.cost import tokens_in
from mapro_core.models.moved_agents import moved
from mapro_core.search.belief.constants import PRICE_OF_DOUBLING
from mapro_core.search.belief.posterior import View
from mapro_core.search.belief.rewards import Layout
from mapro_core.search.context import Search
from mapro_core.search.records import Estimate, Pools, PromptSet
from mapro_core.search.reward_tables import Array
from mapro_core.search.steps import Tried

# The points of score that today's whole cost may be worth, from next to nothing to more than any score.
RATES = np.geomspace(0.01, 8, 30)
# How far below the margin the search may stand while it mends a cheaper model's faults. Each round in which no
# mutation works takes the next of these. A champion is never given this allowance.
ALLOWANCES = (0.4, 0.15, 0.0)


@dataclass(frozen=True)
class Offer:
    """The best set under some `prices`, with its models' cost as a share of today's, and its gain over today's."""

    prompts: PromptSet
    cost: float
    gain: Estimate
    prices: Mapping[str, Array]


class ModelCosts:
    """Each agent's cost on each of its models, as a share of a rollout of the starting set.

    It goes by the starting prompt and the turns seen so far. What mutations add is priced as in any search.
    """

    def __init__(self, search: Search) -> None:
        self._history = search.history
        dollars = {agent: _dollars(search, agent) for agent in search.task.pipeline.names}
        whole = sum(its[None] for its in dollars.values()) or 1.0
        self.shares = {agent: {model: cost / whole for model, cost in its.items()} for agent, its in dollars.items()}

    def of(self, candidate: int) -> float:
        return self.shares[self._history.candidates[candidate].agent][self._history.model_of(candidate)]

    def of_set(self, prompts: PromptSet) -> float:
        return sum(map(self.of, prompts))

    @property
    def least(self) -> float:
        return sum(min(its.values()) for its in self.shares.values())


def allowance(search: Search) -> float:
    if not search.editable or search.history.stopped:
        return 0.0
    tried = (step for step in search.history.events(Tried) if step.round)
    mended = {step.round for step in tried if any(found.worked for found in step.evidence.values())}
    fruitless_rounds = search.round - len(mended)
    return ALLOWANCES[min(fruitless_rounds, len(ALLOWANCES) - 1)]


def with_model_prices(search: Search, view: View, pools: Pools, prices: Mapping[str, Array]) -> Mapping[str, Array]:
    """`prices` are those of the candidates' tokens. Under a margin, a saving is worth what makes the cheapest set win
    that is within reach of today's score.
    """
    if not search.task.models:
        return prices
    costs, margin = ModelCosts(search), search.task.options.margin
    if margin is None:
        return {
            name: prices[name] - PRICE_OF_DOUBLING * np.array([*map(costs.of, pool)]) for name, pool in pools.items()
        }
    least = -margin - allowance(search)
    return next((o.prices for o in offers(search, view, pools, prices) if o.gain.mean > least), prices)


def offers(search: Search, view: View, pools: Pools, prices: Mapping[str, Array]) -> list[Offer]:
    """The sets that max-product chooses as a saving is made to count for more, the cheapest first.

    A rate alone can leap over a model in the middle. So each is also tried with no credit for the cheapest model's
    saving over the next, then for the two cheapest, and so on.
    """
    costs = ModelCosts(search)
    most_moves = max(map(len, search.task.models.values()))
    tables = {}
    for name, pool in pools.items():
        ascending, own = sorted(costs.shares[name].values()), np.array([*map(costs.of, pool)])
        least_counted = [ascending[min(place, len(ascending) - 1)] for place in range(most_moves)]
        tables[name] = np.array([prices[name] - rate * own.clip(least) for least in least_counted for rate in RATES])
    believed = np.tile(view.mean, (most_moves * len(RATES), 1))
    found: dict[PromptSet, Offer] = {}
    for at, prompts in enumerate(Layout(view.terms, pools).effects(believed, tables).best_sets()):
        if prompts not in found:
            gain = view.gain(search.history.start, prompts)
            found[prompts] = Offer(prompts, costs.of_set(prompts), gain, {name: t[at] for name, t in tables.items()})
    return sorted(found.values(), key=lambda offer: (offer.cost, -offer.gain.mean))


def _dollars(search: Search, agent: str) -> dict[str | None, float]:
    """For a rollout, by model. Models differ in how much they write and think, so each goes by its own turns."""
    history, place = search.history, search.history.start_of(agent)
    turns: dict[str | None, list[Turn]] = {}
    for trial in history.training.values():
        own = (turn for turn in trial.rollout.turns if turn.agent == agent)
        turns.setdefault(history.model_of(trial.prompts[place]), []).extend(own)
    every = [turn for its in turns.values() for turn in its]
    prompt, calls = history.candidates[place].text, len(every) / max(1, len(history.training))

    def dollars(model: str | None) -> float:
        if not (every and prompt):
            return 0.0
        read = tokens_in(prompt) + fmean(tokens_in(turn.input) for turn in every)
        written = fmean(tokens_in(turn.thinking + turn.transcript) for turn in turns.get(model) or every)
        with moved({agent: model} if model else {}):
            return calls * search.services.roster.expected("agent", round(read), round(written), agent).dollars

    return {model: dollars(model) for model in (None, *search.task.models.get(agent, ()))}
