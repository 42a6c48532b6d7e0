import itertools
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapro_core.inference import rivals
from mapro_core.inference.solve import solve
from mapro_core.inference.trace import trace
from tests.inference.networks import every_set, networks, product, uniform_tables


@given(st.lists(st.integers(0, 99), max_size=8), st.randoms(use_true_random=True))
def test_on_a_tree_the_messages_are_those_of_equation_6_toward_the_entry_agent(draws, random):
    parent = {child: draw % child for child, draw in enumerate(draws, 1)}
    names = random.sample(range(len(parent) + 1), len(parent) + 1)
    nodes, edges = uniform_tables(names, [(above, child) for child, above in parent.items()], 3)

    def belief(agent):
        return math.prod((message(child) for child in parent if parent[child] == agent), start=nodes[agent])

    def message(agent):
        return (edges[parent[agent], agent] * belief(agent)).max(axis=1)

    found = trace(nodes, edges)
    *senders, root = found.cliques
    assert names[root.agent] == 0
    assert np.exp(found.table(root)[0]) == pytest.approx(belief(0))
    assert not found.fill_in
    for clique in senders:
        assert [names[other] for other in clique.separator] == [parent[names[clique.agent]]]
        assert np.exp(found.message(clique)) == pytest.approx(message(names[clique.agent]))


@given(networks())
def test_following_the_back_pointers_gives_the_answer_of_solve(network):
    prefer = {name: len(table) - 1 for name, table in network[0].items()}
    found = trace(*network, prefer=prefer)
    assert found.solution == solve(*network, prefer=prefer)
    chosen = {}
    for clique in reversed(found.cliques):
        table = found.table(clique)
        assert found.message(clique).tolist() == table.max(axis=1).tolist()
        rows = table.reshape(*(found.plan.sizes[other] for other in clique.separator), -1)
        chosen[clique.agent] = found.pointer(clique, rows[*(chosen[other] for other in clique.separator)])
    assert chosen == dict(enumerate(found.chosen)) or found.solution.log_score == -math.inf


@given(networks())
def test_each_factor_and_message_is_used_exactly_once(network):
    found = trace(*network)
    used = [term.slot for clique in found.cliques for term in clique.terms]
    scores = [slot for slot, table in enumerate(found.tables) if table.ndim == 1]
    assert sorted(used + scores) == list(range(len(found.tables)))


@given(networks())
def test_the_junction_tree_joins_the_maximal_cliques_with_running_intersection(network):
    found = trace(*network)
    graph = nx.Graph([*found.plan.pairs, *found.fill_in])
    graph.add_nodes_from(range(len(found.chosen)))
    assert nx.is_chordal(graph)
    members, home, links = found.junction_tree
    assert sorted(members) == sorted(tuple(sorted(clique)) for clique in nx.find_cliques(graph))
    tree = nx.Graph((home[agent], above) for agent, above in links.items())
    tree.add_nodes_from(range(len(members)))
    assert nx.is_forest(tree)
    for agent, separator, _ in found.cliques:
        assert nx.is_connected(tree.subgraph(k for k, clique in enumerate(members) if agent in clique))
        assert agent not in links or set(separator) == set(members[home[agent]]) & set(members[links[agent]])


def test_two_parents_alone_need_no_fill_in_and_a_diamond_needs_one_edge():
    assert trace(*uniform_tables("abc", [("a", "c"), ("b", "c")], 2)).fill_in == ()
    diamond = trace(*uniform_tables("abcd", [("a", "b"), ("a", "c"), ("b", "d"), ("c", "d")], 2))
    assert diamond.fill_in == ((2, 1),)
    assert diamond.junction_tree.members == [(1, 2, 3), (0, 1, 2)]


@given(networks(), st.randoms())
def test_a_chordal_graph_gets_no_fill_in(network, random):
    chordal = nx.complete_to_chordal_graph(nx.Graph(list(network[1])))[0]
    edges = [random.choice([edge, edge[::-1]]) for edge in chordal.edges]
    assert trace(*uniform_tables(network[0], edges, 2)).fill_in == ()


def test_a_triangle_with_the_entry_agent_on_its_tail_gets_no_fill_in():
    edges = [("a", "e"), ("e", "b"), ("b", "c"), ("b", "d"), ("c", "d")]
    assert trace(*uniform_tables("abcde", edges, 2)).fill_in == ()


def test_past_the_clique_limit_there_is_no_trace():
    assert trace(*uniform_tables(range(12), itertools.combinations(range(12), 2), 5)) is None


@given(networks())
def test_brute_force_scores_every_set(network):
    found = trace(*network)
    scores = rivals.brute_force(found.plan, found.tables)
    listed = {rivals.nth_set(found.plan, n): math.exp(score) for n, score in enumerate(scores)}
    expected = {tuple(chosen.values()): product(*network, chosen) for chosen in every_set(network[0])}
    assert listed == pytest.approx(expected, rel=1e-9, abs=0)
