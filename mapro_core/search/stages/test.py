"""Test: the starting prompts against the champion, once, on rows that the search never saw."""

from dataclasses import replace

from mapro_core.search.context import Search
from mapro_core.search.stages.check import Paired, affordable, paired
from mapro_core.search.statistics import compare
from mapro_core.search.steps import Tested

FIRST_WAVE = 0.75  # of the rows that seem affordable, since held-out rollouts may cost more than training ones did


def final_test(search: Search) -> Tested:
    """A prompt set is never tested against itself. Each wave takes what the money allows, and retries the unscored."""
    history, rows = search.history, search.task.test_rows
    start, champion = history.start, search.champion
    if history.as_run(champion) == history.as_run(start) and not search.task.options.always_test:
        return Tested()

    def reach() -> int:
        return affordable(search, (start, champion), rows, "test", search.budget.left)

    result, done = Paired([], []), 0
    while (possible := reach()) > done:
        has_room = affordable(search, (start, champion), rows, "test", search.budget.left * FIRST_WAVE) == len(rows)
        done = possible if has_room else done + max(1, round(FIRST_WAVE * (possible - done)))
        result = paired(search, start, champion, rows[:done], "test")
    if len(result.scored) < done <= reach():
        result = paired(search, start, champion, rows[:done], "test")
    comparison = compare(champion, result.before, result.after)
    if comparison and champion == start:
        comparison = replace(comparison, interval=(0.0, 0.0))
    return Tested(test=comparison)
