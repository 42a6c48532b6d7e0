import pytest

from mapro_core.search.champion import Challenge
from mapro_core.search.records import Estimate

PROMISING, NOTHING = Estimate(0.3, 0.05), Estimate(0.0, 0.05)


def outcome(gains, expected=PROMISING, saving=0.0, against_start=False, is_last=False):
    return Challenge(gains, expected, saving, against_start, is_last, ends_run=is_last).outcome


def test_a_clear_gain_is_promoted_on_a_few_rows():
    assert outcome([1, 1, 1, 0, 0, 0, 0, 0], against_start=True) == "promoted"


@pytest.mark.parametrize("gains", [[0] * 40, [1, -1] * 20, [0.1, 0.2, -0.3]])
def test_no_promise_from_training_rows_promotes_without_a_gain_on_validation_rows(gains):
    assert outcome(gains, Estimate(0.9, 0.01)) is None
    assert outcome(gains, Estimate(0.9, 0.01), is_last=True) == "kept"


def test_a_gain_that_may_be_luck_does_not_replace_the_starting_prompts():
    assert outcome([1, -1] * 10 + [1], NOTHING, against_start=True, is_last=True) == "kept"


def test_the_same_score_is_promoted_only_for_a_clear_saving():
    assert outcome([0] * 20, NOTHING, saving=0.2, is_last=True) == "promoted"
    assert outcome([0] * 20, NOTHING, saving=0.03, is_last=True) == "kept"
    assert outcome([0] * 19 + [-1], NOTHING, saving=0.5, is_last=True) != "promoted"
    assert outcome([0] * 20, NOTHING, saving=0.2, is_last=True, against_start=True) == "kept"


def test_a_clear_loss_is_given_up_at_once():
    assert outcome([-1] * 6 + [0] * 2, Estimate(0.1, 0.05)) == "lost"
