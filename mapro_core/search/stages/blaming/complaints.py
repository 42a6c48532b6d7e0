"""Start a fault from each complaint on a training row that the blamer's faults do not cover."""

from dataclasses import replace

from mapro_core.data.identity import folded
from mapro_core.search.context import Search
from mapro_core.search.faults import fails, rows_looked_at, standing
from mapro_core.search.records import Blame, Fault
from mapro_core.search.stages.blame import last_agent
from mapro_core.search.steps import Blamed

MOST_NEW_FAULTS = 6  # in a round, since each costs a mutation and its trial
LONGEST_TEXT = 400  # characters: the mutator reads the whole complaint beside its row


def with_complaints(search: Search, found: Blamed | None) -> Blamed | None:
    """The blamer's faults, and one in the person's words for each complaint that is left, the commonest first."""
    history, event = search.history, found or Blamed()
    places, looked_at = standing(history), rows_looked_at(history)
    known = history.faults | {fault.id: fault for fault in event.faults}
    faults: list[Fault] = []
    blames: list[Blame] = []
    for rows in _open_complaints(search, {row for fault in known.values() for row in fault.rows})[:MOST_NEW_FAULTS]:
        trial = places[rows[0]]
        if agent := last_agent(search, history.training[trial].rollout.nodes):
            number, text = len(known) + len(faults), search.task.train_rows[rows[0]].complaint[:LONGEST_TEXT]
            blame = len(history.blames) + len(event.blames) + len(blames)
            share = search.task.clusters.share(rows, looked_at)
            faults.append(Fault(number, text, agent, tuple(rows), search.round, share))
            blames.append(Blame(blame, agent, None, text, trial, search.round, fault=number))
    if not faults:
        return found
    taken = {row for fault in faults for row in fault.rows}
    doubted = tuple(row for row in event.doubted if row not in taken)
    return replace(event, faults=(*event.faults, *faults), blames=(*event.blames, *blames), doubted=doubted)


def _open_complaints(search: Search, covered: set[str]) -> list[list[str]]:
    """Rows that have been run, grouped by their complaint. One that now gives its right answer is settled."""
    history, rows = search.history, search.task.train_rows
    # Also rows that a fault has lost since, or their complaint would open a new fault in every round.
    covered = covered.union(*(fault.rows for event in history.events(Blamed) for fault in event.faults))
    groups: dict[str, list[str]] = {}
    for name, place in standing(history).items():
        row = rows.get(name)
        if row and row.complaint and name not in covered and (row.target is None or fails(history.training[place])):
            groups.setdefault(folded(row.complaint), []).append(name)
    return sorted(groups.values(), key=len, reverse=True)
