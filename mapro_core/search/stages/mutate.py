"""Mutate: one call for each blamed agent and none for the rest, and the mutations that need no adviser."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from mapro_core.models.cost import Cost
from mapro_core.pipeline.tools import is_tool_node
from mapro_core.search.advisers.usefulness import (
    NO_ROOM,
    blamer_is_weak,
    expected_cost,
    fits,
    mutator_is_weak,
    pause_if_unanswered,
)
from mapro_core.search.context import Search
from mapro_core.search.faults import answers_to
from mapro_core.search.mutations import examples, recast, refinement, rule, tidy
from mapro_core.search.mutations.briefing import copy_guard
from mapro_core.search.mutations.proposal import Proposal, record, unchanged
from mapro_core.search.pools import kept_candidates
from mapro_core.search.records import Fault
from mapro_core.search.steps import Mutated

MOST_OF_THE_MONEY = 0.6  # of what is left: the rest tries the mutations
TRIES_FOR_A_PERSON = 2


def mutate(search: Search) -> Mutated | None:
    """The knowledge base comes first, so the mutator is paid only for the faults that no refinement answers."""
    due = sorted(due_faults(search), key=lambda fault: (fault.decision is None, -fault.share))
    blamed = _unanswered(due, [])
    proposals, foreseen = refinement.for_faults(search, due) if due else ([], [])
    shown: tuple[str, ...] = ()
    if not mutator_is_weak(search.history):
        for write in (_recasts, rules_for):
            written, also_shown = write(search, _unanswered(due, proposals))
            proposals, shown = proposals + written, shown + also_shown
    for agent, faults in _needing_examples(search, blamed, proposals).items():
        if found := examples.propose(search, agent, faults):
            proposal, quoted = found
            proposals, shown = [*proposals, proposal], shown + quoted
    if blamed:
        adapted = {proposal.refinement for proposal in proposals if not proposal.stopped}
        others = refinement.habits(search, list(dict.fromkeys((*blamed, *search.editable))))
        proposals += [proposal for proposal in others if proposal.refinement not in adapted]
    event = mutated(search, proposals, _kept_candidates(search), shown)
    return event and replace(event, faults=tuple(foreseen))


def open_with_refinements(search: Search) -> Mutated | None:
    """Rules that find their own rows are tried before the first survey, which then shows only the other faults."""
    proposals, foreseen = refinement.for_faults(search, ())
    event = mutated(search, proposals, _kept_candidates(search)) if proposals else None
    return event and replace(event, faults=tuple(foreseen))


def tidy_up(search: Search) -> Mutated | None:
    requests = {agent: tidy.request_for(search, agent) for agent in tidy.due(search)}
    money, copying = search.budget.spare * (MOST_OF_THE_MONEY / max(1, len(requests))), copy_guard(search)

    def propose(agent: str) -> Proposal:
        if not fits(search, requests[agent], money):
            return tidy.left_alone(search, agent, NO_ROOM)
        return tidy.propose(search, agent, requests[agent], copying)

    return mutated(search, list(search.services.each(propose, requests)), _kept_candidates(search))


def due_faults(search: Search) -> list[Fault]:
    """Those found in this round, and those that a person stated and that nothing has yet answered."""
    history = search.history

    def is_due(fault: Fault) -> bool:
        if fault.decision is None:
            return fault.round == search.round and bool(fault.rows)
        answers = answers_to(history, fault)
        permitted = (a.id for a in answers if not a.stopped and search.steering.permits(history, a.id))
        is_answered = any(i not in history.evidence or history.evidence[i].worked for i in permitted)
        # A mutate step may have written nothing for it, so those steps are counted as well as its answers.
        steps_since = [event for event in history.events(Mutated) if event.round >= fault.round]
        has_tries_left = len(answers) < TRIES_FOR_A_PERSON and len(steps_since) <= TRIES_FOR_A_PERSON
        return fault.decision in search.steering.ids and has_tries_left and not is_answered

    return [fault for fault in history.faults.values() if fault.agent in search.editable and is_due(fault)]


def mutated(
    search: Search, proposals: Iterable[Proposal], kept: Mapping[str, Sequence[int]], shown: tuple[str, ...] = ()
) -> Mutated | None:
    """Each agent's next pool is its `kept` candidates and its sound mutations."""
    history = search.history
    before = len(history.candidates)
    sound = [mutation for proposal in proposals for mutation in record(search, proposal)]
    if len(history.candidates) == before:
        return None
    pools = {
        name: tuple(dict.fromkeys((*survivors, *(i for i in sound if history.candidates[i].agent == name))))
        for name, survivors in kept.items()
    }
    return Mutated(pools=pools, accepted=tuple(sound) if search.steering.review == "none" else (), shown=shown)


