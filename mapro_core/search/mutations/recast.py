"""A recast: a prompt's rules in a form that its model can follow, as one mutation for all of the agent's faults.

A small model may ignore rules that are right, and each added sentence then makes that worse.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mapro_core.search.advisers.mutator import Edit, write_fixes
from mapro_core.search.advisers.sheet import lines
from mapro_core.search.context import Search
from mapro_core.search.mutations import rule
from mapro_core.search.mutations.briefing import how_it_went
from mapro_core.search.mutations.copying import CopyGuard
from mapro_core.search.mutations.proposal import Proposal, objections_to, unchanged
from mapro_core.search.records import Candidate, Fault
from mapro_core.search.steps import Blamed

WHY = "The agent's model did not follow its rules as they were written."
MOST_ADDED = 4000  # characters
MOST_RECASTS = 3  # of one agent in a run
LEAST_FAULTS = 3  # Fewer are as well answered one by one.
LEAST_ROWS, OBEYED = 6, 0.6  # Rules that fix a smaller share of at least so many rows are not being followed.


def is_due(search: Search, agent: str, faults: Sequence[Fault]) -> bool:
    """The first time on the word of the blamer or the knowledge base. Otherwise, when rules fixed few of their rows."""
    history = search.history
    earlier = _earlier(search, agent)
    if len(faults) < LEAST_FAULTS or len(earlier) >= MOST_RECASTS or any(c.edit is None for c in earlier):
        return False
    is_confused = any(agent in event.confused for event in history.events(Blamed)[-1:])
    needed_one = any(each.is_advice and each.when == WHY and agent in each.agents for each in search.task.refinements)
    if not earlier and (is_confused or needed_one):
        return True
    last_round = (c for c in history.candidates if c.agent == agent and c.round == search.round - 1 and c.why != WHY)
    tried = [history.evidence[c.id] for c in last_round if c.id in history.evidence and c.origin == "mutator"]
    failing, fixed = sum(len(evidence.failing) for evidence in tried), sum(len(evidence.fixed) for evidence in tried)
    return failing >= LEAST_ROWS and fixed < OBEYED * failing


def orders_by_size(search: Search, agent: str, faults: Sequence[Fault]) -> Iterator[rule.Order]:
    tried = [how_it_went(search, earlier) for earlier in _earlier(search, agent)[-1:]]
    return rule.orders_by_size(search, agent, faults, "recast", rows_per_fault=1, more=[("tried", lines(tried))])


def propose(search: Search, order: rule.Order, copying: CopyGuard) -> Proposal:
    def proposal(edits: Sequence[Edit]) -> Proposal:
        found = rule.guarded_edits(search, order.agent, edits, copying, MOST_ADDED)
        changes = tuple(replace(change, mutation=replace(change.mutation, kind="recast")) for change in found.changes)
        return replace(found, changes=changes)

    fixes = write_fixes(search.services.client, order.request, [1], objections_to(proposal))
    nothing = unchanged(search.current(order.agent), "recast", fixes.trouble or "the mutator saw nothing to recast")
    found = proposal(fixes.edits[1]) if fixes.edits else nothing
    return replace(found, why=WHY, faults=tuple(fault.id for fault in order.faults))


def _earlier(search: Search, agent: str) -> list[Candidate]:
    return [candidate for candidate in search.history.candidates if candidate.agent == agent and candidate.why == WHY]
