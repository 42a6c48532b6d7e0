"""Intervals that hold on few rows, and what they allow a report to say."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from mapro_core.errors import InputError
from mapro_core.search.champion import Outcome
from mapro_core.search.records import Check, Comparison, PromptSet
from mapro_core.search.steps import Checked
from mapro_core.wording import counted

Z = 1.959964  # standard deviations on either side of a 95% interval
LEAST_FIXED = 4  # rows, for an interval to clear zero even with no row broken
BISECTIONS = 50
ROWS_CHANGED = 0.2  # the share of rows whose result a typical edit flips, either way


@dataclass(frozen=True)
class Paired:
    """Two prompt sets' scores on the same rows. None is unscored."""

    before: Sequence[float | None]
    after: Sequence[float | None]

    @property
    def scored(self) -> list[tuple[float, float]]:
        """An unscored row says nothing about either set, so it is left out."""
        return [(b, a) for b, a in zip(self.before, self.after, strict=True) if b is not None and a is not None]

    @property
    def gains(self) -> list[float]:
        return [after - before for before, after in self.scored]

    @property
    def means(self) -> tuple[float, float]:
        """Before and after, of which at least one row must have been scored."""
        before, after = zip(*self.scored, strict=True)
        return fmean(before), fmean(after)

    def check(self, challenger: PromptSet, outcome: Outcome, probability: float | None = None) -> Checked:
        before, after = self.means if self.scored else (None, None)
        return Checked(check=Check(challenger, len(self.scored), before, after, outcome, probability))


def compare(prompt_set: PromptSet, before: Sequence[float | None], after: Sequence[float | None]) -> Comparison | None:
    """The interval spans the worst and the best that the unscored rows could have been."""
    scores = Paired(before, after)
    if not (rows := len(scores.scored)):
        return None
    low, _ = paired_interval(filled(before, 1.0), filled(after, 0.0))
    _, high = paired_interval(filled(before, 0.0), filled(after, 1.0))
    return Comparison(prompt_set, rows, len(before) - rows, *scores.means, (low, high))


def filled(scores: Sequence[float | None], value: float) -> list[float]:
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
    for _ in range(BISECTIONS):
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
    """The smallest measured gain whose interval would clear zero."""
    return max(LEAST_FIXED / rows, Z * math.sqrt(ROWS_CHANGED / rows)) if rows >= LEAST_FIXED else None


def rows_for_margin(margin: float) -> int:
    """The fewest that can rule out such a loss. If no row changes, the interval ends at Z² / (rows + Z²)."""
    if not 0 < margin < 1:
        raise InputError(f"The margin is {margin:g}. Give a share between 0 and 1, such as 0.05 for 5 points.")
    return math.floor(Z * Z * (1 - margin) / margin) + 1


def verdict(comparison: Comparison, claim: str | None = None) -> str:
    """`claim` stands in place of what is said of a gain or a loss."""
    low, high = comparison.interval
    if low == high == 0:
        rows = _rows(comparison, "held-out row")
        return f"No reliable gain: the starting prompts stand, and score {comparison.before:.0%} on {rows}."
    claim = claim or ("A reliable gain" if low > 0 else "A reliable loss" if high < 0 else "No reliable gain")
    return f"{claim}: {change_text(comparison)}."


def change_text(comparison: Comparison, row: str = "held-out row") -> str:
    low, high = comparison.interval
    return (
        f"from {comparison.before:.0%} to {comparison.after:.0%} on {_rows(comparison, row)} "
        f"(95% interval for the change: {100 * low:+.1f} to {100 * high:+.1f} points)"
    )


def _rows(comparison: Comparison, row: str) -> str:
    unscored = f", with {comparison.unscored:,} unscored" if comparison.unscored else ""
    return counted(comparison.rows, row) + unscored
