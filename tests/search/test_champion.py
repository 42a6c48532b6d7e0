import math

import pytest

from mapro_core.search.champion import Challenge, CheaperChallenge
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


def test_a_saving_is_promoted_only_once_every_row_has_been_run():
    assert outcome([0] * 6, NOTHING, saving=0.2) is None


def test_a_small_loss_is_given_up_only_on_the_last_row():
    gains = [-1, -1, -1] + [1] + [0] * 6
    assert [outcome(gains, Estimate(0.0, 0.2), is_last=is_last) for is_last in (False, True)] == [None, "lost"]


@pytest.mark.parametrize(
    ("against_start", "is_last", "ends_run", "needed"),
    [(False, False, False, 0.9), (False, True, False, 0.7), (True, True, False, 0.95), (True, True, True, 0.9)],
)
def test_the_starting_prompts_and_an_early_sample_ask_for_more_certainty(against_start, is_last, ends_run, needed):
    promises = (Estimate(mean / 100, 0.05) for mean in range(30))
    challenges = [Challenge([1, -1] * 10 + [1], each, 0.0, against_start, is_last, ends_run) for each in promises]
    least = min(challenge.probability for challenge in challenges if challenge.outcome == "promoted")
    assert needed <= least < needed + 0.04


def test_only_part_of_a_gain_on_training_rows_is_expected_on_other_rows():
    """Validation rows that lose just that part leave the odds even, if both are known equally well."""
    expected = Estimate(0.1, math.sqrt(0.5 / 10**2 - 0.035**2 - 0.02**2))
    assert Challenge([-0.07] * 10, expected, 0.0, False, False, False).probability == pytest.approx(0.5)


def test_a_few_equal_small_gains_are_not_certain():
    assert outcome([0.1] * 3, NOTHING) is None


def test_a_cheaper_set_is_promoted_only_on_all_rows_and_within_the_margin():
    assert CheaperChallenge([0] * 16, 0.1, is_last=False).outcome is None
    assert CheaperChallenge([0] * 40, 0.1, is_last=True).outcome == "promoted"
    assert CheaperChallenge([0] * 36 + [-1] * 4, 0.1, is_last=True).outcome == "kept"
    assert CheaperChallenge([-1] * 8 + [0] * 8, 0.1, is_last=False).outcome == "kept"
