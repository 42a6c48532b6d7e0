"""Survey: run the incumbent on a batch of training rows at once, until there are failures enough to learn from."""

import math
from collections.abc import Iterable

from mapro_core.execution.scoring import check_own_code
from mapro_core.search.context import Search
from mapro_core.search.faults import MOST_LOOKS, fails, looks, standing, standing_trials
from mapro_core.search.spending import times
from mapro_core.search.stages.blaming.open_rows import worth_examining
from mapro_core.search.stages.blaming.unrun_rows import unread_rows
from mapro_core.search.steps import Blamed, Surveyed

PILOT_ROWS = 4  # enough to know what a rollout costs, before any size is fixed
PILOT_SHARE = 1 / 8  # of the money, at most
ROWS_TO_BLAME_CODE = 3  # times the pilot's rows: a few replies may all be unreadable by chance
FAILURES_WANTED = 14  # The commonest causes show twice or more among so many, and one request can hold them.
NEARLY_ENOUGH = 11  # failures, at which another wave is not worth the wait
MOST_ROWS = 64  # If so many rows show no failure, what is left is under 5% of rows.
FEW_ROWS = 24  # enough, given one failure, while the blamer has other rows to read or once every cluster has been run
LEAST_WAVE, FIRST_WAVE = 8, 16
MOST_OF_THE_MONEY = 0.4  # of what is left after the advisers: the rest tries the mutations


def pilot(search: Search) -> Surveyed:
    """Measure a few rollouts."""
    history, rows = search.history, list(search.task.train_rows)
    affordable = int(PILOT_SHARE * times(search.budget.rollout, search.budget.left))
    count = max(1, min(PILOT_ROWS, affordable))
    _run(search, rows[:count])
    if all(trial.rollout.suspect for trial in history.training.values()):
        _run(search, rows[: ROWS_TO_BLAME_CODE * count])
    check_own_code([trial.rollout for trial in history.training.values()])
    return Surveyed()


def survey(search: Search) -> Surveyed | None:
    """First the failures of earlier prompts, with up to half the money, and then waves of other rows."""
    history, budget = search.history, search.budget
    earlier = len(history.trials)
    advice = budget.advice("blame") + budget.advice("mutate")
    limit = min(MOST_ROWS, math.floor(MOST_OF_THE_MONEY * times(budget.rollout, budget.spare - advice)))
    _run(search, _stale_rows(search)[: limit // 2])
    queue = _fresh_rows(search) + _passed_earlier(search)
    while queue and (size := _next_wave(search, len(history.trials) - earlier, limit)) > 0:
        _run(search, queue[:size])
        del queue[:size]
    has_clusters = any(len(members) > 1 for members in search.task.clusters.members.values())
    return Surveyed(by_cluster=has_clusters) if len(history.trials) > earlier else None


def has_run_every_cluster(search: Search) -> bool:
    rows = search.task.train_rows
    return not search.task.clusters.first_of_each(rows, standing(search.history))


def _next_wave(search: Search, done: int, limit: int) -> int:
    """How many more rows to run, by the share that have failed so far."""
    found = len(_found_anew(search))
    if found >= FAILURES_WANTED or (done > 0 and found >= NEARLY_ENOUGH):
        return 0
    if found and (unread_rows(search) or has_run_every_cluster(search)):
        limit = min(limit, FEW_ROWS)
    needed = max(LEAST_WAVE, math.ceil((FAILURES_WANTED - found) / _failure_rate(search)))
    # A wave at most doubles the rows known, since the share that fails is a poor guess until they are many.
    return min(limit - done, needed, max(FIRST_WAVE, len(standing(search.history))))


def _run(search: Search, rows: Iterable[str]) -> None:
    search.roll_out((search.history.incumbent, search.task.train_rows[row]) for row in rows)


def _fresh_rows(search: Search) -> list[str]:
    """The rows that have no score: any that a person complained of, then one of each cluster that has yet to be run.

    Those that the blamer read and passed over, and those left unscored, come last.
    """
    history, rows = search.history, search.task.train_rows
    scored, attempted = standing(history), {trial.rollout.row for trial in history.training.values()}
    suspected = {row for fault in history.faults.values() for row in fault.rows}
    passed_over = {row for event in history.events(Blamed) for row in event.read} - suspected
    unscored = [row for row in rows if row not in scored]
    firsts = set(search.task.clusters.first_of_each(unscored, scored))
    return sorted(
        unscored, key=lambda row: (row in attempted, not rows[row].complaint, row not in firsts, row in passed_over)
    )


def _stale_rows(search: Search) -> list[str]:
    """The rows that are taken to fail, but have not been run with the incumbent itself."""
    known = search.history.scores("train", search.history.incumbent)
    return [row for row in worth_examining(search) if row not in known]


def unconfirmed_rows(search: Search) -> list[str]:
    """The rows that have failed at some time, and have not been run with the incumbent itself."""
    history, seen = search.history, looks(search.history)
    known = history.scores("train", history.incumbent)
    failed = dict.fromkeys(trial.rollout.row for trial in history.training.values() if fails(trial))
    return [row for row in failed if row not in known and seen[row] < MOST_LOOKS and row in search.task.train_rows]


def _passed_earlier(search: Search) -> list[str]:
    """Once fresh rows run out: those that passed under earlier prompts, starting with any that ever failed."""
    history, doubtful = search.history, unconfirmed_rows(search)
    known, failing = history.scores("train", history.incumbent), worth_examining(search)
    others = (row for row in standing(history) if row not in known and row not in failing)
    return [row for row in dict.fromkeys((*doubtful, *others)) if row in search.task.train_rows]


def _found_anew(search: Search) -> list[str]:
    """A failure that has been examined twice adds little to a third report."""
    seen = looks(search.history)
    return [row for row in worth_examining(search) if seen[row] < MOST_LOOKS - 1]


def _failure_rate(search: Search) -> float:
    """Among the rows known so far. Adding one failure and one pass keeps it off 0 and 1."""
    trials = standing_trials(search.history).values()
    return (1 + sum(map(fails, trials))) / (2 + len(trials))
