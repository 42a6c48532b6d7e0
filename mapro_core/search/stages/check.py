"""Check and test: the incumbent against the champion on validation rows, and the start against the champion once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from mapro_core.data.rows import Row
from mapro_core.search.context import Search
from mapro_core.search.records import Check, PromptSet, Split, Step, Trial
from mapro_core.search.statistics import compare, filled


@dataclass(frozen=True)
class Duel:
    """Two sets' scores on the same rows. `trials` are the rollouts that the history does not yet hold."""

    trials: tuple[Trial, ...]
    before: list[float | None]
    after: list[float | None]

    @property
    def worst_gain(self) -> float:
        """The total gain if every unscored row went against the challenger."""
        return sum(filled(self.after, 0.0)) - sum(filled(self.before, 1.0))

    def check(self, challenger: PromptSet) -> Check:
        before, after = ([s for s in side if s is not None] for side in (self.before, self.after))
        return Check(
            challenger, len(self.after), fmean(before) if before else None, fmean(after) if after else None, "kept"
        )


def duel(search: Search, first: PromptSet, second: PromptSet, rows: Sequence[Row], split: Split) -> Duel:
    trials = search.roll_out(((prompts, row) for row in rows for prompts in (first, second)), split)

    def scores(prompts: PromptSet) -> list[float | None]:
        new = {trial.rollout.row: trial.rollout.score for trial in trials if trial.prompts == prompts}
        known = search.history.scores(split, prompts) | new
        return [known.get(row.id) for row in rows]

    return Duel(trials, scores(first), scores(second))


def affordable_rows(search: Search, rows: Sequence[Row], calls: int) -> Sequence[Row]:
    """The first of the rows on which both the champion and the incumbent can be paid for."""
    known = [search.history.results.get(("validation", s), {}) for s in {search.champion, search.history.incumbent}]
    for count, row in enumerate(rows):
        calls -= sum(row.id not in results for results in known) * search.task.rollout_calls
        if calls < 0:
            return rows[:count]
    return rows


def check_by_mean(search: Search) -> Step | None:
    """A whole validation pass; the higher mean wins."""
    challenger, last = search.history.incumbent, search.history.rounds[-1].check if search.history.rounds else None
    rows = affordable_rows(search, search.validation_rows, search.check_calls)
    if not rows or (
        search.history.stopped and (challenger == search.champion or (last and last.challenger == challenger))
    ):
        return None
    result = duel(search, search.champion, challenger, rows, "validation")
    outcome = replace(result.check(challenger), outcome="promoted" if result.worst_gain > 0 else "kept")
    return search.step(trials=result.trials, check=outcome)


def final_test(search: Search) -> Step:
    start, champion = search.history.start, search.champion
    each_row = len({start, champion}) * search.task.rollout_calls
    result = duel(search, start, champion, search.task.test_rows[: max(0, search.calls_left) // each_row], "test")
    comparison = compare(champion, result.before, result.after)
    if comparison and champion == start:
        comparison = replace(comparison, interval=(0.0, 0.0))
    return search.step(trials=result.trials, test=comparison)
