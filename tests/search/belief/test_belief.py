"""What the belief makes of rollouts and of the judge's opinions."""

import numpy as np
import pytest

from mapro_core.search.belief import constants
from mapro_core.search.belief.posterior import Belief
from mapro_core.search.records import Candidate, Estimate, Evidence, Mutation
from tests.search.scripted import Scripted
from tests.search.situations import add_rule, add_scores


def view_of(world, *sets, measured=False):
    return Belief(world.task, world.history, {}, sets).view(np.random.default_rng(0), measured)


def test_a_rule_that_broke_rows_takes_the_blame_for_a_loss_that_it_shares_with_another():
    world, rows = Scripted(), tuple("abcdefgh")
    innocent = add_rule(world.history, "A.", Evidence(True, (), (), passing=rows))
    breaking = add_rule(world.history, "B.", Evidence(False, (), (), passing=rows, broken=rows), parent=innocent)
    add_scores(world, (0, 1), [1.0] * 12)
    add_scores(world, (0, breaking), [0.0] * 12)
    view = view_of(world)
    assert view.effect(breaking).mean < 4 * view.effect(innocent).mean


def test_half_of_a_pair_is_expected_to_harm():
    world = Scripted()
    sender, receiver = add_rule(world.history, "A.", parent=0, pair=2), add_rule(world.history, "B.", pair=2)
    view = view_of(world, (sender, receiver), (sender, 1))
    assert view.gain((0, 1), (sender, 1)).mean < -0.05 < view.gain((0, 1), (sender, receiver)).mean


def test_two_given_prompts_may_help_only_together():
    world = Scripted(agents={"reader": {"candidates": ("A.",)}, "router": {"candidates": ("B.",)}})
    world.go(until="review")
    for prompts, score in (((0, 1), 0.5), ((2, 1), 0.2), ((0, 3), 0.2), ((2, 3), 0.9)):
        add_scores(world, prompts, [score] * 20)
    view = view_of(world)
    assert view.gain((0, 1), (2, 1)).mean < -0.1 < 0.1 < view.gain((0, 1), (2, 3)).mean


def test_another_model_is_expected_to_matter_more_than_a_rule():
    world = Scripted()
    history, rule = world.history, add_rule(world.history, "A.")
    history.add_candidate(Candidate(3, "router", "", "models", parent=1, edit=Mutation("model", model="small")))
    view = view_of(world, (0, rule), (0, 3))
    assert view.effect(3).sd > 4 * view.effect(rule).sd


def test_the_judges_opinion_counts_in_the_combined_effect_and_never_in_the_measured():
    world = Scripted()
    liked = add_rule(world.history, "A.")
    world.history.opinions[liked] = Estimate(1.0, 0.5)
    assert view_of(world, (0, liked)).effect(liked).mean > 0.01
    assert view_of(world, (0, liked), measured=True).effect(liked).mean == 0


def test_a_mutation_gets_no_credit_for_rows_on_which_its_agent_did_not_run():
    world = Scripted()
    mutation = add_rule(world.history, "A.")
    add_scores(world, (0, 1), [0.0] * 12, agents=["reader"])
    add_scores(world, (0, mutation), [1.0] * 12, agents=["reader"])
    assert view_of(world).effect(mutation).mean == pytest.approx(0)


def test_a_long_run_is_fitted_on_its_first_and_latest_rollouts(monkeypatch):
    monkeypatch.setattr(constants, "FIRST_KEPT", 5)
    monkeypatch.setattr(constants, "LATEST_KEPT", 5)
    world = Scripted()
    add_scores(world, (0, 1), [1.0] * 5 + [0.0] * 30 + [1.0] * 5)
    assert view_of(world).predicted((0, 1)).mean > 0.85


def test_a_comparison_on_the_same_rows_is_surer_than_one_on_other_rows():
    def doubt(first):
        world = Scripted()
        mutation = add_rule(world.history, "A.")
        add_scores(world, (0, 1), [0.0, 1.0] * 12)
        add_scores(world, (0, mutation), [0.0, 1.0] * 12, first=first)
        return view_of(world).effect(mutation).sd

    assert doubt(first=0) < 0.7 * doubt(first=24)
