"""The rows that the blamer reads beside the failures. A short row costs far less to read than to run."""

from collections.abc import Iterable, Mapping, Sequence

from mapro_core.data.rows import Row
from mapro_core.models.cost import tokens_in
from mapro_core.search.advisers.sheet import brief_row, line, right_answer
from mapro_core.search.context import Search
from mapro_core.search.faults import fails, standing, standing_trials
from mapro_core.search.likeness import most_like, texts_of
from mapro_core.search.steps import Blamed

MOST_UNRUN = 120
ROWS_OF_A_CLUSTER = 4  # Side by side, so many show a rule that one alone would not.
READING_IS_CHEAP = 3  # A row is worth reading if so many like it cost less than one rollout.
READING_ROLLOUTS = 20  # All rows of a kind that are read in a round may cost as much as so many rollouts.
RIVALS_PER_FAILURE = 3  # enough to outvote one wrong answer
LEAST_LOOKALIKES, LOOKALIKES_PER_FAILURE = 6, 2


def unread_rows(search: Search) -> list[Row]:
    """Right answers alone show much of a domain's rules: a few rows of each cluster that is not known to pass.

    Reading stops once a batch has shown nothing.
    """
    history, rows = search.history, search.task.train_rows
    readings = [event for event in history.events(Blamed) if event.read]
    in_vain = bool(readings) and not any(set(readings[-1].read) & set(fault.rows) for fault in readings[-1].faults)
    if in_vain or not search.task.options.unrun_rows:
        return []
    seen = {*standing(history), *(row for event in readings for row in event.read)}
    passing = [row for row, trial in standing_trials(history).items() if not fails(trial)]
    clusters, chosen = search.task.clusters, []
    for first in clusters.first_of_each((row for row in rows if row not in seen), passing):
        chosen += [rows[row] for row in clusters.members[first] if row not in seen][:ROWS_OF_A_CLUSTER]
    return _cheap(search, chosen)[:MOST_UNRUN]


def lookalikes(search: Search, failing: Sequence[str], passing: Mapping[str, Row]) -> list[str]:
    """Rows like the failures, which show where a fault ends, or that a failure's answer is the odd one out.

    They are the failures' rivals, rows that pass, and rows that were read before and never run.
    """
    history, rows = search.history, search.task.train_rows
    known, rivals_of = standing(history), search.task.clusters.rivals
    rivals = []
    for row in failing if search.task.options.unrun_rows else ():
        rivals += [rival for rival in rivals_of[row] if rival in passing or rival not in known][:RIVALS_PER_FAILURE]
    unrun = (row for event in history.events(Blamed) for row in event.read if row not in known)
    read = {row: rows[row] for row in unrun if row in rows}
    groups = [texts_of(rows, [row]) for row in failing]
    alike = most_like(groups, {**passing, **read}, LOOKALIKES_PER_FAILURE * len(failing))
    cheap = [row.id for row in _cheap(search, (rows[row] for row in dict.fromkeys((*rivals, *alike))))]
    if len(cheap) >= LEAST_LOOKALIKES:
        return cheap
    return list(dict.fromkeys((*cheap, *most_like(groups, passing, LEAST_LOOKALIKES))))[:LEAST_LOOKALIKES]


def _cheap(search: Search, rows: Iterable[Row]) -> list[Row]:
    rollout, chosen, spent = search.budget.rollout, [], 0.0
    for row in rows:
        cost = search.services.roster.expected("blamer", tokens_in(line(brief_row(0, row))), 0).over(rollout)
        if right_answer(row) and READING_IS_CHEAP * cost <= 1 and spent + cost <= READING_ROLLOUTS:
            chosen.append(row)
            spent += cost
    return chosen
