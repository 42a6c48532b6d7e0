"""The pools of the default method: each agent's incumbent, and bundles of the mutations that worked."""

from collections.abc import Iterator, Sequence

import numpy as np

from mapro_core.models.cost import tokens_in
from mapro_core.search.belief.constants import PRICE_OF_DOUBLING
from mapro_core.search.belief.posterior import Belief, View
from mapro_core.search.context import Search
from mapro_core.search.history import History
from mapro_core.search.mutations.move import on_each_model
from mapro_core.search.records import Evidence, Pools
from mapro_core.search.reward_tables import Array
from mapro_core.search.steering.review_limits import past_the_limit

SURE_FIXES = 2  # rows fixed, with none broken
CLEAR_HARM = 1.5  # standard deviations below zero, at which a mutation that is already held is offered for removal


def untried(search: Search) -> list[int]:
    """The mutations in the pools that have yet to be run, and may be."""
    history, steering, pins = search.history, search.steering, search.steering.pins(search.history)
    held = history.held(history.incumbent)

    def is_due(candidate: int) -> bool:
        is_open = candidate not in history.evidence or candidate in history.to_retry
        if not (is_open and history.candidates[candidate].edit and candidate not in held):
            return False
        must_wait = steering.review == "all" and steering.undecided(history, history.halves(candidate))
        return candidate in steering.surviving(history, candidate)[1] and not must_wait

    return [i for name, pool in history.pools.items() if name not in pins for i in pool if is_due(i)]


def kept_candidates(search: Search, agent: str) -> tuple[int, ...]:
    """What stays in a pool from round to round: the incumbent, whole prompts, and what a person has put forward."""
    history = search.history
    whole = (c.id for c in history.candidates if c.agent == agent and c.parent is None and search.task.given[agent])
    kept = (*search.allowed((search.current(agent).id, *whole)), *search.put_forward(), *untried(search))
    return tuple(i for i in dict.fromkeys(kept) if history.candidates[i].agent == agent)


def on_offer(search: Search) -> tuple[list[int], tuple[int, ...]]:
    """The mutations that worked and may be adopted, and those that must wait for room in a later review."""
    history, steering = search.history, search.steering
    ruled_out, pins = history.held(history.incumbent) | history.refuted, steering.pins(history)
    worked = [
        mutation
        for mutation, evidence in history.evidence.items()
        if evidence.worked and mutation not in ruled_out and steering.permits(history, mutation)
    ]

    def rank(mutation: int) -> tuple[bool, float]:
        """Answers to the person's own faults come first, and then those that fix the most."""
        evidence = history.evidence[mutation]
        is_asked_for = any(history.faults[fault].decision for fault in history.candidates[mutation].answers)
        return not is_asked_for, -evidence.share * len(evidence.fixed) / max(1, len(evidence.failing))

    ranked = sorted((m for m in worked if history.candidates[m].agent not in pins), key=rank)
    deferred = past_the_limit(history, steering, search.round, ranked)
    return [mutation for mutation in worked if mutation not in deferred], deferred


def next_pools(search: Search, also: Sequence[int] = ()) -> tuple[Pools, Belief]:
    """The pools, and a belief that covers them and `also` these mutations."""
    history, pins = search.history, search.steering.pins(search.history)
    worked, _ = on_offer(search)
    offers = {name: [m for m in worked if history.candidates[m].agent == name] for name in history.pipeline.names}
    kept = {
        name: search.pools[name] if name in pins else search.allowed(kept_candidates(search, name)) for name in offers
    }
    covered = {
        name: (*kept[name], *(m for m in (*worked, *also) if history.candidates[m].agent == name)) for name in kept
    }
    belief = Belief(search.task, history, covered, [search.champion])
    view = belief.view(search.rng, measured=True)

    def pool(name: str) -> tuple[int, ...]:
        if name in pins:
            return kept[name]
        found = dict.fromkeys(kept[name])
        size = max(search.task.options.pool_size, len(found) + 1)  # There is always room for one bundle.
        for bundle in _bundles(search, view, name, offers[name]):
            found.update(dict.fromkeys(search.allowed([bundle])))
            if len(found) >= size:
                break
        return on_each_model(search, tuple(found), offers[name])

    return {name: pool(name) for name in offers}, belief


def token_prices(search: Search, pools: Pools) -> dict[str, Array]:
    """What each candidate's added length costs it, in score."""
    history = search.history
    return {name: -np.array([_price(search, history.roots[i], i) for i in pool]) for name, pool in pools.items()}


def _price(search: Search, before: int, after: int) -> float:
    history = search.history
    added = tokens_in(history.candidates[after].text) - tokens_in(history.candidates[before].text)
    whole = max(search.budget.rollout.tokens, sum(map(tokens_in, history.prompts(history.incumbent).values())))
    return PRICE_OF_DOUBLING * added / whole


def _bundles(search: Search, view: View, agent: str, offers: list[int]) -> Iterator[int]:
    """The likeliest to be chosen come first: those worth their tokens, all, the surest, no pairs, each alone."""
    history, current = search.history, search.current(agent).id
    root, held = history.roots[current], history.parts[current]
    # A prompt that a person wrote also competes just as they wrote it.
    yield from search.allowed(m for m in offers if history.candidates[m].origin == "person")[-1:]
    offers = [m for m in offers if history.roots[m] == root and not history.candidates[m].is_move]
    net_gain = {m: view.effect(m).mean - _price(search, history.candidates[m].parent or 0, m) for m in offers}
    worthwhile = [m for m in offers if net_gain[m] > 0]
    harmless = [m for m in held if not _is_harmful(history, view, m)]
    yield search.sound_bundle(root, harmless, worthwhile)
    yield search.sound_bundle(root, held, offers)
    yield search.sound_bundle(root, held, (m for m in offers if _is_sure(history.evidence[m])))
    yield search.sound_bundle(root, held, (m for m in worthwhile if history.candidates[m].pair is None))
    for mutation in sorted(offers, key=lambda m: -net_gain[m]):
        yield search.sound_bundle(root, held, [mutation])


def _is_sure(evidence: Evidence) -> bool:
    return len(evidence.fixed) >= SURE_FIXES and not evidence.broken


def _is_harmful(history: History, view: View, mutation: int) -> bool:
    """It clearly lowers the score, or all that it fixed was rows that have since been corrected."""
    if mutation not in history.evidence:
        return False
    effect = view.effect(mutation)
    is_void = mutation in history.to_retry and not history.evidence[mutation].worked
    return is_void or effect.mean < -CLEAR_HARM * effect.sd
