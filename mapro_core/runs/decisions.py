"""What a person's decision must satisfy before it is stored."""

from typing import get_args

from mapro_core.errors import InputError
from mapro_core.search.history import History
from mapro_core.search.mutations.guards import objection_to_person
from mapro_core.search.mutations.written import parent_of
from mapro_core.search.steering import Decision, DecisionKind, Steering


def check_decision(history: History, steering: Steering, decision: Decision) -> None:
    if decision.kind not in get_args(DecisionKind):
        raise InputError(f"{decision.kind!r} is no decision. Choose from {', '.join(get_args(DecisionKind))}.")
    if not 0 <= decision.candidate < len(history.candidates):
        raise InputError(f"This run has no candidate {decision.candidate}. Choose one from its pools.")
    if fault := _fault(history, steering, decision):
        agent = history.candidates[decision.candidate].agent
        raise InputError(f"The {decision.kind} for agent {agent!r} was not recorded: {fault}")


def _fault(history: History, steering: Steering, decision: Decision) -> str | None:
    kind, candidate = decision.kind, history.candidates[decision.candidate]
    if history.finished and kind not in ("accept", "veto", "ban"):
        return "the run has finished. Branch from a round to go on."
    if candidate.stopped:
        return f"a guard stopped this mutation, because {candidate.stopped}. Write a candidate of your own instead."
    if kind in ("accept", "edit", "veto") and candidate.edit is None:
        return "this prompt is no mutation. Pin it, ban it or write a new one."
    if kind == "ban" and candidate.origin == "start":
        return "the starting prompt is what every rollback returns to. Pin another candidate instead."
    if kind == "pin" and not steering.allows(history, candidate.id):
        return "the candidate is banned or holds a vetoed edit. Undo that first."
    if kind in ("edit", "write"):
        return _text_fault(history, decision)
    if kind == "override":
        return _override_fault(history, decision)
    if kind == "blame" and not decision.text.strip():
        return "it is empty. Say what the agent does wrong."
    if kind == "blame" and decision.other is not None and decision.other not in history.training:
        return "the mutator would see a held-out row. Tie the blame to a training rollout, or to none."
    return None


def _text_fault(history: History, decision: Decision) -> str | None:
    parent = parent_of(history, decision).id
    if objection := objection_to_person(history, parent, decision.text):
        return f"{objection}. Change the text and try again."
    if decision.text.strip() == history.candidates[parent].text.strip():
        return "the text is the same as the prompt it comes from. Change it, or veto the mutation."
    return None


def _override_fault(history: History, decision: Decision) -> str | None:
    if decision.value is None or not 0 <= decision.value <= 1:
        return "a reward is a number from 0 to 1."
    if decision.other is None:
        return None
    source = history.candidates[decision.candidate].agent
    target = history.candidates[decision.other].agent if 0 <= decision.other < len(history.candidates) else None
    return None if (source, target) in history.pipeline.handoffs else "no hand-off joins these two candidates."
