"""Each reason for which a search ends, goes on or pauses."""

import pytest

from mapro_core.models.budget import BudgetError, Caps
from mapro_core.search.records import Candidate, Check, Fault
from mapro_core.search.stages.stop import nothing_to_fix, stop
from mapro_core.search.steering.decisions import Steering
from mapro_core.search.steps import Checked, Reviewed, Surveyed
from tests.search.scripted import Scripted
from tests.search.situations import add_rule, add_scores, search_of
from tests.search.steering.test_review_limits import ManyRules


def reason(world, own_reason=None, **state):
    event = stop(search_of(world, "stop", **state), lambda _: own_reason)
    return event and event.stopped


def test_a_search_with_nothing_to_choose_ends_after_its_first_rollouts():
    history = Scripted(mutations=False).go()
    assert (history.stopped.startswith("nothing to choose"), history.round) == (True, 0)


def test_a_search_ends_when_it_cannot_pay_for_another_round():
    assert [reason(Scripted(caps=Caps(calls)), round=1) for calls in (30, 300)] == ["budget spent", None]


@pytest.mark.parametrize(
    "review",
    [
        {"faults": (Fault(0, "Mine.", "router", (), 1, decision=1),)},
        {"returned": (1,)},
        {"corrections": {"row": None}},
        {"candidates": (Candidate(2, "router", "Mine.", "person", 1, 1),)},
    ],
    ids=["stated", "undid", "corrected", "wrote"],
)
def test_what_a_person_did_in_a_round_gets_one_more_round(review):
    world = Scripted()
    world.history.add(Surveyed(round=1))
    world.history.add(Reviewed(round=1, **review))
    assert [reason(world, "done", round=round) for round in (1, 2)] == [None, "done"]


def test_a_search_goes_on_while_mutations_wait_for_room_in_a_review():
    world = ManyRules()
    world.go(Steering("adopted"))
    assert reason(world, "done", steering=Steering("adopted")) is None


def test_a_few_passing_rows_do_not_show_that_nothing_is_left_to_fix():
    world = Scripted(rows=100)
    add_scores(world, (0, 1), [1.0] * 47)
    assert nothing_to_fix(search_of(world)) is None
    add_scores(world, (0, 1), [1.0], first=47)
    assert nothing_to_fix(search_of(world)) == "nothing left to fix: all 48 training rows tried pass"


def test_a_row_that_once_failed_must_pass_with_these_very_prompts():
    world = Scripted()
    first = add_rule(world.history, "A.")
    world.history.incumbent = (0, add_rule(world.history, "B.", parent=first))
    add_scores(world, (0, 1), [0.0])
    add_scores(world, (0, first), [1.0] * 48)
    assert nothing_to_fix(search_of(world)) is None
    add_scores(world, world.history.incumbent, [1.0])
    assert nothing_to_fix(search_of(world))


def test_a_search_that_runs_and_writes_nothing_for_three_rounds_ends():
    assert [reason(Scripted(), round=round) for round in (2, 3)] == [None, "stalled: nothing new to try"]


def test_a_cap_on_calls_that_cannot_buy_one_round_pauses():
    with pytest.raises(BudgetError, match="cannot buy one round"):
        Scripted(caps=Caps(20)).go()


def test_a_cap_that_cannot_buy_the_test_of_a_margin_pauses():
    with pytest.raises(BudgetError, match="The margin takes at least 35 test rows"):
        reason(Scripted(caps=Caps(200), margin=0.1))


def test_a_baseline_runs_out_of_patience_only_if_one_is_set():
    def ending(**options):
        world = Scripted(rows=8, method="tpe", **options)
        for round in range(1, 4):
            world.history.add(Checked(round=round, check=Check((0, 1), 8, 0.5, 0.5, "kept")))
        search = search_of(world, "stop", round=2)
        return search.method.stages["stop"](search)

    assert (ending(), ending(patience=3).stopped) == (None, "stalled: no gain on validation rows in 3 checks")


def test_a_request_to_finish_ends_a_search_that_has_more_to_gain():
    assert reason(Scripted(), round=1, steering=Steering(finish=True)) == "finished on request"
