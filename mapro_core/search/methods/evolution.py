"""EvoPrompt and Promptbreeder: a population of prompt sets, with one child a round."""

from collections.abc import Callable
from dataclasses import replace

from mapro_core.search.advisers import mutator
from mapro_core.search.context import Method, Search
from mapro_core.search.methods.measured_only import baseline, minibatch, run_sets, select_best, training_means
from mapro_core.search.records import PromptSet
from mapro_core.search.stages.paper.mutate import Order, vary
from mapro_core.search.steps import Mutated, Step

POPULATION = 4
FIRST_STRATEGIES = (
    "Make the instruction more precise.",
    "Say how the reply should be laid out.",
    "Suggest a way to think about the task.",
    "Remove whatever distracts from the task.",
)


def _population(search: Search) -> list[PromptSet]:
    """The fittest sets, best first."""
    means = training_means(search)
    return sorted(means, key=lambda s: -means[s])[:POPULATION] or [search.history.incumbent]


def _tournament(search: Search, population: list[PromptSet]) -> PromptSet:
    """The fitter of two, drawn at random."""
    return population[int(search.rng.integers(len(population), size=2).min())]


def _breed(search: Search, parent: PromptSet, strategy: Callable[[int], str]) -> Mutated | None:
    """Mutate every agent of the parent. A pool ends with the parent's candidate and then the child's."""
    history, population = search.history, _population(search)
    free = [(at, name) for at, name in enumerate(history.pipeline.names) if name in search.editable]
    kept = {}
    for at, name in free:
        others = (prompts[at] for prompts in (*population, history.incumbent) if prompts[at] != parent[at])
        kept[name] = (*others, parent[at])
    return vary(search, [Order(parent[at], strategy=strategy(at)) for at, _ in free], kept)


def _cross_and_mutate(search: Search) -> Step | None:
    """Cross two parents agent by agent, and show the mutator the other parent's prompt to borrow from."""
    pair = [_tournament(search, _population(search)) for _ in range(2)]
    sides = search.rng.integers(2, size=len(pair[0])).tolist()

    def borrow(at: int) -> str:
        other = search.history.candidates[pair[1 - sides[at]][at]].text
        return f"Borrow the best idea of this other prompt: {other}" if pair[0][at] != pair[1][at] else ""

    return _breed(search, tuple(pair[side][at] for at, side in enumerate(sides)), borrow)


def _mutate_with_bred_strategy(search: Search) -> Step | None:
    """A set carries the strategy that made it, and the strategy is itself mutated before it is used again."""
    if not search.task.mutable or not search.budget.affords(search.budget.advice("mutate")):
        return None
    history, parent = search.history, _tournament(search, _population(search))
    born = history.rounds[history.candidates[max(parent)].round].steps if parent != history.start else []
    inherited = next(
        (s for step in born if isinstance(step, Mutated) for s in step.strategies),
        str(search.rng.choice(FIRST_STRATEGIES)),
    )
    strategy = mutator.vary(search.services.client, inherited, search.seed()) or inherited
    step = _breed(search, parent, lambda _: strategy)
    return step and replace(step, strategies=(strategy,))


def _try_child(search: Search) -> Step | None:
    """Every set meets the same rows. An agent that may not be edited draws from its pool instead."""
    mutable, rows = search.task.mutable, list(search.task.train_rows.values())[: minibatch(search.task)]
    child = tuple(pool[-1] if name in mutable else int(search.rng.choice(pool)) for name, pool in search.pools.items())
    return run_sets(search, [search.history.incumbent, child] if search.round == 1 else [child], rows)


def _evolution(summary: str, breed: Callable[[Search], Step | None]) -> Method:
    return baseline(
        summary,
        {"try": _try_child, "select": lambda search: select_best(search, training_means(search)), "mutate": breed},
        round_cost=lambda b: b.advice("mutate") * (len(b.task.mutable) + 1) + b.rollout * minibatch(b.task),
        cards=lambda task: len(task.mutable),
    )


EVOPROMPT = _evolution("EvoPrompt's genetic algorithm, with crossover and mutation", _cross_and_mutate)
PROMPTBREEDER = _evolution(
    "Promptbreeder, which also evolves its instructions to the mutator", _mutate_with_bred_strategy
)
