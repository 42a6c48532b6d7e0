import itertools

import numpy as np
import pytest

from mapro_core.search.belief.posterior import Belief, Result
from mapro_core.search.belief.rewards import effect_tables
from mapro_core.search.records import Candidate, Edit, Estimate, Selection, Step
from mapro_core.search.selection import choose
from mapro_core.search.steering import Steering
from tests.search.scripted import Scripted

POOLS = {"a": (0, 2, 3, 4), "b": (1, 5, 6, 7)}
WORTH = {0: 0, 1: 0, 2: 0.15, 3: -0.15, 4: 0.0, 5: -0.1, 6: 0.2, 7: -0.1}


def fitted(judge_sign=0, rollouts=300, pools=POOLS):
    world, rng = Scripted({"a": "A.", "b": "B."}), np.random.default_rng(0)
    parents = {2: 0, 3: 0, 4: 0, 5: 1, 6: 1, 7: 1, 8: 6}
    made = [Candidate(i, "ab"[i > 4], f"{i}.", "mutator", 0, p, Edit("add", new=f"{i}.")) for i, p in parents.items()]
    opinions = {i: Estimate(5 * judge_sign * WORTH[i], 0.5) for i in range(2, 8)}
    world.history.add(Step(0, "mutate", candidates=tuple(made), opinions=opinions))
    sets = [tuple(int(rng.choice(pool)) for pool in POOLS.values()) for _ in range(rollouts)]
    results = [Result(s, str(n), 0.5 + WORTH[s[0]] + WORTH[s[1]] + rng.normal(0, 0.1)) for n, s in enumerate(sets)]
    return Belief(world.task, world.history, results, pools, [(0, 1), (2, 6), (0, 8)]), world


def test_fractional_results_give_the_effects_and_the_level():
    belief, _ = fitted()
    (gain,) = belief.gains([((0, 1), (2, 6))])
    assert gain.estimate.mean == pytest.approx(0.35, abs=0.06) and gain.probability > 0.99
    assert belief.predicted((2, 6)).mean == pytest.approx(0.85, abs=0.05)
    assert belief.measured_edits()[3].mean == pytest.approx(-0.15, abs=0.08)
    assert 8 not in belief.measured_edits()


def test_an_untried_mutation_inherits_its_parents_evidence():
    assert fitted()[0].gains([((0, 1), (0, 8))])[0].estimate.mean > 0.1


def test_trust_follows_how_well_the_judge_predicted():
    assert fitted(1)[0].trust.mean > fitted(0)[0].trust.mean > fitted(-1)[0].trust.mean


def test_thompson_draws_have_the_posteriors_mean_and_spread():
    belief, _ = fitted(1, rollouts=25)
    contrast = (belief.design.of_sets([(2, 6)]) - belief.design.of_sets([(0, 1)])).toarray()[0]
    drawn = belief.draws(np.random.default_rng(1), 6000) @ contrast
    exact = belief.gains([((0, 1), (2, 6))])[0].estimate
    assert (drawn.mean(), drawn.std()) == pytest.approx((exact.mean, exact.sd), rel=0.05)


def test_the_best_product_of_rewards_is_the_best_sum_of_effects():
    belief, world = fitted(rollouts=5)
    sets = list(itertools.product(*POOLS.values()))
    for draw in belief.draws(np.random.default_rng(2), 20):
        best = sets[int((belief.design.of_sets(sets) @ draw).argmax())]
        effects = effect_tables(belief.design, POOLS, draw[None], {})
        rewards = effects.rewards(0.05)
        assert effects.best_sets() == [best]
        assert choose(world.history, Steering(), Selection(POOLS, rewards, rewards, (0, 1))) == best
