"""Method `paper` is the published algorithm."""

from functools import cache

from mapro_core.search.steps import Mutated, Surveyed
from mapro_core.search.task import Refinement
from tests.search.scripted import Scripted


@cache
def finished():
    world = Scripted(method="paper", refinements=(Refinement("r", "Smile.", ("router",)),))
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
