"""The checks that every kind of mutation must pass. Each objection is a reason in words."""

from collections.abc import Iterable

from mapro_core.search.context import Search
from mapro_core.search.fitted_refinements import objection_to_ruled_out
from mapro_core.search.history import History
from mapro_core.search.mutations.proposal import Change, Proposal
from mapro_core.search.prompts.replacements import wording
from mapro_core.search.prompts.soundness import breakage, erosion
from mapro_core.search.prompts.structure import damage

MOST_TRIES = 2  # of one change, on different prompts


def objection_to_person(history: History, parent: int, text: str) -> str | None:
    """The guards that hold even for what a person writes."""
    before = history.candidates[parent]
    return "the agent is locked" if history.pipeline.agent(before.agent).locked else breakage(before.text, text)


def guarded(search: Search, proposal: Proposal) -> Proposal:
    """With the first objection that any of its changes meets."""
    if proposal.stopped:
        return proposal
    for change in proposal.changes:
        if objection := _objection(search, change):
            return proposal.stopped_by(objection)
    is_repeat = all(_was_tried(search.history, change) for change in proposal.changes)
    return proposal.stopped_by("it repeats an earlier mutation" if is_repeat else None)


def _objection(search: Search, change: Change) -> str | None:
    parent = change.parent
    if change.text.split() == parent.text.split():
        return "it changes nothing"
    return (
        objection_to_person(search.history, parent.id, change.text)
        or damage(parent.text, change.text)
        or _objection_to_vetoed(search, change)
        or objection_to_ruled_out(search.task.refinements, parent.agent, parent.text, change.text)
    )


def objection_to_rewrite(history: History, changes: Iterable[Change], most_added: int) -> str | None:
    """A person must be able to read a mutation, and to recognise their prompt after it."""
    for change in (change for change in changes if change.mutation.replacements):
        root, parts = history.roots[change.parent.id], history.parts[change.parent.id]
        if reason := erosion(history.candidates[root].text, history.versions(root).kept(parts), change.kept):
            return reason
        if len(change.mutation.new) > most_added:
            return f"it adds {len(change.mutation.new):,} characters, and the most is {most_added:,}"
    return None


def _objection_to_vetoed(search: Search, change: Change) -> str | None:
    parent = change.parent
    for refusal, decision in search.steering.refusals(search.history):
        if refusal.agent == parent.agent and refusal.comes_back(change.mutation, parent.text, change.text):
            return "it repeats a banned change" if decision.kind == "ban" else "it repeats a vetoed mutation"
    was_edited = any(
        search.steering.status(search.history, twin) == "edited" for twin in _twins(search.history, change)
    )
    return "it repeats a mutation that was edited" if was_edited else None


def _was_tried(history: History, change: Change) -> bool:
    """A mutation that did no harm is tried once more on a later prompt, where another fault may no longer hide it."""
    twins = _twins(history, change)
    tries = {twin: history.evidence[twin] for twin in twins if twin in history.evidence}
    # A try in which no row could be scored settles nothing.
    unsettled = {twin for twin, evidence in tries.items() if not (evidence.failing or evidence.passing)}
    on_this_prompt = any(history.candidates[t].parent == change.parent.id and t not in unsettled for t in twins)
    return on_this_prompt or len(tries) >= MOST_TRIES or any(evidence.broken for evidence in tries.values())


def _twins(history: History, change: Change) -> list[int]:
    this = (change.parent.agent, wording(change.mutation.replacements))
    return [i for i, other in enumerate(history.changes) if other == this and not history.candidates[i].stopped]
