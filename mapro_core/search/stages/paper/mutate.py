"""The paper's mutation (10), which the baselines share: every agent gets rival small edits of one prompt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mapro_core.search.advisers.usefulness import pause_if_unanswered
from mapro_core.search.context import Search
from mapro_core.search.mutations import small_edits
from mapro_core.search.mutations.briefing import copy_guard
from mapro_core.search.mutations.proposal import Proposal
from mapro_core.search.spending import times
from mapro_core.search.stages.mutate import mutated
from mapro_core.search.steps import Mutated


@dataclass(frozen=True)
class Order:
    """One call for so many mutations of `parent`: small edits, or with `reword` variants of the whole."""

    parent: int
    count: int = 1
    strategy: str = ""
    reword: bool = False


def vary_incumbent(search: Search, count: int, reword: bool = False) -> Mutated | None:
    """Each agent's next pool is its incumbent and `count` mutations of it."""
    parents = {name: search.current(name).id for name in search.editable}
    kept = {name: (parent, *_never_selected_from(search, name)) for name, parent in parents.items()}
    return vary(search, [Order(parent, count, reword=reword) for parent in parents.values()], kept)


def vary(search: Search, orders: Sequence[Order], kept: Mapping[str, Sequence[int]]) -> Mutated | None:
    orders = orders[: times(search.budget.advice("mutate"), search.budget.spare)]
    copying = copy_guard(search)

    def propose(job: tuple[Order, int]) -> list[Proposal]:
        order, draw = job
        parent = search.history.candidates[order.parent]
        if order.reword:
            return small_edits.variants(search, parent, order.count, draw)
        proposals = small_edits.propose(search, parent, order.count, order.strategy, draw, copying)
        pause_if_unanswered("mutator", proposals[0].stopped if proposals else None)
        return proposals

    written = search.services.each(propose, [(order, search.seed()) for order in orders])
    return mutated(search, [proposal for proposals in written for proposal in proposals], kept)


def _never_selected_from(search: Search, name: str) -> tuple[int, ...]:
    """Given and typed candidates stay until a selection has had the chance to choose them."""
    seen = search.history.selection.pools[name] if search.history.selection else ()
    return search.allowed(i for i in search.history.pools[name] if i not in seen)
