from dataclasses import replace

import numpy as np
import pytest

from mapro_core.search.belief.posterior import Belief
from mapro_core.search.outcome import rises, rollouts_behind
from mapro_core.search.steering.decisions import Decision, Steering
from tests.search.scripted import ROUTER, Scripted, rule
from tests.search.test_loop import Format

REFUND, PARCEL = rule("refund", "billing"), rule("parcel", "shipping")


def card(history, text):
    return next(c.id for c in history.candidates if c.edit and text in c.edit.new)


def steering(review, *decisions):
    return Steering(review, tuple(Decision(*d, id=number) for number, d in enumerate(decisions, 1)))


def accepting(history, cards, but=()):
    return [("accept", i) for i in cards if i not in but]


@pytest.mark.parametrize("method", ["mapro", "paper"])
def test_when_every_mutation_is_reviewed_nothing_undecided_is_run(method):
    world = Scripted(method=method)
    history = world.go(Steering("all"))
    assert Steering("all").waiting(history)
    assert {request.system for request in world.requests if request.agent == "router"} == {ROUTER}


def test_a_person_is_asked_about_the_mutations_that_worked_with_their_evidence():
    world = Scripted()
    world.fix = lambda n, text, request: Scripted.fix(world, n, "Smile." if "parcel" in text else text, request)
    history = world.go(Steering("adopted"))
    waiting = Steering("adopted").waiting(history)
    assert [str(history.evidence[i]) for i in waiting] == ["fixes 2 of 2, breaks 0 of 8"] * 3
    assert history.incumbent == history.start


@pytest.mark.parametrize("review", ["all", "adopted"])
def test_a_veto_takes_one_mutation_out_of_a_bundle_and_it_never_returns(review):
    world = Scripted(rounds=3)
    history = world.go(Steering(review))
    vetoed, waiting = card(history, REFUND), Steering(review).waiting(history)
    world.go(steering(review, ("veto", vetoed, "We do no refunds."), *accepting(history, waiting, but=[vetoed])))
    assert history.finished
    assert (REFUND in world.champion["router"], f"3. {PARCEL}" in world.champion["router"]) == (False, True)
    assert "We do no refunds." in world.sheets("mutate")[1]["vetoed"]
    assert history.candidates[-1].stopped == "it repeats a vetoed mutation"


def test_a_rollback_after_the_end_keeps_the_other_mutations_and_can_be_undone():
    world = Scripted()
    history = world.go()
    router = steering("none", ("veto", card(history, REFUND))).prompts(history, history.champion)["router"]
    assert (REFUND in router, f"3. {PARCEL}" in router) == (False, True)
    assert Steering().prompts(history, history.champion) == world.champion


def test_an_edited_mutation_is_tried_in_place_of_the_proposed_one():
    world = Scripted(rounds=1)
    history = world.go(Steering("adopted"))
    edited, waiting = card(history, REFUND), Steering("adopted").waiting(history)
    mine = history.candidates[edited].text.replace(REFUND, f"{REFUND} Always.")
    world.go(steering("adopted", ("edit", edited, mine), *accepting(history, waiting, but=[edited])))
    assert world.champion["router"].count(REFUND) == world.champion["router"].count("Always.") == 1
    assert history.evidence[card(history, "Always.")].worked
    assert history.test.after == 1


def test_a_pin_is_in_the_champion_and_the_test_runs_with_it():
    world = Scripted()
    history = world.go(until="check")
    pinned = card(history, PARCEL)
    decided = steering("none", ("pin", pinned))
    world.go(decided)
    assert decided.prompts(history, history.champion)["router"] == history.candidates[pinned].text
    assert history.test.prompts[1] == pinned


def test_a_banned_candidates_own_change_is_in_no_later_prompt():
    world = Scripted()
    history = world.go(until="select")
    decided = steering("none", ("ban", card(history, PARCEL)))
    world.go(decided)
    router = decided.prompts(history, history.champion)["router"]
    assert (PARCEL in router, REFUND in router) == (False, True)


def test_a_fault_that_a_person_states_gets_a_tried_mutation():
    world = Scripted(rounds=1)
    world.blame = lambda *_: {"faults": []}
    world.go(until="survey")
    history = world.go(steering("none", ("blame", 1, PARCEL)))
    assert PARCEL in world.champion["router"]
    assert history.candidates[card(history, PARCEL)].fault == 0


def test_a_sentence_that_was_added_and_deleted_again_predicts_nothing():
    world = Scripted(rounds=1)
    history = world.go(until="try")
    added = card(history, REFUND)
    world.go(steering("none", ("write", added, ROUTER)), until="review")
    deleted = history.candidates[-1].id
    view = Belief(world.task, history, {"reader": (0,), "router": (added, deleted)}).view(np.random.default_rng(0))
    assert view.gain(history.start, (0, added)).mean > 0.05
    assert view.gain(history.start, (0, deleted)).mean == 0


def test_finishing_on_request_skips_to_the_final_checks():
    world = Scripted()
    world.go(until="select")
    history = world.go(Steering(finish=True))
    assert [step.stage for step in history.steps[-3:]] == ["stop", "check", "test"]
    assert history.test.after == 1


def test_an_edited_half_of_a_pair_is_tried_with_the_other_half():
    world = Format(rounds=1)
    history = world.go(Steering("adopted"))
    sender, receiver = Steering("adopted").waiting(history)
    mine = history.candidates[sender].text.replace("Use tags.", "Use tags, please.")
    world.go(steering("adopted", ("edit", sender, mine), ("accept", receiver)))
    assert (world.champion["reader"], history.test.after) == (mine, 1)


