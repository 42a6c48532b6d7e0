"""Check: the incumbent against the champion, on the same validation rows."""

import math

from mapro_core.data.rows import Row
from mapro_core.models.cost import summed
from mapro_core.search.belief.posterior import Belief
from mapro_core.search.champion import Challenge
from mapro_core.search.context import Search
from mapro_core.search.held_out import affordable, growing_samples, paired
from mapro_core.search.records import PromptSet
from mapro_core.search.spending import Budget, times
from mapro_core.search.steps import Checked

FIRST_LOOK_WINS = 2.5  # The first look takes the rows on which so many are expected.
LEAST_FIRST_LOOK, MOST_FIRST_LOOK = 3, 12
GROWTH = 1.5  # from one look to the next
MOST_MIDWAY = 36
VISIBLE_GAIN = 0.04  # A smaller one would hardly show on that many rows, so it waits for more to join it.
PASS_SHARE, LEAST_PASS_ROWS = 0.04, 4  # of the budget, for a whole pass of one prompt set


def check_by_evidence(search: Search, at_once: bool) -> Checked | None:
    """Look at a few rows, and at more only while the answer is in doubt."""
    history, champion, challenger = search.history, search.champion, search.history.incumbent
    is_final = bool(history.stopped)
    checked_before = any(event.check.challenger == challenger for event in history.events(Checked))
    if challenger == champion or not (is_final or (search.task.mutable and not checked_before)):
        return None
    view = Belief(search.task, history, {}, [champion]).view(search.rng, measured=True)
    expected = view.gain(champion, challenger)
    if not (is_final or at_once) and expected.mean < VISIBLE_GAIN:
        return None
    rows = _rotated_rows(search) if is_final else _rotated_rows(search)[:MOST_MIDWAY]
    money = search.budget.for_last_check if is_final else search.budget.for_midway_check
    size = min(MOST_FIRST_LOOK, max(LEAST_FIRST_LOOK, math.ceil(FIRST_LOOK_WINS / max(expected.mean, VISIBLE_GAIN))))
    for result, is_last in growing_samples(search, (champion, challenger), rows, money, size, GROWTH):
        if not result.scored:
            return result.check(challenger, "kept")
        saving = _saving(search, champion, challenger)
        challenge = Challenge(result.gains, expected, saving, champion == history.start, is_last, is_final)
        if outcome := challenge.outcome:
            return result.check(challenger, outcome, challenge.probability)
    return None


def check_by_mean(search: Search) -> Checked | None:
    """A whole validation pass, as the paper and the baselines make it. A strictly higher mean wins."""
    history, champion, challenger = search.history, search.champion, search.history.incumbent
    last = history.rounds[-1].check if history.rounds else None
    if history.stopped and (challenger == champion or (last and last.challenger == challenger)):
        return None
    rows = search.task.validation_rows[: pass_rows(search.budget)]
    if not (reach := affordable(search, (champion, challenger), rows, "validation", search.budget.before_test)):
        return None
    result = paired(search, champion, challenger, rows[:reach], "validation")
    return result.check(challenger, "promoted" if round(sum(result.gains), 9) > 0 else "kept")


def pass_rows(budget: Budget) -> int:
    suited = max(LEAST_PASS_ROWS, times(budget.rollout, budget.funds.whole * PASS_SHARE))
    return min(len(budget.task.validation_rows), budget.task.options.validation_rows or suited)


def _rotated_rows(search: Search) -> tuple[Row, ...]:
    """A check that the champion survives moves the next on to other rows, since it may be lucky on the first."""
    rows = search.task.validation_rows
    survived = (event.check.rows for event in search.history.events(Checked) if event.check.outcome != "promoted")
    first = sum(survived) % max(1, len(rows))
    return rows[first:] + rows[:first]


def _saving(search: Search, champion: PromptSet, challenger: PromptSet) -> float:
    """Only shorter prompts and other models count: replies vary in length by chance."""
    history = search.history
    theirs, ours = (history.results["validation", prompts] for prompts in (champion, challenger))
    before, after = (summed(trials[row].rollout.cost for row in ours if row in theirs) for trials in (theirs, ours))
    is_shorter = len("".join(history.prompts(challenger).values())) < len("".join(history.prompts(champion).values()))
    has_moved = history.models(challenger) != history.models(champion)
    return 1 - after.over(before) if (is_shorter or has_moved) and before.calls else 0.0
