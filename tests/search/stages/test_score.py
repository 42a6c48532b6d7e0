"""When the judge is paid."""

from dataclasses import replace

from mapro_core.models.budget import Caps
from mapro_core.models.prices import Price
from mapro_core.search.belief.posterior import Belief
from mapro_core.search.records import Estimate
from mapro_core.search.stages.score_sparingly import score_if_worth_it
from tests.search.scripted import Scripted
from tests.search.situations import add_rule, add_scores, search_of

RIVALS = {name: {"candidates": ("One.", "Two.", "Three.")} for name in ("reader", "router")}


def with_cheap_judge(**options):
    world, judge = Scripted(agents=RIVALS, mutations=False, **options), Scripted()
    judge.identity, judge.price = "judge", Price(0.01, 0.05)
    world.gate.roster = replace(world.gate.roster, roles={"judge": judge})
    world.services = replace(world.services, roster=world.gate.roster)
    return world, judge


def test_pools_that_the_judge_has_scored_are_not_scored_again():
    world, _ = with_cheap_judge(always_judge=True)
    world.go(until="score")
    assert score_if_worth_it(search_of(world, "score")) is None


def test_a_judge_that_gives_no_score_for_one_pool_is_asked_nothing_more():
    world, judge = with_cheap_judge()
    judge.judge_pool = lambda *_: "They all look fine."
    history = world.go(until="score")
    assert len(judge.requests) == 2
    history.pools["router"] += (add_rule(history, "New."),)
    assert score_if_worth_it(search_of(world, "score")) is None


def test_a_judge_whose_opinions_hardly_follow_the_results_is_not_paid_even_to_settle_a_close_choice(monkeypatch):
    world, _ = with_cheap_judge()
    world.go(until="survey")
    for prompts in zip(*world.history.pools.values(), strict=True):
        add_scores(world, prompts, [0.0, 1.0] * 4, first=4)
    assert score_if_worth_it(search_of(world, "score"))
    monkeypatch.setattr(Belief, "trust", Estimate(0.09, 0.05))
    assert score_if_worth_it(search_of(world, "score")) is None


def test_the_judge_is_not_asked_with_the_money_of_the_final_checks():
    world, _ = with_cheap_judge(always_judge=True)
    world.go(until="survey")
    world.caps = Caps(40)
    assert score_if_worth_it(search_of(world, "score")) is None
