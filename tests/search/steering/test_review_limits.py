from collections import Counter
from dataclasses import replace

import pytest

from mapro_core.models.budget import Caps
from mapro_core.search.steering import review_limits
from mapro_core.search.steering.decisions import Decision, Steering
from tests.search.scripted import Scripted


class ManyRules(Scripted):
    """Twelve faults, all found in the first round."""

    rules = {f"topic{letter}": f"desk{letter}" for letter in "abcdefghijkl"}  # noqa: RUF012
    topics = tuple(rules)

    def __init__(self, **options):
        super().__init__(caps=Caps(5000, 50.0), **options)


def reviewed(world, verdict="accept"):
    """Run to the end, and return the round in which each card was shown."""
    steering, shown = Steering("adopted"), {}
    while cards := steering.waiting(world.go(steering)):
        assert world.history.held(world.history.incumbent) <= shown.keys()
        assert shown.keys().isdisjoint(cards)
        shown.update(dict.fromkeys(cards, world.history.round))
        made = (Decision(verdict, card, id=number) for number, card in enumerate(cards, len(steering.decisions) + 1))
        steering = replace(steering, decisions=(*steering.decisions, *made))
    return shown


def test_mutations_past_a_rounds_limit_wait_unadopted_and_are_asked_about_in_the_next():
    world = ManyRules()
    history = world.go(Steering("adopted"))
    deferred = history.deferred
    assert (len(history.asks), len(deferred)) == (8, 4)
    shown = reviewed(world)
    assert Counter(shown.values()) == {1: 8, 2: 4}
    assert history.held(history.champion) == shown.keys() >= set(deferred)
    assert all(history.evidence[card].worked for card in shown)
    assert history.test.after == 1


def test_vetoes_bring_up_no_more_cards_than_a_round_has_room_for():
    assert max(Counter(reviewed(ManyRules(rounds=2), "veto").values()).values()) == 8


@pytest.mark.parametrize("method", ["mapro", "paper"])
def test_at_the_runs_limit_the_search_ends_with_only_what_was_accepted(method, monkeypatch):
    monkeypatch.setattr(review_limits, "MOST_IN_A_ROUND", 1)
    monkeypatch.setattr(review_limits, "MOST_IN_A_RUN", 2)
    world = Scripted(method=method)
    shown = reviewed(world)
    assert list(Counter(shown.values()).values()) == [1, 1]
    assert world.history.stopped.startswith("review limit reached")
    assert world.history.held(world.history.champion) <= shown.keys()


def test_with_no_review_there_is_no_limit():
    assert len(ManyRules(rounds=1).go().adopted) == 12


def test_finishing_during_a_review_adopts_what_was_accepted_and_asks_nothing_more():
    world = Scripted()
    first, *_ = world.go(Steering("adopted")).asks
    history = world.go(Steering("adopted", (Decision("accept", first, id=1),), finish=True))
    assert history.finished
    assert history.held(history.incumbent) == {first}
