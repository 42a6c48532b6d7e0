"""A search for the cheapest models within a margin."""

from dataclasses import replace

from mapro_core.models.budget import Caps
from mapro_core.models.prices import Price
from mapro_core.search.stages.cheaper.margin import is_mending
from mapro_core.search.steps import Checked
from tests.search.scripted import Scripted
from tests.search.situations import search_of
from tests.search.test_loop import KNOWS_THE_RULES

MOVE = 2  # the id of the router's move to the small model


class Small(Scripted):
    identity, price = "small", Price(0.3, 1.5)


def with_small_model(small, margin=0.2, **options):
    """The router may move. Some rows fail on any model, so the search never ends for lack of faults."""
    world = Scripted(rows=24, agents=KNOWS_THE_RULES, margin=margin, **options)
    world.task = replace(world.task, models={"router": ("small",)})
    world.gate.roster = replace(world.gate.roster, choices={"small": small})
    world.services = replace(world.services, roster=world.gate.roster)
    world.reader = lambda request: "Topic: none" if "invoice" in request.user else Scripted.reader(world, request)
    return world


def small_that_misses(*topics):
    small = Small()
    small.router = lambda request: "lost" if any(t in request.user for t in topics) else Scripted.router(small, request)
    return small


def test_an_equal_model_that_costs_less_is_promoted_and_ends_the_search():
    history = with_small_model(Small(), mutations=False).go()
    assert history.models(history.champion) == {"router": "small"}
    assert history.stopped == "nothing left to save: every agent is on its cheapest model"


def test_a_model_that_ruins_the_score_has_not_worked_and_leaves_nothing_to_save():
    history = with_small_model(small_that_misses("Topic"), mutations=False).go()
    assert not history.evidence[MOVE].worked
    assert history.stopped == "nothing left to save: no cheaper model came within reach of today's score"


def test_a_model_that_saves_next_to_nothing_is_not_checked():
    small = Small()
    small.price = Price(2.9, 14.5)
    assert not with_small_model(small, mutations=False).go().events(Checked)


def test_a_model_that_turns_out_to_cost_more_on_validation_rows_is_not_promoted():
    small = Small()
    plain = small.send
    small.send = lambda request: replace(plain(request), output_tokens=800 if "validation" in request.user else 2)
    history = with_small_model(small, mutations=False).go()
    assert {event.check.outcome for event in history.events(Checked)} == {"kept"}


def test_the_search_may_stand_on_a_cheaper_model_below_the_margin_while_it_mends_its_faults():
    world = with_small_model(small_that_misses("refund", "parcel"), margin=0.15)
    history = world.go(until="select")
    assert (history.models(history.incumbent), history.champion) == ({"router": "small"}, history.start)
    assert [is_mending(search_of(world, round=round)) for round in (1, 2)] == [True, False]


def test_trying_the_models_leaves_most_of_the_money_for_mending_prompts():
    world = with_small_model(Small(), margin=None, caps=Caps(110))
    world.go(until="survey")
    before = search_of(world).budget.rollouts
    world.go(until="try")
    assert search_of(world).budget.rollouts >= before / 2
