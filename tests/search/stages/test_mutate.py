"""When the mutator is asked, and when examples are added."""

import pytest

from mapro_core.errors import MaproError
from mapro_core.models.calls import UnansweredError
from mapro_core.search.records import Fault
from mapro_core.search.stages.mutate import due_faults
from tests.search.scripted import Scripted
from tests.search.situations import DID_NOTHING, add_rule, search_of
from tests.search.steering.test_steering import steering
from tests.search.test_loop import Babbling


def examples_in(history):
    return [candidate for candidate in history.candidates if candidate.origin == "rows"]


def test_a_fault_that_a_person_stated_is_answered_twice_at_most():
    world, due = Scripted(), []
    world.history.faults[0] = Fault(0, "Mine.", "router", (), 1, decision=1)
    for line in ("A.", "B."):
        add_rule(world.history, line, DID_NOTHING, fault=0)
        due.append(len(due_faults(search_of(world, "mutate", steering("none", ("blame", 1, "Mine."))))))
    assert due == [1, 0]


def test_a_mutator_that_does_not_answer_pauses_the_run():
    def down(*_):
        raise UnansweredError("It is down.")

    world = Scripted()
    world.mutate = down
    with pytest.raises(MaproError, match="paused at the mutator"):
        world.go()


def test_examples_are_not_added_beside_the_first_rules():
    assert not examples_in(Scripted(examples=True).go(until="mutate"))


def test_a_veto_of_examples_ends_them_for_the_run():
    world = Babbling(examples=True, rounds=2)
    first = examples_in(world.go(until="mutate"))
    assert examples_in(world.go(steering("none", *(("veto", each.id) for each in first)))) == first


def test_a_weak_mutator_is_not_paid_while_examples_go_on_being_tried():
    world = Babbling(examples=True)
    world.router = lambda _: "general"
    assert world.go().round > 2
    assert len(world.asked("mutate")) == 4  # two rounds, each with its retry
