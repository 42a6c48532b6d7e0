"""Intervals that hold on few rows, and what they allow a report to say."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

from mapro_core.errors import InputError
from mapro_core.search.records import Comparison, PromptSet, Scores

Z = 1.959964
ROWS_CHANGED = 0.2  # the share of rows whose result a typical edit flips, either way


def compare(prompt_set: PromptSet, before: Sequence[float | None], after: Sequence[float | None]) -> Comparison | None:
    """Pair the scores. The interval spans the worst and the best that the unscored rows could have been."""
    pairs = [(b, a) for b, a in zip(before, after, strict=True) if b is not None and a is not None]
    if not pairs:
        return None
    low = paired_interval(filled(before, 1.0), filled(after, 0.0))[0]
    high = paired_interval(filled(before, 0.0), filled(after, 1.0))[1]
    means = [math.fsum(side) / len(pairs) for side in zip(*pairs, strict=True)]
    return Comparison(prompt_set, len(pairs), len(before) - len(pairs), means[0], means[1], (low, high))


def filled(scores: Sequence[float | None] | Scores, value: float) -> list[float]:
    return [value if score is None else score for score in scores]


def paired_interval(before: Sequence[float], after: Sequence[float]) -> tuple[float, float]:
    """A 95% interval for the mean gain: Tango's for pass or fail, and else a t interval that is widened."""
    gains = [a - b for b, a in zip(before, after, strict=True)]
    if set(before) | set(after) <= {0.0, 1.0}:
        fixed, broken = gains.count(1.0), gains.count(-1.0)
        return -_tango_upper(broken, fixed, len(gains)), _tango_upper(fixed, broken, len(gains))
    return _lower_bound(gains), -_lower_bound([-gain for gain in gains])


def _lower_bound(gains: Sequence[float]) -> float:
    """With one imagined row that lost its whole score: small gains on many rows can hide a rare, large loss."""
    from scipy.special import stdtrit

    padded = [*gains, -1.0]
    error = stdev(padded) / math.sqrt(len(padded))
    return max(-1.0, fmean(padded) - float(stdtrit(len(gains), 0.975)) * error)


def _tango_upper(fixed: int, broken: int, rows: int) -> float:
    """The largest gain that Tango's (1998) score test does not reject, by bisection."""
    low, high = (fixed - broken) / rows, 1.0
    for _ in range(50):
        gain = (low + high) / 2
        b = -fixed - broken + (2 * rows - fixed + broken) * gain
        rate = (math.sqrt(max(0.0, b * b + 8 * rows * broken * gain * (1 - gain))) - b) / (4 * rows)
        rejected = rows * gain - (fixed - broken) > Z * math.sqrt(max(0.0, rows * (2 * rate + gain * (1 - gain))))
        low, high = (low, gain) if rejected else (gain, high)
    return low


def mean_band(scores: Sequence[float]) -> tuple[float, float, float]:
    """The mean, and Wilson's 95% band, which is on the wide side for fractional scores."""
    n, mean = len(scores), math.fsum(scores) / len(scores)
    centre = (mean + Z * Z / (2 * n)) / (1 + Z * Z / n)
    half = Z * math.sqrt(mean * (1 - mean) / n + Z * Z / (4 * n * n)) / (1 + Z * Z / n)
    return mean, max(0.0, min(mean, centre - half)), min(1.0, max(mean, centre + half))


def detectable_gain(rows: int) -> float | None:
    """The smallest measured gain whose interval would clear zero. Even with no row broken it takes four fixed."""
    return max(4 / rows, Z * math.sqrt(ROWS_CHANGED / rows)) if rows >= 4 else None


def rows_for_margin(margin: float) -> int:
    """The fewest that can rule out such a loss. If no row changes, the interval ends at Z² / (rows + Z²)."""
    if not 0 < margin < 1:
        raise InputError(f"The margin is {margin:g}. Give a share between 0 and 1, such as 0.05 for 5 points.")
    return math.floor(Z * Z * (1 - margin) / margin) + 1


def verdict(comparison: Comparison, claim: str | None = None) -> str:
    """`claim` stands in place of what is said of a gain or a loss."""
    low, high = comparison.interval
    if low == high == 0:
        return (
            f"No reliable gain: the starting prompts stand, and score {comparison.before:.0%} on {_rows(comparison)}."
        )
    claim = claim or ("A reliable gain" if low > 0 else "A reliable loss" if high < 0 else "No reliable gain")
    return (
        f"{claim}: from {comparison.before:.0%} to {comparison.after:.0%} on {_rows(comparison)} "
        f"(95% interval for the change: {100 * low:+.1f} to {100 * high:+.1f} points)."
    )


def _rows(comparison: Comparison) -> str:
    return f"{comparison.rows} held-out rows" + (
        f", with {comparison.unscored} unscored" if comparison.unscored else ""
    )
