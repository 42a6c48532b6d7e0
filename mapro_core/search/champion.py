"""The promotion rule: the champion changes only for a strict gain on validation rows, or for a clear saving."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean
from typing import Literal

from mapro_core.search.records import Estimate

Outcome = Literal["promoted", "kept", "lost"]

# The probability of being better that promotes a challenger: while rows remain, since each further look is another
# chance to be fooled, and on the last row. A user's own prompts are not changed on a hunch.
SURE, ENOUGH_TO_REPLACE_START = 0.95, 0.9
LIKELY, ENOUGH_TO_REPLACE_CHAMPION = 0.9, 0.7
ENOUGH_WITHIN_MARGIN = 0.8  # on the last row, that a cheaper set loses less than the margin
UNLIKELY = 0.25  # on the last row, to give a challenger up
CLEAR_LOSS = 2.0  # standard errors on validation rows, which no promise from training rows outweighs
CLEAR_SAVING = 0.1  # of the cost of a rollout
CARRIED_OVER = 0.7  # the part of a gain on training rows that is expected on other rows
CARRY_DOUBT = 0.35  # the standard deviation of that part
LEAST_DOUBT = 0.02  # in score, however well the training rows were measured
IMAGINED_SPREAD = 0.5  # Added to the sum of squares, so that a few equal scores cannot look certain.


@dataclass(frozen=True)
class Challenge:
    """`gains` are the challenger's scores less the champion's, on validation rows that both have a score for.

    `expected` is the gain that training rollouts promise, with no judge's opinion in it. `saving` is the share of a
    rollout's cost that the challenger saves. `is_last` says that this check runs no more rows, and `ends_run` that
    no other check will follow.
    """

    gains: Sequence[float]
    expected: Estimate
    saving: float
    against_start: bool
    is_last: bool
    ends_run: bool

    @property
    def probability(self) -> float:
        """That the challenger is better: the expected gain, discounted, and updated by the validation rows."""
        prior_mean = CARRIED_OVER * self.expected.mean
        prior_variance = self.expected.sd**2 + (CARRY_DOUBT * self.expected.mean) ** 2 + LEAST_DOUBT**2
        mean, variance = self._observed.mean, self._observed.sd**2
        precision = 1 / prior_variance + 1 / variance
        return NormalDist().cdf((prior_mean / prior_variance + mean / variance) / math.sqrt(precision))

    @property
    def outcome(self) -> Outcome | None:
        """None asks for more rows."""
        gain = round(math.fsum(self.gains), 9)  # Fractional scores that cancel out are a tie.
        if gain > 0 and self.probability >= self._enough:
            return "promoted"
        if gain >= 0 and self.is_last and self.saving >= CLEAR_SAVING and not self.against_start:
            return "promoted"
        is_hopeless = self.probability <= (UNLIKELY if self.is_last else 1 - SURE)
        if gain < 0 and (is_hopeless or self._observed.mean < -CLEAR_LOSS * self._observed.sd):
            return "lost"
        return "kept" if self.is_last else None

    @property
    def _enough(self) -> float:
        if not self.against_start:
            return ENOUGH_TO_REPLACE_CHAMPION if self.is_last else LIKELY
        return ENOUGH_TO_REPLACE_START if self.is_last and self.ends_run else SURE

    @property
    def _observed(self) -> Estimate:
        return _mean_gain(self.gains)


@dataclass(frozen=True)
class CheaperChallenge:
    """A cheaper set against the starting one. It need only lose less than the `margin`.

    Training rows are given no say: the set was picked as the cheapest that they flatter enough.
    """

    gains: Sequence[float]
    margin: float
    is_last: bool

    @property
    def probability(self) -> float:
        """That the loss is less than the margin."""
        observed = _mean_gain(self.gains)
        return NormalDist().cdf((observed.mean + self.margin) / observed.sd)

    @property
    def outcome(self) -> Outcome | None:
        """None asks for more rows. A first few can show that a set is far worse, but never that it is no worse."""
        if not self.is_last:
            return "kept" if self.probability <= 1 - SURE else None
        return "promoted" if self.probability >= ENOUGH_WITHIN_MARGIN else "kept"


def _mean_gain(gains: Sequence[float]) -> Estimate:
    mean = fmean(gains)
    squares = math.fsum((gain - mean) ** 2 for gain in gains) + IMAGINED_SPREAD
    return Estimate(mean, math.sqrt(squares) / len(gains))
