"""A refinement from the knowledge base, tried as it stands before the mutator is paid."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from mapro_core.search.advisers.blamer import MOST_FAULTS
from mapro_core.search.context import Search
from mapro_core.search.faults import standing_trials
from mapro_core.search.fitted_refinements import FittedRefinement, states
from mapro_core.search.mutations.guards import guarded
from mapro_core.search.mutations.proposal import Proposal, change
from mapro_core.search.prompts.replacements import Replacement
from mapro_core.search.prompts.structure import place_for_rule
from mapro_core.search.records import Fault, Mutation
from mapro_core.search.refinement_matching import Matcher, likeness
from mapro_core.search.refinement_names import stems

MOST_HABITS = 2  # in a round: each is tried by itself, which an irrelevant base would make dear


def for_faults(search: Search, faults: Sequence[Fault]) -> tuple[list[Proposal], list[Fault]]:
    """One for each fault that has one, then those whose rows the blamer has not come to, each with a new fault."""
    unused, matcher = _unused(search), Matcher(search)
    blames = {blame.fault: blame.id for blame in search.history.blames}
    proposals = []
    for fault in faults:
        answering = (each for each in unused if matcher.answers(each, fault))
        placed = ((each, agent) for each in answering for agent in _agents_on(search, each, fault))
        if first := next(placed, None):
            found, agent = first
            unused.remove(found)
            proposals.append(replace(_proposal(search, found, agent), fault=fault.id, blame=blames.get(fault.id)))
    foreseen: list[Fault] = []
    claimed = {row for fault in faults for row in fault.rows}
    for refinement in unused:
        rows = matcher.rows_to_fix(refinement)
        if not rows or claimed.intersection(rows) or len(foreseen) == MOST_FAULTS:
            continue
        agent, number = _agents(search, refinement)[0], len(search.history.faults) + len(foreseen)
        if not (proposal := _proposal(search, refinement, agent)).stopped:
            share = len(rows) / len(search.task.train_rows)
            foreseen.append(Fault(number, refinement.when, agent, tuple(rows), search.round, share))
            proposals.append(replace(proposal, fault=number))
            claimed.update(rows)
    return proposals, foreseen


def habits(search: Search, agents: Sequence[str]) -> list[Proposal]:
    """Those that do not say when they apply, once for each agent. Every one has a trial before any has a second."""
    offered = {(candidate.refinement, candidate.agent) for candidate in search.history.candidates}
    due = []
    for each in (each for each in search.task.refinements if not each.when):
        earlier = len([agent for agent in each.agents if (each.id, agent) in offered])
        left = (agent for agent in agents if _lacks(search, agent, each) and (each.id, agent) not in offered)
        due += [(number, each, agent) for number, agent in enumerate(left, earlier)]
    due.sort(key=lambda trial: trial[0])
    return [_proposal(search, each, agent) for _, each, agent in due[:MOST_HABITS]]


def for_the_mutator(search: Search, agents: Collection[str], faults: Iterable[Fault]) -> list[FittedRefinement]:
    """Those that one of the agents lacks and that have not been tried on it, the most like one of the faults first.

    A rule about a case that this task never has is left out: it would cost tokens and change the mutator's reply.
    """
    tried = {(c.refinement, c.agent) for c in search.history.candidates if c.id in search.history.evidence}
    told, matcher = [stems(fault.text) for fault in faults], Matcher(search)
    untried = (
        each
        for each in search.task.refinements
        if any(_lacks(search, agent, each) and (each.id, agent) not in tried for agent in agents)
    )
    relevant = (each for each in untried if not matcher.is_about_no_row(each, told))
    return sorted(relevant, key=lambda each: likeness(each, told), reverse=True)


def _unused(search: Search) -> list[FittedRefinement]:
    """Those that answer a fault as they stand, that were never offered, and that no prompt has."""
    offered = {candidate.refinement for candidate in search.history.candidates}
    ready = (each for each in search.task.refinements if each.when and not each.needs_fitting)
    return [
        each
        for each in ready
        if each.id not in offered and (agents := _agents(search, each)) and all(_lacks(search, a, each) for a in agents)
    ]


def _lacks(search: Search, agent: str, refinement: FittedRefinement) -> bool:
    is_for_it = refinement.is_advice and agent in refinement.agents
    return is_for_it and not states(search.current(agent).text, refinement.text)


def _agents_on(search: Search, refinement: FittedRefinement, fault: Fault) -> list[str]:
    """The blamed agent if it is for that one, or else those of its agents that ran on the fault's rows."""
    if fault.agent in refinement.agents:
        return [fault.agent]
    trials = standing_trials(search.history)
    ran = {agent for row in fault.rows if row in trials for agent in trials[row].rollout.nodes}
    return [agent for agent in _agents(search, refinement) if agent in ran or not ran]


def _agents(search: Search, refinement: FittedRefinement) -> list[str]:
    return [agent for agent in refinement.agents if agent in search.editable]


def _proposal(search: Search, refinement: FittedRefinement, agent: str) -> Proposal:
    """One line joins the prompt's list of rules, and a section becomes a paragraph after it."""
    parent = search.current(agent)
    place, opening = place_for_rule(parent.text)
    if "\n" in refinement.text:
        opening = "\n\n"
    mutation = Mutation("refinement", (Replacement(place, "", opening + refinement.text),))
    changes = (change(search.history, parent, mutation),)
    return guarded(
        search, Proposal(changes, "knowledge", "An approved refinement fits this agent.", refinement=refinement.id)
    )