def _answered(proposals: Sequence[Proposal]) -> set[int | None]:
    return {fault for proposal in proposals if not proposal.stopped for fault in (proposal.fault, *proposal.faults)}


def _unanswered(faults: Sequence[Fault], proposals: Sequence[Proposal]) -> dict[str, list[Fault]]:
    """By agent."""
    answered = _answered(proposals)
    by_agent: dict[str, list[Fault]] = {}
    for fault in faults:
        if fault.id not in answered:
            by_agent.setdefault(fault.agent, []).append(fault)
    return by_agent


def _kept_candidates(search: Search) -> dict[str, tuple[int, ...]]:
    return {name: kept_candidates(search, name) for name in search.editable}


def _recasts(search: Search, blamed: Mapping[str, Sequence[Fault]]) -> tuple[list[Proposal], tuple[str, ...]]:
    """One a round, for the most blamed agent that needs it. It also answers the faults of the agent before it."""
    for agent in blamed:
        if is_tool_node(agent) or not recast.is_due(search, agent, blamed[agent]):
            continue
        senders = [name for name in search.task.pipeline.parents(agent) if name != agent]
        faults = [fault for name in (agent, *senders[:1]) for fault in blamed.get(name, ())]
        money = search.budget.for_advice(MOST_OF_THE_MONEY)
        if order := _fitting(search, recast.orders_by_size(search, agent, faults), money):
            proposal = recast.propose(search, order, copy_guard(search, order.shown))
            pause_if_unanswered("mutator", proposal.stopped)
            return [proposal], order.shown
    return [], ()


def rules_for(search: Search, blamed: Mapping[str, Sequence[Fault]]) -> tuple[list[Proposal], tuple[str, ...]]:
    """The proposals and the rows shown. The most blamed agents get the money first."""
    money, orders, proposals = search.budget.for_advice(MOST_OF_THE_MONEY), [], []
    for agent, faults in blamed.items():
        if order := _fitting(search, rule.orders_by_size(search, agent, faults), money):
            orders.append(order)
            money -= expected_cost(search, order.request)
        else:
            proposals.append(unchanged(search.current(agent), "rule", NO_ROOM))
    shown = tuple(row for order in orders for row in order.shown)
    copying = copy_guard(search, shown)
    for written in search.services.each(lambda order: rule.propose(search, order, copying), orders):
        pause_if_unanswered("mutator", written[0].stopped if written else None)
        proposals += written
    return proposals, shown


def _fitting(search: Search, orders: Iterable[rule.Order], money: Cost) -> rule.Order | None:
    return next((order for order in orders if fits(search, order.request, money)), None)


def _needing_examples(
    search: Search, blamed: Mapping[str, Sequence[Fault]], proposals: Sequence[Proposal]
) -> Mapping[str, Sequence[Fault]]:
    """Examples are long, so they come where rules have fallen short. With no blames to go by, all agents get some."""
    history = search.history
    was_vetoed = any(refusal.change.kind == "examples" for refusal, _ in search.steering.refusals(history))
    if was_vetoed or not search.task.options.examples:
        return {}
    if blamed and (blamer_is_weak(history) or mutator_is_weak(history)):
        return dict.fromkeys(search.editable, tuple(fault for faults in blamed.values() for fault in faults))
    answered = _answered(proposals)
    rules_have_had_a_round = search.round > 1
    stubborn = {
        agent: [fault for fault in faults if fault.id not in answered or rules_have_had_a_round]
        for agent, faults in blamed.items()
    }
    return {agent: faults for agent, faults in stubborn.items() if faults}
