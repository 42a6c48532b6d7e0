"""Compile a graph into the cliques that max-product visits. A plan depends on pool sizes and edges, not on rewards."""

import math
import operator
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from mapro_core.errors import InputError
from mapro_core.inference import triangulate

Name = TypeVar("Name", bound=Hashable)
Pairs = tuple[tuple[int, int], ...]

CLIQUE_LIMIT = 2**22
"""The most cells in one clique's table: 32 MB."""

MESSAGE_LIMIT = 2**24
"""The most cells in all messages together, which are kept for the downward pass: 128 MB."""

MOST_AXES = 24
"""Agents with one candidate add axes to a table and no cells, and NumPy limits the axes."""


class Term(NamedTuple):
    """One summand of a clique's table: a slot of `passes.Tables`, and how it lines up with the clique's axes.

    `flip` swaps an edge table's two axes. `others` are the agents on the axes after the clique's own agent.
    """

    slot: int
    flip: bool
    others: tuple[int, ...]
    shape: tuple[int, ...]


class Clique(NamedTuple):
    """The table in which `agent` is maximized out. Its message is over `separator`, in the order of elimination.

    The message goes to the clique of `separator[0]`. With no separator this is the root of a connected part.
    """

    agent: int
    separator: tuple[int, ...]
    terms: tuple[Term, ...]


class _Factor(NamedTuple):
    """A `Term` whose shape is not yet known."""

    slot: int
    flip: bool
    others: tuple[int, ...]


@dataclass(frozen=True)
class Plan(Generic[Name]):
    """Agents are numbered in the order of `names`. `cliques` is in upward order, and None past the limits."""

    names: tuple[Name, ...]
    sizes: tuple[int, ...]
    edges: tuple[tuple[Name, Name], ...]
    pairs: Pairs
    cliques: tuple[Clique, ...] | None
    cells: int
    """The cells of all cliques' tables: the work of one upward pass."""


def compile_plan(sizes: Mapping[Name, int], edges: Iterable[tuple[Name, Name]]) -> Plan[Name]:
    """The plan for agents with these pool sizes and hand-offs. Recent plans are cached."""
    return cached_plan(tuple(sizes), tuple(map(int, sizes.values())), tuple(edges))


@lru_cache(maxsize=64)
def cached_plan(names: tuple[Name, ...], sizes: tuple[int, ...], edges: tuple[tuple[Name, Name], ...]) -> Plan[Name]:
    if 0 in sizes:
        raise InputError(f"Agent {names[sizes.index(0)]!r} has no candidates. Give it at least one reward.")
    pairs = _numbered(names, edges)
    cliques, cells = arrange(sizes, pairs)
    return Plan(names, sizes, edges, pairs, cliques, cells)


def arrange(sizes: Sequence[int], pairs: Pairs) -> tuple[tuple[Clique, ...] | None, int]:
    """The cliques and their cells, or None if no order that we try keeps within the limits."""
    # A hand-off to an agent with one candidate ties nothing together. The first try keeps such hand-offs all the
    # same, so that on a tree every one of them carries a message.
    tying = [(a, b) for a, b in pairs if sizes[a] > 1 and sizes[b] > 1] if 1 in sizes else pairs
    for kept, cost in ((pairs, triangulate.degree), (tying, triangulate.fill)):
        neighbours = triangulate.skeleton(len(sizes), kept)
        last = triangulate.roots(neighbours, {b for _, b in kept})
        order = triangulate.eliminate(neighbours, last, cost, sizes, CLIQUE_LIMIT)
        if order is None or max(map(len, neighbours), default=0) > MOST_AXES:
            continue
        messages = [math.prod([sizes[other] for other in around]) for around in neighbours]
        if sum(messages) <= MESSAGE_LIMIT:
            return _cliques(sizes, pairs, order, neighbours), sum(map(operator.mul, messages, sizes))
    return None, 0


def _numbered(names: Sequence[Name], edges: Iterable[tuple[Name, Name]]) -> Pairs:
    number = {name: i for i, name in enumerate(names)}
    pairs = []
    for edge in edges:
        if not isinstance(edge, tuple) or len(edge) != 2:
            raise InputError(f"The hand-off {edge!r} is not a pair. Write it as (from, to).")
        for end in edge:
            if end not in number:
                raise InputError(f"The hand-off {edge!r} names {end!r}, which has no rewards. Add it to the agents.")
        if edge[0] == edge[1]:
            raise InputError(
                f"The hand-off {edge!r} joins an agent to itself. Multiply its diagonal into the agent's own rewards."
            )
        pairs.append((number[edge[0]], number[edge[1]]))
    return tuple(pairs)


def _cliques(
    sizes: Sequence[int], pairs: Pairs, order: list[int], neighbours: triangulate.Neighbours
) -> tuple[Clique, ...]:
    turn = {agent: i for i, agent in enumerate(order)}
    handoffs = _handoffs_by_clique(sizes, pairs, turn, neighbours)
    messages: list[list[_Factor]] = [[] for _ in sizes]
    cliques = []
    for slot, agent in enumerate(order, len(sizes) + len(pairs)):
        separator = tuple(sorted(neighbours[agent], key=turn.__getitem__))
        # Summing from the last axis to the first lets the table grow gradually, with long contiguous inner loops.
        if len(separator) > 1:
            handoffs[agent].sort(key=lambda factor: turn[factor.others[0]] if factor.others else math.inf, reverse=True)
        own_shape = (sizes[agent], *(1,) * len(separator), -1)
        terms = [Term(agent, False, (), own_shape)]
        for factor in handoffs[agent] + messages[agent]:
            shape = list(own_shape)
            for other in factor.others:
                shape[1 + separator.index(other)] = sizes[other]
            terms.append(Term(*factor, tuple(shape)))
        cliques.append(Clique(agent, separator, tuple(terms)))
        if separator:
            messages[separator[0]].append(_Factor(slot, False, separator[1:]))
    return tuple(cliques)


def _handoffs_by_clique(
    sizes: Sequence[int], pairs: Pairs, turn: Mapping[int, int], neighbours: triangulate.Neighbours
) -> list[list[_Factor]]:
    """Give each hand-off to exactly one clique: that of the first of its agents to be eliminated."""
    factors: list[list[_Factor]] = [[] for _ in sizes]
    for slot, (a, b) in enumerate(pairs, len(sizes)):
        is_in_plan = b in neighbours[a] or a in neighbours[b]
        # If the plan left a hand-off out, it belongs to the end that has a choice.
        flip = turn[b] < turn[a] if is_in_plan else sizes[a] == 1
        own, other = (b, a) if flip else (a, b)
        factors[own].append(_Factor(slot, flip, (other,) if is_in_plan else ()))
    return factors
