"""Test: the starting prompts against the champion, once, on rows that the search never saw."""

from dataclasses import replace

from mapro_core.search.context import Search
from mapro_core.search.held_out import affordable, paired
from mapro_core.search.statistics import Paired, compare
from mapro_core.search.steps import Tested

WAVE_SHARE = 0.75  # of the rows that seem affordable, since held-out rollouts may cost more than training ones did


def final_test(search: Search) -> Tested:
    """A prompt set is never tested against itself. Each wave takes what the money allows, and retries the unscored."""
    history, rows = search.history, search.task.test_rows
    start, champion = history.start, search.champion
    if history.as_run(champion) == history.as_run(start) and not search.task.options.always_test:
        return Tested()

    def payable(share: float = 1.0) -> int:
        """The rows that this share of the money left pays for, with those already run."""
        return affordable(search, (start, champion), rows, "test", search.budget.left * share)

    result, done = Paired([], []), 0
    while (possible := payable()) > done:
        if payable(WAVE_SHARE) == len(rows):
            done = possible
        else:
            done += max(1, round(WAVE_SHARE * (possible - done)))
        result = paired(search, start, champion, rows[:done], "test")
    has_unscored = len(result.scored) < done
    if has_unscored and done <= payable():
        result = paired(search, start, champion, rows[:done], "test")
    comparison = compare(champion, result.before, result.after)
    if comparison and champion == start:
        comparison = replace(comparison, interval=(0.0, 0.0))
    return Tested(test=comparison)
