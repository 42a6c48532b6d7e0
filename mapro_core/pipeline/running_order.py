"""The order in which the agents of a graph run, loops included."""

from collections.abc import Sequence

import networkx as nx

Stage = tuple[str, ...]
"""One agent, or one round of a loop."""


def stages(graph: nx.DiGraph, tool_nodes: set[str]) -> tuple[Stage, ...]:
    """Each stage comes after those that feed it. Ties go to the agent declared first.

    The nodes of tools go before all, so that the agents run in the same order with them and without.
    """
    declared = {name: index for index, name in enumerate(graph)}
    condensed = nx.condensation(graph)
    members = {stage: sorted(names, key=declared.__getitem__) for stage, names in condensed.nodes(data="members")}

    def rank(stage: int) -> tuple[bool, int]:
        first = members[stage][0]
        return first not in tool_nodes, declared[first]

    ordered = nx.lexicographical_topological_sort(condensed, key=rank)
    return tuple(_one_round(graph, members[stage], tool_nodes) for stage in ordered)


def _one_round(graph: nx.DiGraph, members: Sequence[str], tool_nodes: set[str]) -> Stage:
    """It starts at the first agent that another agent feeds from outside the loop."""
    inside = set(members)
    entries = [name for name in members if set(graph.predecessors(name)) - inside - tool_nodes]
    entry = entries[0] if entries else members[0]
    loop = nx.DiGraph()
    loop.add_nodes_from(members)
    for name in members:
        children = [child for child in graph.successors(name) if child in inside]
        # The order of the search is reversed below, so the child that is visited last runs first.
        loop.add_edges_from((name, child) for child in reversed(children))
    return tuple(reversed(list(nx.dfs_postorder_nodes(loop, entry))))
