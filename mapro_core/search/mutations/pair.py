"""A pair: both ends of a hand-off, changed together because one would hurt without the other."""

from collections.abc import Sequence

from mapro_core.search.advisers.mutator import Edit
from mapro_core.search.context import Search
from mapro_core.search.mutations.proposal import Proposal, from_edits, unchanged


def propose(search: Search, agent: str, edits: Sequence[Edit]) -> Proposal:
    """From edits of which some name another agent."""
    pipeline = search.task.pipeline
    others = {edit.agent for edit in edits} - {"", agent}
    neighbours = {*pipeline.parents(agent), *pipeline.children(agent)}
    if len(others) > 1 or not others <= neighbours.intersection(search.editable):
        reason = f"it edits {', '.join(sorted(others))}, but may edit only {agent} and one unlocked agent next to it"
        return unchanged(search.current(agent), "pair", reason)
    ends = [(name, [edit for edit in edits if (edit.agent or agent) == name]) for name in (agent, *others)]
    edited = [(search.current(name), its) for name, its in ends if its]
    return from_edits(search.history, "pair" if len(edited) > 1 else "rule", edited)
