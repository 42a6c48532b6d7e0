"""Which rows fail as things stand, and how each fault is doing."""

from dataclasses import replace

import pytest

from mapro_core.search.faults import failing_rows, statuses
from mapro_core.search.records import Candidate, Fault, Mutation
from mapro_core.search.steps import Blamed
from tests.search.scripted import Scripted
from tests.search.situations import DID_NOTHING, WORKED, add_rule, add_scores


def test_a_row_that_only_a_dropped_mutation_was_run_on_and_fixed_is_not_taken_to_pass():
    world = Scripted()
    history, row = world.history, world.task.splits.train[0].id
    adopted = add_rule(history, "A.")
    history.incumbent = (0, adopted)
    add_scores(world, (0, 1), [0.0])
    add_scores(world, (0, add_rule(history, "B.", replace(WORKED, aim=(row,)), parent=adopted)), [1.0])
    assert list(failing_rows(history)) == [row]


def test_a_row_that_passes_on_a_rerun_still_fails():
    world = Scripted()
    rows = add_scores(world, (0, 1), [0.0])
    first = world.history.trials[0]
    world.history.add_trial(replace(first, rollout=replace(first.rollout, score=1.0), rerun=True))
    assert tuple(failing_rows(world.history)) == rows


def test_a_row_that_failed_on_another_model_is_no_failure_of_the_incumbent():
    world = Scripted()
    world.history.add_candidate(Candidate(2, "router", "", "models", parent=1, edit=Mutation("model", model="small")))
    add_scores(world, (0, 2), [0.0])
    assert not failing_rows(world.history)


def with_a_fault():
    world = Scripted()
    rows = add_scores(world, (0, 1), [0.0] * 4)
    world.history.add(Blamed(round=1, faults=(Fault(0, "Lost.", "router", rows, 1),), shown=rows))
    return world, rows


@pytest.mark.parametrize(("passing", "status"), [(3, "fixed"), (2, "partly fixed"), (0, "open")])
def test_a_fault_is_fixed_once_three_quarters_of_its_rows_pass(passing, status):
    world, _ = with_a_fault()
    fix = add_rule(world.history, "A.", WORKED, fault=0)
    world.history.incumbent = (0, fix)
    add_scores(world, (0, fix), [1.0] * passing + [0.0] * (4 - passing))
    assert statuses(world.history, {fix}) == {0: status}


def test_a_fault_may_be_fixed_by_another_faults_mutation():
    world, _ = with_a_fault()
    add_rule(world.history, "A.", DID_NOTHING, fault=0)
    other = add_rule(world.history, "B.", WORKED)
    world.history.incumbent = (0, other)
    add_scores(world, (0, other), [1.0] * 4)
    assert statuses(world.history, {other}) == {0: "fixed"}


def test_a_fault_is_given_up_after_three_reports_but_not_in_the_round_that_first_finds_it():
    world, rows = with_a_fault()
    world.history.add(Blamed(round=2, shown=rows))
    world.history.add(Blamed(round=3, shown=rows, faults=(Fault(1, "Another cause.", "router", rows[:1], 3),)))
    assert statuses(world.history, ()) == {0: "given up", 1: "open"}