@pytest.mark.parametrize(
    ("second", "is_kept"),
    [("Always: send refund tickets to legal!", False), (REFUND, True)],
)
def test_a_vetoed_rule_stays_out_among_other_words_and_its_correction_comes_in(second, is_kept):
    world, first = Scripted(rounds=2), "Send refund tickets to legal."
    words = " They have the forms, the authority and the time to settle such a matter on the very same day."

    def wording(refund):
        return lambda n, text, request: Scripted.fix(world, n, refund + words if "refund" in text else text, request)

    world.fix = wording(first)
    history = world.go(Steering("all"))
    world.fix = wording(second)
    world.go(steering("none", ("veto", card(history, first))))
    assert ("refund" in world.champion["router"]) == is_kept
    assert (history.candidates[-1].stopped == "it repeats a vetoed mutation") != is_kept


def test_when_one_half_of_a_pair_goes_with_the_rule_it_builds_on_so_does_the_other():
    world = Scripted(rounds=2)
    history = world.go(until="check")
    halves = [
        {"fix": 1, "find": "refund tickets to billing", "text": "refund tickets to billing. Send hello tickets to a"},
        {"fix": 1, "find": "Write a note", "text": "Write a memo", "agent": "reader"},
    ]
    world.mutate = lambda *_: {"edits": halves}
    world.go(steering("none", ("blame", 1, "Memos are better.")), until="mutate")
    both = tuple(c.id for c in reversed(history.candidates[-2:]))
    assert "memo" in Steering().prompts(history, both)["reader"]
    assert "memo" not in steering("none", ("veto", card(history, REFUND))).prompts(history, both)["reader"]


def test_a_twin_takes_the_verdict_that_was_given_on_the_same_change():
    world = Scripted(rounds=1)
    history = world.go(Steering("all"))
    first = history.candidates[card(history, REFUND)]
    twin = len(history.candidates)
    history.add_candidate(replace(first, id=twin))
    history.pools["router"] += (twin,)
    assert twin not in Steering("all").waiting(history)
    assert steering("all", ("accept", first.id)).accepted_by(history, twin) == "person"
    assert not steering("all", ("edit", first.id, f"{ROUTER} Mine.")).permits(history, twin)
    assert REFUND not in steering("all", ("accept", first.id), ("veto", twin)).prompts(history, (0, first.id))["router"]


def test_a_later_verdict_on_an_edited_card_takes_the_persons_text_out():
    world = Scripted(rounds=1)
    history = world.go(Steering("adopted"))
    edited = card(history, REFUND)
    first = ("edit", edited, f"{ROUTER}\nMy first text.")
    world.go(steering("adopted", first), until="review")
    mine = card(history, "My first text.")
    assert steering("adopted", first).permits(history, mine)
    for later in (("veto", edited), ("accept", edited), ("edit", edited, f"{ROUTER}\nMy second text.")):
        assert not steering("adopted", first, later).permits(history, mine)


def test_a_veto_takes_one_mutation_out_of_a_pinned_prompt_and_the_pin_stands():
    world = Scripted()
    history = world.go(until="select")
    decided = steering("none", ("pin", history.incumbent[1]), ("veto", card(history, REFUND)))
    world.go(decided)
    assert history.prompts(history.test.prompts)["router"] == world.history.candidates[history.incumbent[1]].text
    assert [text in history.prompts(history.test.prompts)["router"] for text in (REFUND, PARCEL)] == [False, True]


def test_an_override_of_1_does_not_keep_its_agent_from_improving():
    world = Scripted()
    history = world.go(until="select")
    one = card(history, PARCEL)
    world.go(
        steering("none", ("override", one, "", None, 1.0), ("override", history.incumbent[1], "", None, 0.0)),
        until="review",
    )
    assert history.incumbent[1] == one
    world.go(steering("none", ("override", one, "", None, 1.0)))
    assert history.test.after == 1


def test_a_given_prompt_cannot_bring_a_vetoed_sentence_back():
    world = Scripted(agents={"router": {"candidates": (f"{ROUTER} Be kind. {REFUND}", f"{ROUTER} Be kind.")}})
    history = world.go(until="review")
    vetoed = len(history.candidates)
    world.go(steering("none", ("write", 1, f"{ROUTER}\n{REFUND}")), until="review")
    decided = steering("none", ("write", 1, f"{ROUTER}\n{REFUND}"), ("veto", vetoed))
    assert [decided.allows(history, given) for given in (2, 3)] == [False, True]


def test_each_rise_names_the_faults_that_it_came_from_and_each_card_its_rollouts():
    history = Scripted().go()
    [rise] = rises(history)
    assert (rise.round, history.steps[rise.step].stage, set(rise.faults)) == (1, "select", history.faults.keys())
    for mutation in rise.mutations:
        evidence, rollouts = history.evidence[mutation], rollouts_behind(history, mutation)
        assert [(before.score, after.score) for before, after in rollouts.values()] == [
            *[(0, 1)] * len(evidence.fixed),
            *[(1, 1)] * len(evidence.passing),
        ]
        assert history.effects[mutation].mean == pytest.approx(1 / 8, abs=0.06)  # Each fault is on one row in eight.
