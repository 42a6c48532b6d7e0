import math

import pytest

from benchmarks.arena.curves import Point, cost_ratio, cost_to_reach, held_out, score_at

RISING = [Point(0, 0.4), Point(0.1, 0.7), Point(0.3, 0.9)]
FALLING_BACK = [Point(0, 0.4), Point(0.1, 0.9), Point(0.2, 0.6)]
FREE = [Point(0, 0.4), Point(0, 0.7)]
FLAT = [Point(0, 0.4), Point(0.2, 0.4)]


@pytest.mark.parametrize("curve", [RISING, FALLING_BACK, FREE])
def test_a_curve_scores_one_against_itself(curve):
    assert cost_ratio(curve, curve) == 1


@pytest.mark.parametrize("curve", [RISING, FLAT])
def test_there_is_no_ratio_against_a_flat_curve(curve):
    assert cost_ratio(curve, FLAT) is None


def test_a_curve_that_never_gets_there_costs_infinitely_more():
    assert cost_ratio(FLAT, RISING) == math.inf


def test_both_sides_pay_what_they_had_spent_on_first_reaching_the_score():
    assert cost_to_reach(RISING, 0.8) == 0.3
    assert cost_ratio(FALLING_BACK, RISING) == pytest.approx(1 / 3)
    assert cost_ratio(RISING, FALLING_BACK, 0.9) == pytest.approx(3)


def test_the_score_at_a_cost_is_that_of_the_standing_pick_not_the_best():
    assert [score_at(FALLING_BACK, cost) for cost in (0.05, 0.1, 5)] == [0.4, 0.9, 0.6]


def test_held_out_scoring_is_free_and_prices_the_prompts(new_run):
    run = new_run()
    found = held_out(run.task, run.meter, run.task.start)
    assert run.bill.spend.dollars == 0
    run.rollouts(run.task.start, run.task.held_out)
    assert found.cost_per_1000_rows == pytest.approx(run.bill.spend.dollars * 1000 / len(found.scores))
