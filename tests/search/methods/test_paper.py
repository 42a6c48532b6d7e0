"""Method `paper` is the published algorithm."""

from functools import cache

import pytest

from mapro_core.models.budget import Caps
from mapro_core.search.fitted_refinements import FittedRefinement
from mapro_core.search.methods.measured_only import training_means
from mapro_core.search.mutations.briefing import copy_guard
from mapro_core.search.mutations.small_edits import propose
from mapro_core.search.steps import Mutated, Surveyed
from tests.search.scripted import Scripted
from tests.search.situations import add_rule, add_scores, search_of


@cache
def finished():
    world = Scripted(method="paper", refinements=(FittedRefinement("r", "Smile.", ("router",)),))
    world.go()
    return world


def test_the_first_pool_holds_variants_and_later_ones_the_incumbent_and_small_edits():
    first, second, *_ = finished().history.events(Mutated)
    assert [{c.edit.kind for c in event.candidates} for event in (first, second)] == [{"variant"}, {"edit"}]
    assert {len(pool) for event in (first, second) for pool in event.pools.values()} == {5}


def test_demonstrations_are_prompts_that_passed_and_perturbed_copies():
    shown = finished().history.rounds[1].demonstrations["router"]
    assert all("You route tickets." in example.prompt for example in shown.good)
    assert ["Do whatever." in example.prompt for example in shown.bad] == [True]
    assert "Do whatever." in finished().asked("judge_pool")[1].user


def test_the_critic_sees_the_pool_and_its_rewards():
    assert '"C5":' in finished().sheets("criticise")[0]["rewards"]


def test_the_judge_gets_a_desirable_response_and_never_the_right_answer():
    sheets = finished().sheets("judge_pool")
    assert all("output_that_worked" in sheet and "right_final_answer" not in sheet for sheet in sheets)


def test_each_round_runs_a_batch():
    assert {len(event.trials) for event in finished().history.events(Surveyed)[1:]} == {5}


def test_blame_travels_upstream_to_the_mutator():
    blames = finished().history.blames
    assert [(blame.agent, blame.accuser) for blame in blames[:2]] == [("router", None), ("reader", "router")]
    assert "It is vague." in finished().sheets("mutate_small")[0]["fault:1"]


def test_it_takes_nothing_from_the_knowledge_base():
    assert not any("Smile" in request.text for request in finished().requests)


def test_it_stops_when_three_checks_bring_no_gain():
    assert finished().history.stopped == "stalled: no gain on validation rows in 3 checks"


def test_the_judge_is_shown_three_demonstrations_of_a_kind_at_most():
    assert max(len(shown.good) for past in finished().history.rounds for shown in past.demonstrations.values()) == 3


def test_a_given_prompt_stays_in_the_pool_until_a_selection_has_seen_it():
    world = Scripted(method="paper", agents={"router": {"candidates": ("Route.",)}})
    assert 2 in world.go(until="mutate").pools["router"]


def test_a_small_budget_gets_fewer_mutations_so_that_a_whole_round_can_be_paid_for():
    assert len(Scripted(method="paper", caps=Caps(70)).go(until="mutate").pools["router"]) < 5


@pytest.mark.parametrize(
    ("texts", "reason"),
    [(["word " * 130], "and the most is 600"), (["Be kind."] * 2, "it repeats an earlier mutation")],
)
def test_an_edit_is_small_and_unlike_its_rivals(texts, reason):
    world = Scripted(method="paper")
    edits = [{"fix": n, "find": "Be fair.", "put": "below", "text": text} for n, text in enumerate(texts, 1)]
    world.mutate_small = lambda *_: {"edits": edits}
    search = search_of(world, "mutate")
    assert reason in propose(search, search.current("router"), 2, "", 0, copy_guard(search))[-1].stopped


def test_a_baseline_compares_only_sets_that_ran_a_whole_minibatch():
    world = Scripted(method="tpe")
    add_scores(world, (0, 1), [0.5] * 10)
    add_scores(world, (0, add_rule(world.history, "Lucky.")), [1.0] * 2)
    assert training_means(search_of(world)) == {(0, 1): 0.5}
