import numpy as np
import pytest

from mapro_core.search.statistics import compare, detectable_gain, mean_band, paired_interval, verdict


def test_tangos_interval_matches_the_textbook_example():
    # Agresti's approval survey: of 1,600 people, 150 turned against and 86 in favour.
    before, after = [1.0] * 150 + [0.0] * 86 + [1.0] * 1364, [0.0] * 150 + [1.0] * 86 + [1.0] * 1364
    assert paired_interval(before, after) == pytest.approx((-0.059, -0.021), abs=6e-4)


@pytest.mark.parametrize("rows", [5, 12, 40])
@pytest.mark.parametrize("fractional", [False, True])
def test_noise_is_seldom_called_a_gain(rows, fractional):
    scores = np.random.default_rng(0).random((400, 2, rows))
    scores = scores if fractional else scores.round()
    assert np.mean([paired_interval(*pair)[0] > 0 for pair in scores.tolist()]) <= 0.05


def test_a_few_equal_fractional_gains_are_not_certain():
    assert paired_interval([0.5] * 3, [0.6] * 3)[0] < 0


def test_no_gain_is_claimed_if_unscored_rows_could_reverse_it():
    assert verdict(compare((), [0.0] * 6, [1.0] * 6)).startswith("A reliable gain")
    doubtful = compare((), [0.0] * 6 + [1.0] * 6, [1.0] * 6 + [None] * 6)
    assert (doubtful.rows, doubtful.unscored) == (6, 6)
    assert verdict(doubtful).startswith("No reliable gain")
    assert compare((), [None], [1.0]) is None


def test_the_detectable_gain_is_one_that_the_interval_would_show():
    assert detectable_gain(10) == 0.4
    assert (
        paired_interval([0.0] * 10, [1.0] * 4 + [0.0] * 6)[0]
        > 0
        > paired_interval([0.0] * 10, [1.0] * 3 + [0.0] * 7)[0]
    )


def test_a_band_on_few_rows_is_wide():
    assert mean_band([1.0, 1.0]) == pytest.approx((1, 0.342, 1), abs=1e-3)


@pytest.mark.parametrize(("rows", "rare"), [(25, 0.1), (12, 0.2), (60, 0.05), (25, 0.13)])
def test_small_gains_that_hide_a_rare_large_loss_are_seldom_called_a_gain(rows, rare):
    lost = np.random.default_rng(0).random((1000, rows)) < rare
    after = np.where(lost, 0.0, 1.0)
    assert np.mean([paired_interval([1 - rare] * rows, scores)[0] > 0 for scores in after.tolist()]) <= 0.04


def test_a_steady_fractional_gain_is_still_shown():
    low, high = paired_interval([0.4] * 25, [0.6, 0.7, 0.8, 0.5, 0.6] * 5)
    assert 0 < low < 0.24 < high
