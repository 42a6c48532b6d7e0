"""The decisions that a branch takes over from its parent."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from mapro_core.search.fitted_refinements import FittedRefinement, objection_to_ruled_out
from mapro_core.search.history import History
from mapro_core.search.records import PROPOSED, Candidate
from mapro_core.search.steering.decisions import Decision, Steering
from mapro_core.search.steering.refusals import own_changes
from mapro_core.search.steps import Reviewed

WITHDRAWN = "The knowledge base no longer offers this text."


def inherited_decisions(history: History, steering: Steering, kept: int) -> list[Decision]:
    """For a branch that keeps so many steps.

    Verdicts, bans and corrected rows hold whenever they were made. The rest are taken if they were made before the
    parent's search went on from there. Ids stay, since steps name them.
    """
    known = len(history.start) + sum(len(step.candidates) for step in history.steps[:kept])
    trials = sum(len(step.trials) for step in history.steps[:kept])
    went_on = any(step.round > history.steps[kept - 1].round for step in history.steps[kept:]) if kept else False
    taken: list[Decision] = []
    unseen: list[Decision] = []
    for decision in steering.decisions:
        is_lasting = decision.kind in ("accept", "edit", "veto", "ban", "avoid", "correct", "aside")
        is_in_time = not went_on or (decision.steps or 0) <= kept
        if decision.kind in ("blame", "rule") and is_in_time:
            agent = history.start_of(history.candidates[decision.candidate].agent)
            trial = decision.other if decision.other is not None and decision.other < trials else None
            taken.append(replace(decision, candidate=agent, other=trial))
        elif max(decision.cell) < known and (is_lasting or is_in_time):
            taken.append(decision)
        elif decision.kind in ("veto", "ban", "edit") and decision.id in steering.ids:
            unseen += _by_content(history, replace(decision, text="") if decision.kind == "edit" else decision)
    last = last_decision(history, steering.decisions)
    taken += (replace(decision, id=number) for number, decision in enumerate(unseen, last + 1))
    return [replace(decision, steps=min(kept, decision.steps or 0)) for decision in taken]


def vetoes_of_withdrawn(
    history: History, kept: int, decisions: Sequence[Decision], last_id: int, refinements: Sequence[FittedRefinement]
) -> list[Decision]:
    """For a branch: of each inherited mutation that the knowledge base no longer offers, or now rules out.

    What a person accepted stays, and so does what the kept rounds had adopted for good.
    """
    history, steering = History(history.pipeline, history.steps[:kept]), Steering(decisions=tuple(decisions))
    held, offered = history.held((*history.incumbent, *history.champion)), {r.id for r in refinements if r.is_advice}

    def stays(mutation: int) -> bool:
        acceptor = steering.accepted_by(history, mutation)
        return acceptor is not None and (acceptor != "nobody" or mutation in held)

    def is_withdrawn(found: Candidate) -> bool:
        before = history.candidates[found.parent or 0].text
        is_ruled_out = objection_to_ruled_out(refinements, found.agent, before, found.text) is not None
        return is_ruled_out or (found.refinement is not None and found.refinement not in offered)

    open_ones = (c for c in history.candidates if c.edit and c.origin in PROPOSED and steering.permits(history, c.id))
    gone = [c.id for c in open_ones if is_withdrawn(c) and not any(map(stays, (c.id, *history.twins(c.id))))]
    last_id = max((last_id, *(decision.id for decision in decisions)))
    act = max((decision.act for decision in decisions), default=0) + 1
    return [Decision("veto", i, WITHDRAWN, id=n, act=act, steps=kept) for n, i in enumerate(gone, last_id + 1)]


def last_decision(history: History, standing: Iterable[Decision]) -> int:
    """The highest id that stands, or that a step names."""
    taken_in = (number for event in history.events(Reviewed) for number in event.displaced or ())
    stated = (blame.decision or 0 for blame in history.blames)
    return max((0, *history.written, *taken_in, *stated, *(decision.id for decision in standing)))


def _by_content(history: History, refusal: Decision) -> Iterator[Decision]:
    for mutation in own_changes(history, refusal.candidate):
        found = history.candidates[mutation]
        if found.edit:
            yield replace(refusal, kind="avoid", candidate=history.start_of(found.agent), change=found.edit)
