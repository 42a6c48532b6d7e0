import re
from dataclasses import replace

import pytest

from mapro_core.models.budget import BudgetError, Caps
from mapro_core.models.calls import Reply
from mapro_core.models.cost import Cost
from mapro_core.search.spending import FinalChecks
from tests.search.scripted import Scripted
from tests.search.situations import add_rule, add_scores, search_of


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


def budget_for(caps, most=0.0, **options):
    """After rollouts that cost two calls and a cent each."""
    world = Scripted(rows=120, caps=caps, **options)
    add_scores(world, world.history.start, [1.0] * 4, cost=Cost(2, 100, 0.01), most=most)
    return search_of(world).budget


@pytest.mark.parametrize(
    ("calls", "mutations", "expected"),
    [(30, True, (2, 4)), (200, True, (4, 15)), (200, False, (15, 15)), (20_000, True, (24, 120))],
)
def test_the_final_checks_take_their_share_of_the_cap_within_limits(calls, mutations, expected):
    assert budget_for(Caps(calls), mutations=mutations).final_checks == FinalChecks(*expected)


def test_the_search_leaves_the_money_for_the_last_check_and_the_test():
    assert budget_for(Caps(200)).spare.calls == 200 - 4 * (4 + 15)


def test_the_last_check_may_take_half_of_the_tests_money_but_not_that_of_its_least_rows():
    assert budget_for(Caps(200)).for_last_check.calls == 200 - 4 * 8
    assert budget_for(Caps(70)).for_last_check.calls == 70 - 4 * 4


def test_what_the_gate_sets_aside_for_one_call_is_never_planned_on():
    assert budget_for(Caps(200, 1.0), most=0.1).left.dollars == pytest.approx(
        budget_for(Caps(200, 1.0)).left.dollars - 0.1
    )


def test_the_test_is_sized_for_prompts_that_have_grown():
    assert budget_for(Caps(2000, 1.0)).test_rows == 13  # 15 at today's cost


def test_an_advisers_cost_is_learned_from_its_last_call():
    world = Dear()
    spent = world.go(until="blame").steps[-1].advice
    assert search_of(world).budget.advice("blame") == spent


def test_among_several_models_the_checks_are_sized_by_todays_if_those_cost_more():
    world = Scripted()
    world.task = replace(world.task, models={"router": ("small",)})
    add_scores(world, world.history.start, [1.0] * 4, cost=Cost(2, 100, 0.01))
    add_scores(world, (0, add_rule(world.history, "Cheap.")), [1.0] * 30, cost=Cost(2, 100, 0.001))
    assert search_of(world).budget.rollout.dollars == pytest.approx(0.01)
