import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapro_core.models.budget import Caps
from mapro_core.models.cost import Cost
from mapro_core.runs.services.funds import funds, outage_loss
from mapro_core.search.steps import Scored


def after(used, sent, worth=0.0, paid=0.0):
    return Scored(calls=used, sent=sent, cost=paid, worth=Cost(used, 0, worth))


def test_a_few_lost_calls_leave_the_plan_as_it_was():
    caps = Caps(2000, 5.0)
    assert funds(caps, after(500, 500, 1.0, 1.0)) == funds(caps, after(500, 540, 1.0, 1.09))
    assert funds(caps, after(500, 500, 1.0, 1.0)).left == Cost(1460, math.inf, pytest.approx(3.9))


def test_a_warm_cache_leaves_the_plan_as_it_was():
    assert funds(Caps(2000, 5.0), after(500, 0, 2.0, 0.0)) == funds(Caps(2000, 5.0), after(500, 500, 2.0, 2.0))


def test_with_a_third_of_the_calls_lost_the_plan_leaves_room_for_their_retries():
    assert 600 < funds(Caps(2000), after(500, 750)).left.calls < 1250 * 2 / 3


def test_an_outage_costs_what_it_lost_and_is_not_expected_again():
    steps = [after(60, 60), after(100, 297), after(150, 347)]
    assert outage_loss(steps).calls == 197
    assert outage_loss([after(60, 90), after(200, 300), after(300, 450)]).calls == 0
    assert funds(Caps(2000), steps[-1], 197).left.calls == 2000 - 347


def test_a_small_cap_on_calls_keeps_nothing_back():
    assert (funds(Caps(299)).left.calls, funds(Caps(300)).left.calls) == (299, 294)


@given(st.integers(1, 10**5), st.integers(0, 10**5), st.integers(0, 10**5), st.floats(0, 10), st.floats(0, 10))
def test_the_plan_never_reaches_past_a_cap(cap, used, sent, worth, paid):
    left = funds(Caps(cap, 5.0), after(used, sent, worth, paid)).left
    assert left.calls <= max(0, cap - max(used, sent))
    assert left.dollars <= max(0, 5.0 - max(worth, paid))
