"""When the incumbent is checked against the champion, and on which rows."""

from mapro_core.models.cost import Cost
from mapro_core.search.records import Check
from mapro_core.search.stages.check import check_by_evidence, check_by_mean
from mapro_core.search.steps import Checked, Stopped
from tests.search.scripted import Scripted
from tests.search.situations import add_rule, add_scores, search_of


def challenged(world):
    """The incumbent has a rule that makes no difference."""
    world.history.incumbent = (0, add_rule(world.history, "Smile."))
    return world


def check(world, at_once=True):
    event = check_by_evidence(search_of(world, "check", round=1), at_once)
    return event and event.check


def test_a_gain_too_small_to_show_waits_for_more_to_join_it():
    assert check(challenged(Scripted()), at_once=False) is None


def test_a_check_in_the_middle_of_a_run_takes_36_rows_at_most():
    assert check(challenged(Scripted())).rows == 36


def test_a_challenger_is_checked_only_once_before_the_end():
    world = challenged(Scripted())
    world.history.add(Checked(round=1, check=Check(world.history.incumbent, 8, 0.5, 0.5, "kept")))
    assert check(world) is None


def test_the_next_challenger_meets_other_rows_than_those_on_which_the_champion_survived():
    world = challenged(Scripted())
    world.history.add(Checked(round=1, check=Check((0, 1), 8, 0.5, 0.5, "kept")))
    check(world)
    assert world.history.trials[0].rollout.row == world.task.validation_rows[8].id


def test_replies_that_happen_to_be_shorter_are_no_saving():
    world = challenged(Scripted(rows=8))
    history = world.history
    history.champion = history.incumbent
    history.incumbent = (0, add_rule(history, "Smile more."))
    history.add(Stopped(round=1, stopped="done"))
    add_scores(world, history.champion, [1.0] * 8, "validation", cost=Cost(2, 200, 0.02))
    add_scores(world, history.incumbent, [1.0] * 8, "validation", cost=Cost(2, 100, 0.01))
    assert check(world).outcome == "kept"


def test_a_baseline_keeps_its_champion_on_a_tie():
    assert check_by_mean(search_of(challenged(Scripted(method="tpe")), "check")).check.outcome == "kept"
