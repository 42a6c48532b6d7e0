from hypothesis import given
from hypothesis import strategies as st

from mapro_core.models.budget import Caps
from mapro_core.runs.budget import calls_left
from mapro_core.search.records import Step


def after(used, sent, cost=0.0):
    return Step(1, "score", calls=used, sent=sent, cost=cost)


def test_a_few_retries_leave_the_plan_as_it_was():
    assert calls_left(Caps(2000), after(500, 500)) == calls_left(Caps(2000), after(500, 540)) == 1460


def test_with_a_third_of_the_calls_failing_the_plan_leaves_room_for_their_retries():
    assert 600 < calls_left(Caps(2000), after(500, 750)) < 1250 * 2 / 3


def test_a_small_cap_keeps_no_slack():
    assert calls_left(Caps(299), None) == 299
    assert calls_left(Caps(300), None) == 294


def test_a_cap_on_cost_is_turned_into_calls_with_a_margin():
    assert calls_left(Caps(2000, 2.0), after(64, 64, 1.0)) == 51


@given(st.integers(1, 10**5), st.integers(0, 10**5), st.integers(0, 10**5), st.floats(0, 10))
def test_the_plan_never_reaches_past_a_cap(cap, used, sent, cost):
    left = calls_left(Caps(cap, 5.0), after(used, sent, round(cost, 6)))
    assert left == 0 or (max(used, sent) + left <= cap and (not sent or cost + left * cost / sent <= 5.0))
