"""When the default method ends, and what it skips."""

import pytest

from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.mutations import tidy
from mapro_core.search.records import Check, Selection, Tables
from mapro_core.search.steps import Blamed, Checked, Selected, Surveyed
from tests.search.scripted import Scripted
from tests.search.situations import WORKED, add_rule, add_scores, search_of
from tests.search.steering.test_review_limits import ManyRules, reviewed

NO_GAIN = "no fault worth its cost is left: nothing was gained in 3 rounds"


def after_rounds(progress, outcome=None, **options):
    """A search with failing rows, whose selections made this progress and whose checks had this outcome."""
    world = Scripted(**options)
    history, tables = world.history, Tables({}, ())
    world.go(until="review" if options else "survey")
    add_scores(world, history.start, [0.0] * 4, first=8)
    for round, gain in enumerate(progress, 1):
        history.add(Surveyed(round=round, trials=(history.trials[-1],)))
        history.add(Selected(round=round, selection=Selection({}, tables, tables, history.start, progress=gain)))
        if outcome:
            history.add(Checked(round=round, check=Check(history.start, 8, 0.5, 0.2, outcome)))
    return world


def ending(world):
    search = search_of(world, "stop")
    event = search.method.stages["stop"](search)
    return event and event.stopped


@pytest.mark.parametrize(
    ("progress", "outcome", "reason"),
    [([0, 0, 0], None, NO_GAIN), ([0.1, 0, 0], None, None), ([0.1, 0.1, 0.1], "lost", NO_GAIN)],
)
def test_it_ends_after_three_rounds_with_no_gain_and_a_gain_that_lost_its_check_is_none(progress, outcome, reason):
    assert ending(after_rounds(progress, outcome)) == reason


def test_it_does_not_end_with_a_mutation_untried():
    world = after_rounds([0, 0, 0])
    world.history.pools["router"] += (add_rule(world.history, "A."),)
    assert ending(world) is None


def test_fixed_pools_are_settled_after_two_rounds_with_little_left_to_gain():
    fixed = {"agents": {"router": {"candidates": ("Route.",)}}, "mutations": False}
    assert ending(after_rounds([0.1, 0], **fixed)) is None
    assert ending(after_rounds([0, 0], **fixed)).startswith("settled")


def test_it_ends_once_it_has_tidied():
    world = after_rounds([0.1])
    add_rule(world.history, "Shorter.", why=tidy.WHY)
    assert "have been tidied" in ending(world)


def test_it_ends_when_every_failing_row_has_been_examined_three_times():
    world = after_rounds([0.1])
    rows = add_scores(world, (0, 1), [0.0] * 4 + [1.0] * 44)[:4]
    for _ in range(3):
        world.history.add(Blamed(round=1, shown=rows))
    assert "4 failing rows resisted every fix" in ending(world)


def test_a_round_that_catches_up_on_a_review_pays_for_no_survey_or_blame():
    world = ManyRules(rounds=2)
    reviewed(world)
    assert not {"survey", "blame"} & {step.stage for step in world.history.rounds[2].steps}


def test_refinements_that_open_a_run_wait_for_the_first_rounds_check():
    world = Scripted()
    world.history.incumbent = (0, add_rule(world.history, "A.", WORKED, origin="knowledge"))
    add_scores(world, (0, 1), [0.0] * 12)
    add_scores(world, world.history.incumbent, [1.0] * 12)
    check = METHODS["mapro"].stages["check"]
    assert check(search_of(world, "check", round=0)) is None
    assert check(search_of(world, "check", round=1))
