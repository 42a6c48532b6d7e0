"""The final test, on held-out rows."""

from dataclasses import replace

from mapro_core.models.budget import Caps
from mapro_core.models.cost import billing
from mapro_core.search.stages.test import final_test
from tests.search.scripted import Scripted
from tests.search.situations import add_rule, add_scores, search_of


def test_the_starting_prompts_are_scored_on_request_and_show_no_change():
    test = final_test(search_of(Scripted(always_test=True), "test")).test
    assert (test.before, test.after, test.interval) == (0.5, 0.5, (0, 0))


def test_rows_that_cost_more_than_the_training_rows_did_cannot_take_the_test_past_its_cap():
    world = Scripted(caps=Caps(2000, 0.02))
    world.reader = lambda request: f"{Scripted.reader(world, request)} in {request.user}"
    world.history.champion = (add_rule(world.history, "A.", parent=0), add_rule(world.history, "B."))
    measured = world.services.executor.rollout(world.champion, world.task.splits.train[0]).cost
    add_scores(world, world.history.start, [1.0], cost=replace(measured, dollars=0.85 * measured.dollars))
    world.gate.caps, search = Caps(2000), search_of(world, "test")
    with billing(search.budget.bill):
        assert final_test(search).test.rows >= 10
    assert search.budget.bill.total.dollars <= 0.02
