"""A refinement: an approved lesson of the knowledge base, put among the prompt's rules as it was approved."""

from mapro_core.search.context import Search
from mapro_core.search.mutations.guards import guarded
from mapro_core.search.mutations.proposal import Proposal, change
from mapro_core.search.prompts.replacements import Replacement
from mapro_core.search.prompts.structure import place_for_rule
from mapro_core.search.records import Mutation
from mapro_core.search.task import Refinement

MOST_IN_A_ROUND = 2  # Each is tried by itself, which an irrelevant base would make dear.


def propose(search: Search, agents: list[str]) -> list[Proposal]:
    """The most promising lessons for these agents. A lesson is offered to an agent once."""
    offered = {(candidate.refinement, candidate.agent) for candidate in search.history.candidates}
    fitting = [
        (lesson, agent)
        for lesson in search.task.refinements
        for agent in agents
        if agent in lesson.agents and not lesson.avoid and (lesson.id, agent) not in offered
        if lesson.text not in search.current(agent).text
    ]
    fitting.sort(key=lambda offer: -offer[0].prior.mean if offer[0].prior else 0.0)
    return [_proposal(search, lesson, agent) for lesson, agent in fitting[:MOST_IN_A_ROUND]]


def _proposal(search: Search, lesson: Refinement, agent: str) -> Proposal:
    parent = search.current(agent)
    place, opening = place_for_rule(parent.text)
    mutation = Mutation("refinement", (Replacement(place, "", opening + lesson.text),))
    changes = (change(search.history, parent, mutation, "knowledge"),)
    return guarded(
        search, Proposal(changes, "knowledge", "An approved refinement fits this agent.", refinement=lesson.id)
    )
