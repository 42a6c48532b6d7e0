import re

import pytest

from mapro_core.models.budget import BudgetError, Caps
from mapro_core.models.calls import Reply
from tests.search.scripted import Scripted


class Dear(Scripted):
    """Each agent's reply takes 600 tokens, and each adviser thinks for 800 more than it writes."""

    def send(self, request):
        reply = super().send(request)
        written = 600 if request.role == "agent" else reply.output_tokens + 800
        return Reply(reply.text, input_tokens=reply.input_tokens, output_tokens=written)


@pytest.mark.parametrize("cap", [1.5, 2.5, 5.0])
def test_a_cap_in_dollars_buys_a_search_and_its_test_and_is_never_passed(cap):
    world = Dear(caps=Caps(2000, cap))
    test = world.go().test
    assert test.after > test.before
    assert test.rows >= 10
    assert world.gate.cost <= cap


def test_a_cap_too_small_for_a_useful_search_pauses_early_and_names_one_that_does():
    world = Dear(caps=Caps(2000, 0.4))
    with pytest.raises(BudgetError, match="too few for a useful search") as pause:
        world.go()
    assert world.gate.cost < 0.1
    assert not world.history.stopped
    world.caps = Caps(2000, float(re.search(r"to \$([\d.]+) or more", str(pause.value))[1]))
    test = world.go().test
    assert test.after > test.before


def test_short_replies_under_a_small_cap_get_the_whole_test():
    assert Scripted(caps=Caps(2000, 1.0)).go().test.rows == 48


def test_a_warm_cache_does_not_change_the_course_of_a_run_whose_cap_binds():
    cold = Dear(caps=Caps(2000, 1.5))
    cold.go()
    warm = Dear(caps=Caps(2000, 1.5), cache=cold.cache)
    warm.go()
    assert cold.history.stopped == "budget spent"
    assert warm.gate.cost == 0
    assert (warm.history.trials, warm.history.candidates) == (cold.history.trials, cold.history.candidates)


@pytest.mark.parametrize("method", ["mapro", "paper"])
@pytest.mark.parametrize("calls", [70, 90, 130, 200])
def test_a_small_cap_on_calls_is_kept_and_the_run_still_finishes(method, calls):
    world = Scripted(caps=Caps(calls), method=method)
    assert world.go().finished
    assert world.gate.sent <= calls
