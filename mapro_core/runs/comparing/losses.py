"""The rule by which a check passes or fails, and when it repeats rows. `benchmarks.check` measures its errors."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from mapro_core.errors import InputError
from mapro_core.search.records import Comparison
from mapro_core.search.statistics import change_text, compare, filled, paired_interval, rows_for_margin

Scores = tuple[float | None, float | None]
"""One row's score before and after. None is unscored."""
ScorePass = Callable[[Sequence[int], int], list[Scores]]
"""The scores of some rows in the pass of that number, counted from 0."""
Outcome = Literal["passed", "failed", "undecided"]

PASSES_IN_DOUBT = 3
PROBED_ROWS = 10  # If so many rows whose sides differ all score as before in a second pass, replies do not vary.


@dataclass(frozen=True)
class Finding:
    """`undecided` says that the unscored rows could hide a loss, or that the score fell on too few rows to fail."""

    outcome: Outcome
    comparison: Comparison
    margin: float | None

    @property
    def verdict(self) -> str:
        return f"{self._claim}: {change_text(self.comparison, row='row')}."

    @property
    def _claim(self) -> str:
        low, high = self.comparison.interval
        if self.outcome == "undecided" and not self.comparison.unscored:
            return "Undecided. The score fell, and no loss could be reliable on so few rows"
        if self.outcome == "undecided":
            return "Undecided. The unscored rows could hide a loss"
        if self.margin is not None:
            loss = f"A loss of {100 * self.margin:g} points"
            return f"Passed. {loss} is ruled out" if self.outcome == "passed" else f"Failed. {loss} is not ruled out"
        if high < 0:
            return "Failed. A reliable loss"
        return "Passed. A reliable gain" if low > 0 else "Passed. No reliable loss"


def check_margin(margin: float | None, rows: int) -> None:
    """Refuse a margin that could not be met even if no row changed."""
    if margin is None:
        return
    needed = rows_for_margin(margin)
    least = -paired_interval([1.0] * rows, [1.0] * rows)[0]
    if margin <= least:
        raise InputError(
            f"{rows:,} rows cannot rule out a loss of {100 * margin:g} points, even if no row changes. Give at least "
            f"{needed:,} rows, or a margin of {math.ceil(1000 * least) / 1000:g} or more."
        )


def decide(scores: Sequence[Scores], margin: float | None) -> Finding | None:
    """None if no row has both scores. An unscored row counts for neither a pass nor a failure that hangs on it."""
    before, after = [pair[0] for pair in scores], [pair[1] for pair in scores]
    comparison = compare((), before, after)
    if comparison is None:
        return None

    def fails(interval: tuple[float, float]) -> bool:
        return interval[1] < 0 if margin is None else interval[0] <= -margin

    at_best = paired_interval(filled(before, 0.0), filled(after, 1.0))
    if fails(at_best):
        return Finding("failed", comparison, margin)
    could_fail = fails(paired_interval([1.0] * len(scores), [0.0] * len(scores)))
    may_have_fallen = math.fsum(filled(after, 0.0)) < math.fsum(filled(before, 1.0))
    if may_have_fallen and not could_fail:
        return Finding("undecided", comparison, margin)
    at_worst = paired_interval(filled(before, 1.0), filled(after, 0.0))
    return Finding("undecided" if fails(at_worst) else "passed", comparison, margin)


def measure(score_pass: ScorePass, rows: Sequence[int], repeats: int | None, margin: float | None) -> int:
    """Score the rows, and say in how many passes.

    With no `repeats` there is a second look, after more passes, if the first leaves a doubt and replies vary. Each look
    errs in 2.5% of checks, so the two together err in at most 5%.
    """
    first = score_pass(rows, 0)
    if repeats is None:
        repeats = PASSES_IN_DOUBT if _in_doubt(decide(first, margin)) and _varies(score_pass, rows, first) else 1
    for repeat in range(1, repeats):
        score_pass(rows, repeat)
    return repeats


def _in_doubt(finding: Finding | None) -> bool:
    if finding is None or finding.outcome == "undecided":
        return False
    found = finding.comparison
    if finding.margin is None:
        return finding.outcome == "passed" and found.after < found.before
    return finding.outcome == "failed" and found.interval[1] > -finding.margin


def _varies(score_pass: ScorePass, rows: Sequence[int], first: Sequence[Scores]) -> bool:
    differing = [(row, pair) for row, pair in zip(rows, first, strict=True) if None not in pair and pair[0] != pair[1]]
    probed = dict(differing[:PROBED_ROWS])
    again = score_pass(list(probed), 1)
    return any(None not in new and new != old for old, new in zip(probed.values(), again, strict=True))
