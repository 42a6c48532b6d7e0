"""Orders in which to eliminate the agents of an undirected graph, and the neighbours each has when its turn comes."""

import heapq
import math
from collections.abc import Callable, Iterable, Sequence

Neighbours = list[set[int]]
Cost = Callable[[Neighbours, int], float]


def skeleton(count: int, pairs: Iterable[tuple[int, int]]) -> Neighbours:
    near: Neighbours = [set() for _ in range(count)]
    for a, b in pairs:
        near[a].add(b)
        near[b].add(a)
    return near


def roots(near: Neighbours, targets: set[int]) -> set[int]:
    """One agent of each connected part: its first that nothing hands off to, or failing that its first."""
    found, seen = set(), set()
    for root in sorted(range(len(near)), key=targets.__contains__):
        if root not in seen:
            found.add(root)
            frontier = {root}
            while frontier:
                seen |= frontier
                frontier = {other for agent in frontier for other in near[agent]} - seen
    return found


def degree(near: Neighbours, agent: int) -> float:
    """Cheap, and on a tree it takes leaves first, which gives the messages of (6).

    An agent that would add a fill-in edge waits for those that would not, so a chordal graph gets none.
    """
    around = near[agent]
    if len(around) > 1:
        for other in around:
            if len(around - near[other]) > 1:
                return len(near) + len(around)
    return len(around)


def fill(near: Neighbours, agent: int) -> float:
    """The fill-in edges that eliminating the agent would add. Slower than `degree`, and mostly narrower."""
    around = near[agent]
    return sum(len(around - near[other]) - 1 for other in around) / 2


def eliminate(near: Neighbours, last: set[int], cost: Cost, sizes: Sequence[int], limit: int) -> list[int] | None:
    """Take the cheapest agent each time, and those of `last` at the end. None once a table would pass `limit` cells.

    `near` is left holding the neighbours that each agent had at its turn: its separator.
    """
    costs = [math.inf if agent in last else cost(near, agent) for agent in range(len(near))]
    queue = [(price, -agent) for agent, price in enumerate(costs)]
    heapq.heapify(queue)
    order = []
    while queue:
        price, agent = heapq.heappop(queue)
        agent = -agent
        if price != costs[agent]:
            continue
        around = near[agent]
        if math.prod([sizes[other] for other in around], start=sizes[agent]) > limit:
            return None
        order.append(agent)
        costs[agent] = -1
        for other in around:
            near[other].remove(agent)
            if len(around) > 1:
                near[other] |= around - {other}
        touched = around if cost is degree else around.union(*(near[other] for other in around))
        for other in touched - last:
            if (price := cost(near, other)) != costs[other]:
                costs[other] = price
                heapq.heappush(queue, (price, -other))
    return order
