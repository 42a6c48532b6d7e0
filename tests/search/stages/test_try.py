"""What counts as a mutation that worked."""

from dataclasses import replace

import pytest

from mapro_core.search.records import Fault
from mapro_core.search.stages.try_mutations import try_these
from tests.search.scripted import Scripted, rule
from tests.search.situations import add_rule, add_scores, search_of
from tests.search.steering.test_steering import REFUND, card, steering
from tests.search.test_loop import Careless, Wordy, mutations


def refund_evidence(world):
    """Of the rule for refunds, tried on three of their rows."""
    history = world.history
    search = search_of(world, "try", round=1)
    search.roll_out((history.start, row) for row in world.task.splits.train[:24])
    rows = tuple(row.id for row in world.task.splits.train[:24:8])
    history.faults[0] = Fault(0, REFUND, "router", rows, 1, share=0.1)
    mutation = add_rule(history, REFUND, fault=0)
    return try_these(search, [mutation]).evidence[mutation]


def test_a_row_that_passes_on_a_rerun_with_no_mutation_does_not_count_as_fixed():
    world = Scripted()
    world.router = lambda request: "billing" if request.draw else Scripted.router(world, request)
    assert refund_evidence(world).fixed == ()


def test_where_rows_often_pass_by_luck_a_fix_must_do_better_than_luck():
    world = Scripted()
    add_scores(world, (0, 1), [0.0] * 12, first=30)
    for first in list(world.history.trials):
        world.history.add_trial(replace(first, rollout=replace(first.rollout, score=1.0), rerun=True))
    evidence = refund_evidence(world)
    assert (len(evidence.fixed), evidence.worked) == (2, False)


def test_a_tidying_that_breaks_a_row_has_not_worked():
    world = Wordy()
    world.shortened = lambda line: "3. Be good." if "refund" in line else Wordy.shortened(world, line)
    history = world.go()
    [tidying] = mutations(history, "tidy")
    assert not history.evidence[tidying.id].worked


class RareFraud(Scripted):
    rules, topics = {"fraud": "security"}, (*["hello"] * 47, "fraud")


def test_a_persons_rule_is_tried_on_rows_like_it_that_were_never_run():
    world = RareFraud()
    history = world.go(until="survey")
    world.go(steering("none", ("rule", 1, rule("fraud", "security"))), until="try")
    assert history.evidence[history.written[1]].fixed == (world.task.splits.train[-1].id,)


def test_a_refinement_for_no_fault_must_fix_three_rows_for_each_that_it_breaks():
    world = Scripted(rows=16)
    spoiled = ("ticket 4 ", "ticket 12 ", "ticket 5 ")
    world.router = lambda r: (
        "lost" if "Send" in r.system and any(t in r.user for t in spoiled) else Scripted.router(world, r)
    )
    world.reader = lambda request: f"{Scripted.reader(world, request)} in {request.user}"
    search = search_of(world, "try", round=1)
    search.roll_out((world.history.start, row) for row in world.task.splits.train)
    text = " ".join(rule(*pair) for pair in world.rules.items())
    lesson, written = (add_rule(world.history, text, origin=origin) for origin in ("knowledge", "mutator"))
    evidence = try_these(search, [lesson, written]).evidence
    assert (evidence[lesson].worked, evidence[written].worked) == (False, True)


@pytest.mark.parametrize(("rows", "tipped", "works"), [(16, 1, False), (16, 2, True), (200, 2, False)])
def test_a_habit_that_tips_one_row_or_a_small_share_of_them_has_not_worked(rows, tipped, works):
    world = Scripted(rows=rows)
    world.reader = lambda request: request.user
    right = {row.inputs["input"]: row.target for row in world.task.splits.train}
    failing = list(right)[:8]
    world.router = lambda r: next(
        "lost" if text in failing[tipped if "Be calm." in r.system else 0 :] else desk
        for text, desk in right.items()
        if r.user.rstrip().endswith(text)
    )
    search = search_of(world, "try", round=1)
    search.roll_out((world.history.start, row) for row in world.task.splits.train)
    habit = add_rule(world.history, "Be calm.", origin="knowledge")
    evidence = try_these(search, [habit]).evidence[habit]
    assert (len(evidence.fixed), evidence.worked) == (tipped, works)


def test_a_fix_that_breaks_more_than_it_gains_has_not_worked():
    history = Careless().go(until="try")
    evidence = history.evidence[card(history, "login")]
    assert evidence.fixed
    assert not evidence.worked


def test_reruns_end_once_six_have_shown_that_a_failing_row_fails_again():
    world = Scripted()
    add_scores(world, (0, 1), [0.0] * 6, first=30)
    for first in list(world.history.trials):
        world.history.add_trial(replace(first, rerun=True))
    assert refund_evidence(world).worked
    assert sum(trial.rerun for trial in world.history.trials) == 6
