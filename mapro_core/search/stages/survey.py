"""Survey: run the incumbent on a batch of training rows at once, until there are failures enough to learn from."""

import math
from collections.abc import Iterable

from mapro_core.execution.scoring import check_own_code
from mapro_core.search.context import Search
from mapro_core.search.faults import MOST_LOOKS, fails, looks, standing, standing_trials, worth_examining
from mapro_core.search.spending import times
from mapro_core.search.stages.blaming.unrun_rows import unread_rows
from mapro_core.search.steps import Blamed, Surveyed

PILOT_ROWS = 4  # enough to know what a rollout costs, before any size is fixed
ROWS_TO_BLAME_CODE = 12  # A few replies may all be unreadable by chance.
FAILURES_WANTED = 14  # The commonest causes show twice or more among so many, and one request can hold them.
MOST_ROWS = 64  # If so many rows show no failure, what is left is under 5% of rows.
ENOUGH_WHILE_READING = 24  # rows, as long as the blamer has others to read, and one failure to start from
LEAST_WAVE, FIRST_WAVE = 8, 16
MOST_OF_THE_MONEY = 0.4  # of what is left after the advisers: the rest tries the mutations


def pilot(search: Search) -> Surveyed:
    """Measure a few rollouts."""
    history, rows = search.history, list(search.task.train_rows.values())
    count = max(1, min(PILOT_ROWS, times(search.budget.rollout, search.budget.left) // 8))
    search.roll_out((history.incumbent, row) for row in rows[:count])
    if all(trial.rollout.suspect for trial in history.training.values()):
        search.roll_out((history.incumbent, row) for row in rows[: min(ROWS_TO_BLAME_CODE, 3 * count)])
    check_own_code([trial.rollout for trial in history.training.values()])
    return Surveyed()


def survey(search: Search) -> Surveyed | None:
    """Each wave is sized by the share of rows that have failed so far."""
    history, budget = search.history, search.budget
    before = len(history.trials)
    advice = budget.advice("blame") + budget.advice("mutate")
    limit = min(MOST_ROWS, math.floor(MOST_OF_THE_MONEY * times(budget.rollout, budget.spare - advice)))
    run(search, stale_rows(search)[: limit // 2])
    queue = fresh_rows(search) + _passed_earlier(search)
    while queue and (room := limit - (len(history.trials) - before)) > 0:
        missing = FAILURES_WANTED - len(_found_anew(search))
        if missing <= 0 or (missing < FAILURES_WANTED / 4 and len(history.trials) > before):
            break
        if missing < FAILURES_WANTED and unread_rows(search):
            room = min(room, ENOUGH_WHILE_READING - (len(history.trials) - before))
        # A wave at most doubles the rows known, since the share that fails is a poor guess until they are many.
        size = min(
            room, max(FIRST_WAVE, len(standing(history))), max(LEAST_WAVE, math.ceil(missing / _failure_rate(search)))
        )
        if size <= 0:
            break
        run(search, queue[:size])
        del queue[:size]
    return Surveyed() if len(history.trials) > before else None


def run(search: Search, rows: Iterable[str]) -> None:
    search.roll_out((search.history.incumbent, search.task.train_rows[row]) for row in rows)


def fresh_rows(search: Search) -> list[str]:
    """The rows that have no score, starting with any that a person complained of.

    Those that the blamer read and passed over, and those left unscored, come last.
    """
    history, rows = search.history, search.task.train_rows
    scored, attempted = standing(history), {trial.rollout.row for trial in history.training.values()}
    suspected = {row for fault in history.faults.values() for row in fault.rows}
    passed_over = {row for event in history.events(Blamed) for row in event.read} - suspected
    unscored = (row for row in search.task.train_rows if row not in scored)
    return sorted(unscored, key=lambda row: (row in attempted, not rows[row].complaint, row in passed_over))


def stale_rows(search: Search) -> list[str]:
    """The rows that are taken to fail, but have not been run with the incumbent itself."""
    known = search.history.scores("train", search.history.incumbent)
    return [row for row in worth_examining(search.history) if row not in known and row in search.task.train_rows]


def unconfirmed_rows(search: Search) -> list[str]:
    """The rows that have failed at some time, and have not been run with the incumbent itself."""
    history, seen = search.history, looks(search.history)
    known = history.scores("train", history.incumbent)
    failed = dict.fromkeys(trial.rollout.row for trial in history.training.values() if fails(trial))
    return [row for row in failed if row not in known and seen[row] < MOST_LOOKS and row in search.task.train_rows]


def _passed_earlier(search: Search) -> list[str]:
    """Once fresh rows run out: those that passed under earlier prompts, starting with any that ever failed."""
    history, doubtful = search.history, unconfirmed_rows(search)
    known, failing = history.scores("train", history.incumbent), worth_examining(history)
    others = (row for row in standing(history) if row not in known and row not in failing)
    return [row for row in dict.fromkeys((*doubtful, *others)) if row in search.task.train_rows]


def _found_anew(search: Search) -> list[str]:
    """A failure that has been examined twice adds little to a third report."""
    seen = looks(search.history)
    return [row for row in worth_examining(search.history) if seen[row] < MOST_LOOKS - 1]


def _failure_rate(search: Search) -> float:
    """Among the rows known so far, with one imagined failure and pass."""
    trials = standing_trials(search.history).values()
    return (1 + sum(map(fails, trials))) / (2 + len(trials))
