"""What a person's decisions do to the pools."""

from mapro_core.search.records import Estimate
from tests.search.scripted import ROUTER, Scripted
from tests.search.situations import add_rule
from tests.search.steering.test_steering import REFUND, card, steering


def test_undoing_a_veto_brings_its_mutation_back_into_the_pool():
    world = Scripted()
    history = world.go(until="select")
    vetoed = card(history, REFUND)
    world.go(steering("none", ("veto", vetoed)), until="review")
    history.pools["router"] = (history.incumbent[1],)
    world.go(until="review")
    assert vetoed in history.pools["router"]


def test_a_mutation_of_a_prompt_that_lost_a_rule_to_a_veto_still_competes_without_that_rule():
    world = Scripted()
    history = world.go(until="survey")
    vetoed = add_rule(history, "Offer a voucher.")
    later = add_rule(history, "Mention the plan.", parent=vetoed)
    history.pools["router"] += (later,)
    world.go(steering("none", ("veto", vetoed)), until="review")
    assert f"{ROUTER}\nMention the plan." in [history.candidates[i].text for i in history.pools["router"]]


def test_an_edited_mutation_keeps_the_judges_opinion_of_the_proposed_one():
    world = Scripted()
    history = world.go(until="try")
    edited = card(history, REFUND)
    history.opinions[edited] = Estimate(0.7, 0.5)
    world.go(steering("none", ("edit", edited, f"{ROUTER}\nMine.")), until="review")
    assert history.opinions[history.written[1]] == Estimate(0.7, 0.5)
