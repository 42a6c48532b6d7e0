"""A mutation on its way from whoever wrote it into the history."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from mapro_core.search.advisers.mutator import Edit
from mapro_core.search.context import Search
from mapro_core.search.history import History
from mapro_core.search.prompts.replacements import AnchorError, anchored, in_order
from mapro_core.search.prompts.structure import at_end_of_list
from mapro_core.search.records import Candidate, Mutation, MutationKind, Origin


@dataclass(frozen=True)
class Change:
    """A mutation of one candidate, the text that it gives, and the characters of the whole prompt that it keeps."""

    parent: Candidate
    mutation: Mutation
    text: str
    kept: int = 0


@dataclass(frozen=True)
class Proposal:
    """One change, or the two of a pair. `stopped` is a guard's objection."""

    changes: tuple[Change, ...]
    origin: Origin = "mutator"
    why: str = ""
    fault: int | None = None
    faults: tuple[int, ...] = ()
    blame: int | None = None
    refinement: str | None = None
    stopped: str | None = None
    lesson: str = ""
    general: bool = False

    def stopped_by(self, objection: str | None) -> "Proposal":
        """The first objection stands."""
        return replace(self, stopped=self.stopped or objection)


def change(history: History, parent: Candidate, mutation: Mutation) -> Change:
    return Change(parent, mutation, *history.mutated(parent.id, mutation))


def unchanged(parent: Candidate, kind: MutationKind, reason: str) -> Proposal:
    """What is recorded when a reply gave no mutation, so that a person and the mutator can learn why."""
    return Proposal((Change(parent, Mutation(kind), parent.text),), stopped=reason)


def from_edits(history: History, kind: MutationKind, edits: Sequence[tuple[Candidate, Sequence[Edit]]]) -> Proposal:
    """The mutator's edits of each parent, placed in its text."""
    changes = []
    for parent, its in edits:
        try:
            replacements = in_order(anchored(parent.text, edit.find, edit.put, edit.text, edit.through) for edit in its)
        except AnchorError as error:
            return unchanged(parent, kind, str(error))
        if len(replacements) == 1:  # With more edits, the mutator may have renumbered the list itself.
            replacements = (at_end_of_list(parent.text, replacements[0]),)
        changes.append(change(history, parent, Mutation(kind, replacements)))
    return Proposal(tuple(changes))


def objections_to(
    propose: Callable[[Sequence[Edit]], Proposal],
) -> Callable[[Mapping[int, Sequence[Edit]]], dict[int, str]]:
    """For the mutator's retry: by fix, why the guards stop the proposal that its edits make."""
    return lambda fixes: {number: reason for number, edits in fixes.items() if (reason := propose(edits).stopped)}


def record(search: Search, proposal: Proposal) -> list[int]:
    """Add a candidate for each change, and return those that no guard stopped."""
    history = search.history
    first = len(history.candidates)
    for number, found in enumerate(proposal.changes, first):
        candidate = Candidate(
            number,
            found.parent.agent,
            found.text,
            proposal.origin,
            search.round,
            found.parent.id,
            found.mutation if found.mutation.replacements else None,
            proposal.why,
            proposal.blame,
            proposal.refinement,
            proposal.stopped,
            fault=proposal.fault,
            faults=proposal.faults,
            lesson=proposal.lesson,
            general=proposal.general,
            pair=first if len(proposal.changes) > 1 else None,
        )
        history.add_candidate(candidate)
    return [] if proposal.stopped else list(range(first, len(history.candidates)))
