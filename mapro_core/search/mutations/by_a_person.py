"""What a person wrote: a prompt or a rule of their own, or their version of a proposed mutation."""

from dataclasses import replace

from mapro_core.search.history import History
from mapro_core.search.prompts.replacements import Replacement, difference
from mapro_core.search.prompts.structure import place_for_rule
from mapro_core.search.records import Candidate, Mutation
from mapro_core.search.steering.decisions import Decision


def parent_of(history: History, decision: Decision) -> Candidate:
    """An edited mutation takes the place of the proposed one, so it has the same parent."""
    base = history.candidates[decision.candidate]
    return history.candidates[base.parent] if decision.kind == "edit" and base.parent is not None else base


def candidate_for(history: History, decision: Decision, round: int) -> Candidate:
    base, parent = history.candidates[decision.candidate], parent_of(history, decision)
    if decision.kind == "rule":
        place, opening = place_for_rule(parent.text)
        mutation = Mutation("rule", (Replacement(place, "", opening + decision.text.strip()),))
    else:
        mutation = Mutation("written", difference(parent.text, decision.text))
    text, _ = history.mutated(parent.id, mutation)
    written = Candidate(
        len(history.candidates), base.agent, text, "person", round, parent.id, mutation, decision=decision.id
    )
    if decision.kind == "edit":
        return replace(written, blame=base.blame, fault=base.fault, faults=base.faults, pair=base.pair)
    return written
