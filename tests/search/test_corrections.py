"""A training row whose answer is wrong, in a world where the right answers are known."""

import json
from dataclasses import replace

import numpy as np
import pytest

from mapro_core.data.rows import make_row
from mapro_core.search.belief.posterior import Belief
from mapro_core.search.faults import doubted_rows, failing_rows, looks
from mapro_core.search.steering.decisions import Decision, Steering
from tests.search.scripted import Scripted, rule

WRONG = make_row({"input": "train ticket about weather"}, "billing")
BAD_RULE = rule("weather", "billing")
MENDS = [Decision("correct", 0, json.dumps("general"), id=1, row=WRONG.id), Decision("aside", 0, id=1, row=WRONG.id)]


class Mislabelled(Scripted):
    def split(self, name, count):
        rows = super().split(name, count)
        return (WRONG, *rows) if name == "train" else rows


def bad_mutation(history):
    return next(c.id for c in history.candidates if c.edit and BAD_RULE in c.edit.new)


@pytest.mark.parametrize("mend", MENDS)
def test_the_row_stops_counting_as_it_was_in_faults_evidence_and_the_belief(mend):
    world = Mislabelled()
    before = world.go(until="try")
    bad, after = bad_mutation(before), before.under(Steering(decisions=(mend,)).answers)
    assert (before.evidence[bad].worked, before.evidence[bad].fixed, looks(before)[WRONG.id]) == (True, (WRONG.id,), 1)
    assert (after.evidence[bad].worked, after.evidence[bad].fixed, looks(after)[WRONG.id]) == (False, (), 0)
    assert after.faults[before.candidates[bad].fault].rows == ()
    assert WRONG.id in failing_rows(before) and WRONG.id not in failing_rows(after)
    assert bad in before.effects and bad not in after.effects
    beliefs = [Belief(world.task, history, {"reader": (0,), "router": (bad,)}) for history in (before, after)]
    assert beliefs[0].rollouts - beliefs[1].rollouts == sum(t.rollout.row == WRONG.id for t in before.trials) > 0
    then, now = (belief.view(np.random.default_rng(0)).effect(bad).mean for belief in beliefs)
    assert now < then / 2
    assert after.under({}).evidence == before.evidence


@pytest.mark.parametrize("mend", MENDS)
def test_a_rule_that_only_served_the_wrong_answer_is_neither_asked_about_nor_adopted(mend):
    world = Mislabelled()
    history = world.go(Steering("adopted"))
    steering = Steering("adopted", (mend,))
    assert bad_mutation(history) in history.asks
    assert bad_mutation(history) not in steering.waiting(history.under(steering.answers))
    world.go(replace(steering, review="none"))
    assert BAD_RULE not in world.champion["router"]
    assert history.test.after == 1
    scores = [t.rollout.score for s in history.steps if s.corrections for t in s.trials if t.rollout.row == WRONG.id]
    assert scores[-1:] == ([1] if mend.kind == "correct" else [])


def test_undoing_it_gives_the_mutation_its_evidence_back():
    world = Mislabelled()
    history = world.go(Steering("adopted"))
    found = history.evidence[bad_mutation(history)]
    others = (Decision("accept", card, id=n) for n, card in enumerate(set(history.asks) - {bad_mutation(history)}, 2))
    world.go(Steering("adopted", (MENDS[1], *others)), until="select")
    assert history.evidence[bad_mutation(history)] == found


def test_examples_that_hold_the_row_are_taken_out():
    world = Mislabelled(examples=True, rounds=1)
    world.mutate = lambda *_: {"edits": []}
    history = world.go(until="mutate")
    examples = next(c for c in history.candidates if c.origin == "rows")
    steering = Steering(decisions=(MENDS[0],))
    assert "weather" in examples.text
    assert "weather" not in steering.prompts(history.under(steering.answers), (0, examples.id))["router"]


@pytest.mark.parametrize("mend", MENDS)
def test_a_doubt_of_the_blamer_is_listed_until_a_person_settles_it(mend):
    world = Mislabelled()

    def doubting(sheet, request):
        faults = Scripted.blame(world, sheet, request)["faults"]
        [odd] = (fault for fault in faults if fault["fault"] == BAD_RULE)
        return {"faults": [fault for fault in faults if fault is not odd], "doubtful": odd["rows"]}

    world.blame = doubting
    history = world.go(until="blame")
    assert doubted_rows(history) == {WRONG.id: 1}
    assert doubted_rows(history.under(Steering(decisions=(mend,)).answers)) == {}
