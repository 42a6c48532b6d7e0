"""Orders in which to eliminate the agents of an undirected graph, and the neighbours each has when its turn comes."""

import heapq
import math
from collections.abc import Callable, Iterable, Sequence

Neighbours = list[set[int]]
Cost = Callable[[Neighbours, int], float]

_ELIMINATED = -1  # in place of a cost, so that no entry left in the queue matches it


def skeleton(count: int, pairs: Iterable[tuple[int, int]]) -> Neighbours:
    neighbours: Neighbours = [set() for _ in range(count)]
    for a, b in pairs:
        neighbours[a].add(b)
        neighbours[b].add(a)
    return neighbours


def roots(neighbours: Neighbours, targets: set[int]) -> set[int]:
    """One agent of each connected part: its first that nothing hands off to, or failing that its first."""
    found, seen = set(), set()
    for root in sorted(range(len(neighbours)), key=targets.__contains__):
        if root not in seen:
            found.add(root)
            frontier = {root}
            while frontier:
                seen |= frontier
                frontier = {other for agent in frontier for other in neighbours[agent]} - seen
    return found


def degree(neighbours: Neighbours, agent: int) -> float:
    """Cheap, and on a tree it takes leaves first, which gives the messages of (6).

    An agent that would add a fill-in edge waits for those that would not, so a chordal graph gets none.
    """
    around = neighbours[agent]
    if len(around) > 1:
        for other in around:
            if len(around - neighbours[other]) > 1:
                return len(neighbours) + len(around)
    return len(around)


def fill(neighbours: Neighbours, agent: int) -> float:
    """The fill-in edges that eliminating the agent would add. Slower than `degree`, and mostly narrower."""
    around = neighbours[agent]
    return sum(len(around - neighbours[other]) - 1 for other in around) / 2


def eliminate(neighbours: Neighbours, last: set[int], cost: Cost, sizes: Sequence[int], limit: int) -> list[int] | None:
    """Take the cheapest agent each time, and those of `last` at the end. None once a table would pass `limit` cells.

    `neighbours` is left holding the neighbours that each agent had at its turn: its separator.
    """
    costs = [math.inf if agent in last else cost(neighbours, agent) for agent in range(len(neighbours))]
    queue = [(price, -agent) for agent, price in enumerate(costs)]  # On a tie the later agent goes first.
    heapq.heapify(queue)
    order = []
    while queue:
        price, agent = heapq.heappop(queue)
        agent = -agent
        if price != costs[agent]:  # Its cost has changed since this entry was made.
            continue
        around = neighbours[agent]
        if math.prod([sizes[other] for other in around], start=sizes[agent]) > limit:
            return None
        order.append(agent)
        costs[agent] = _ELIMINATED
        for other in around:
            neighbours[other].remove(agent)
            if len(around) > 1:
                neighbours[other] |= around - {other}
        # A fill-in edge changes `fill` two steps away too. `degree` may go stale there, to stay cheap.
        touched = around if cost is degree else around.union(*(neighbours[other] for other in around))
        for other in touched - last:
            if (price := cost(neighbours, other)) != costs[other]:
                costs[other] = price
                heapq.heappush(queue, (price, -other))
    return order
