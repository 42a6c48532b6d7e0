"""Tidying: merge and shorten what the search added, since every token is paid for on every later call."""

from collections.abc import Sequence
from dataclasses import replace

from mapro_core.models.calls import Request
from mapro_core.models.cost import tokens_in
from mapro_core.search.advisers.mutator import TOKENS_PER_FIX, Edit, write_fixes
from mapro_core.search.advisers.sheet import lines
from mapro_core.search.champion import CLEAR_SAVING
from mapro_core.search.context import Search
from mapro_core.search.history import History
from mapro_core.search.mutations.briefing import case_for
from mapro_core.search.mutations.copying import CopyGuard
from mapro_core.search.mutations.guards import guarded
from mapro_core.search.mutations.proposal import Change, Proposal, from_edits, objections_to, unchanged

WHY = "It shortens what the search added."
LEAST_MUTATIONS = 4
USUAL_SAVING = 0.3  # of what was added


def has_tidied(history: History) -> bool:
    return any(candidate.why == WHY for candidate in history.candidates)


def due(search: Search) -> list[str]:
    """The agents whose prompts have grown enough to be worth a call. A search tidies once."""
    history = search.history
    if has_tidied(history):
        return []

    def has_grown(name: str) -> bool:
        held = (history.candidates[mutation].edit for mutation in history.parts[search.current(name).id])
        rules = sum(edit is not None and edit.kind in ("rule", "pair") for edit in held)
        added = sum(map(tokens_in, _added(search, name).values()))
        return rules >= LEAST_MUTATIONS and _is_clear_saving(search, name, round(USUAL_SAVING * added))

    return list(filter(has_grown, search.editable))


def request_for(search: Search, agent: str) -> Request:
    parent, added = search.current(agent), _added(search, agent).values()
    case = replace(case_for(search, parent), prompts={agent: parent.text})
    return case.request("tidy", 1 + 2 * sum(map(tokens_in, added)) // TOKENS_PER_FIX, ("added", lines(added)))


def propose(search: Search, agent: str, request: Request, copying: CopyGuard) -> Proposal:
    parent = search.current(agent)

    def proposal(edits: Sequence[Edit]) -> Proposal:
        found = guarded(search, from_edits(search.history, "tidy", [(parent, edits)]))
        (change,) = found.changes
        return found.stopped_by(_objection(search, change) or copying.objection(parent.text, change.mutation.new))

    fixes = write_fixes(search.services.client, request, [1], objections_to(proposal))
    if not fixes.edits:
        return left_alone(search, agent, fixes.trouble or "the mutator found little to shorten")
    found = replace(proposal(fixes.edits[1]), why=WHY)
    saved = tokens_in(parent.text) - tokens_in(found.changes[0].text)
    return found.stopped_by(None if saved > 0 and _is_clear_saving(search, agent, saved) else "it saves too little")


def left_alone(search: Search, agent: str, reason: str) -> Proposal:
    return replace(unchanged(search.current(agent), "tidy", reason), why=WHY)


def _added(search: Search, agent: str) -> dict[tuple[int, int], str]:
    """By span, the text of the mutator's rules. Examples, refinements and a person's words stay as they are."""
    history, current = search.history, search.current(agent)
    held = history.parts[current.id]
    rules = [mutation for mutation in held if history.candidates[mutation].origin == "mutator"]
    spans = history.versions(history.roots[current.id]).added(held, rules)
    return {(start, end): current.text[start:end] for start, end in spans}


def _objection(search: Search, change: Change) -> str | None:
    added, text = _added(search, change.parent.agent), change.parent.text
    for replacement in change.mutation.replacements:
        outside = (
            place
            for place in range(replacement.start, replacement.end)
            if not any(start <= place < end for start, end in added)
        )
        if any(not text[place].isspace() for place in outside):
            return "it changes text that the search did not add"
    return None


def _is_clear_saving(search: Search, agent: str, tokens: int) -> bool:
    return search.services.roster.expected("agent", tokens, 0, agent).over(search.budget.rollout) >= CLEAR_SAVING
