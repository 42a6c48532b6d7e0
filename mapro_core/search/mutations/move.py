"""A move: the mutation that leaves an agent's prompt as it is, and gives it to another model.

A candidate holds at most one, so an agent's pool is its prompts on each model that is on offer.
"""

from collections.abc import Iterable, Sequence

from mapro_core.models.cost import tokens_in
from mapro_core.models.moved_agents import moved
from mapro_core.search.context import Search
from mapro_core.search.records import Candidate, Mutation
from mapro_core.search.spending import GUESSED_REPLY_TOKENS


def add_moves(search: Search) -> list[Candidate]:
    """One for each whole prompt and each model that its agent may move to. Those of one agent and model are twins."""
    history, moves = search.history, []
    for whole in list(history.candidates):
        for model in search.task.models.get(whole.agent, ()):
            mutation, why = Mutation("model", model=model), _why(search, whole, model)
            moves.append(
                Candidate(len(history.candidates), whole.agent, whole.text, "models", 0, whole.id, mutation, why)
            )
            history.add_candidate(moves[-1])
    return moves


def _why(search: Search, whole: Candidate, model: str) -> str:
    def dollars(models: dict[str, str]) -> float:
        with moved(models):
            read = tokens_in(whole.text) + GUESSED_REPLY_TOKENS
            return search.services.roster.expected("agent", read, GUESSED_REPLY_TOKENS, whole.agent).dollars

    return (
        f"Its tokens cost about {dollars({whole.agent: model}) / dollars({}):.0%} of today's. The search mends what it "
        "breaks, and it reaches the champion only through a check on validation rows."
    )


def on_each_model(search: Search, pool: Sequence[int], offered: Iterable[int]) -> tuple[int, ...]:
    """The pool, and then its prompts on the agent's own model and under each of the offered moves."""
    history = search.history
    if not search.task.models:
        return tuple(pool)
    moves = [mutation for mutation in (*offered, *history.held(pool)) if history.candidates[mutation].is_move]
    found = list(pool)
    for candidate in pool:
        root = history.roots[candidate]
        wording = [mutation for mutation in history.parts[candidate] if mutation not in moves]
        found.append(search.bundle(root, wording))
        found += (search.bundle(root, (*wording, move)) for move in sorted(moves) if history.roots[move] == root)
    return search.allowed(found)
