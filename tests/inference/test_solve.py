import itertools
import math
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings

from mapro_core.errors import InputError
from mapro_core.inference import solve as solving
from mapro_core.inference import wide_graphs
from mapro_core.inference.plan import compile_plan
from mapro_core.inference.solve import solve, solve_batch, solve_tables
from mapro_core.inference.tables import preferences, prepare
from tests.inference.networks import best_product, every_set, networks, product, uniform_tables

needs_toulbar2 = pytest.mark.skipif(sys.platform == "win32", reason="toulbar2 has no Windows build")


def by_toulbar2(nodes, edges, prefer=None):
    plan, tables = prepare(nodes, edges)
    return solve_tables(replace(plan, cliques=None), tables, preferences(plan, prefer))


def complete(count, size, seed=0):
    return uniform_tables(range(count), itertools.combinations(range(count), 2), size, seed)


solvers = pytest.mark.parametrize("solver", [solve, pytest.param(by_toulbar2, marks=needs_toulbar2)])


@solvers
@settings(max_examples=200)
@given(network=networks())
def test_agrees_with_brute_force(solver, network):
    found = solver(*network)
    best = best_product(*network)
    assert product(*network, found.assignment) == pytest.approx(best, rel=1e-7, abs=0)
    assert math.exp(found.log_score) == pytest.approx(best, rel=1e-7, abs=0)


@solvers
@given(network=networks())
def test_a_preferred_set_among_the_best_is_kept(solver, network):
    best = best_product(*network)
    winners = [chosen for chosen in every_set(network[0]) if product(*network, chosen) >= best * (1 - 1e-13)]
    for prefer in winners[-3:]:
        assert solver(*network, prefer=prefer).assignment == prefer


@solvers
@given(network=networks())
def test_an_agent_leaves_its_preferred_candidate_only_for_a_gain(solver, network):
    prefer = {name: len(table) - 1 for name, table in network[0].items()}
    found = solver(*network, prefer=prefer).assignment
    score = product(*network, found)
    assert score == pytest.approx(best_product(*network), rel=1e-7, abs=0)
    for name in found:
        assert found[name] == prefer[name] or product(*network, {**found, name: prefer[name]}) < score * (1 - 1e-13)


@pytest.mark.parametrize("route", ["whole", "slices", pytest.param("toulbar2", marks=needs_toulbar2)])
@settings(max_examples=30)
@given(network=networks())
def test_each_draw_of_a_batch_gets_its_own_best_set(route, network):
    random = np.random.default_rng(0)
    nodes, edges = ({key: t * random.uniform(0.1, 1, (5, *t.shape)) for key, t in part.items()} for part in network)
    plan = compile_plan({name: table.shape[1] for name, table in nodes.items()}, edges)
    with np.errstate(divide="ignore"), pytest.MonkeyPatch.context() as patch:
        patch.setattr(solving, "BATCH_CELLS", plan.cells * (2 if route == "slices" else 5))
        logs = ({key: np.log(table) for key, table in part.items()} for part in (nodes, edges))
        found = solve_batch(replace(plan, cliques=None) if route == "toulbar2" else plan, *logs)
    for draw, indices in enumerate(found):
        one = [{key: table[draw] for key, table in part.items()} for part in (nodes, edges)]
        chosen = dict(zip(nodes, indices, strict=True))
        assert product(*one, chosen) == pytest.approx(math.exp(solve(*one).log_score), rel=1e-7, abs=0)


def test_a_long_chain_of_tiny_rewards_does_not_underflow():
    nodes = {i: [1e-200, 2e-200] for i in range(200)}
    found = solve(nodes, {(i, i + 1): np.ones((2, 2)) for i in range(199)})
    assert set(found.assignment.values()) == {1}
    assert found.log_score == pytest.approx(200 * math.log(2e-200))


def test_no_agents_score_one():
    assert solve({}, {}).log_score == 0


def test_the_callers_tables_are_left_alone():
    table = np.array([0.2, 0.4])
    solve({"a": table}, {})
    assert table.tolist() == [0.2, 0.4]


def test_agents_with_one_candidate_do_not_widen_a_clique():
    random = np.random.default_rng(1)
    nodes = {i: random.uniform(0.5, 1, 3 if i % 30 == 5 else 1) for i in range(70)}
    edges = {(a, b): random.uniform(0.5, 1, (len(nodes[a]), len(nodes[b]))) for a in nodes for b in nodes if a < b}
    edges = {edge: table / table.mean() for edge, table in edges.items()}
    assert prepare(nodes, edges)[0].cliques is not None
    assert solve(nodes, edges).log_score == pytest.approx(math.log(best_product(nodes, edges)))


@needs_toulbar2
def test_a_graph_past_the_clique_limit_is_solved_exactly_from_several_threads():
    nodes, edges = complete(10, 5)
    assert prepare(nodes, edges)[0].cliques is None
    # With the first agent held at each candidate in turn, the rest fits.
    held = [
        solve({**nodes, 0: nodes[0][[i]]}, {e: t[[i]] if e[0] == 0 else t for e, t in edges.items()}) for i in range(5)
    ]
    with ThreadPoolExecutor(4) as pool:
        scores = list(pool.map(lambda _: solve(nodes, edges).log_score, range(4)))
    assert scores == pytest.approx([max(found.log_score for found in held)] * 4)


@needs_toulbar2
def test_an_unproved_answer_is_refused_and_the_next_search_is_unharmed(monkeypatch):
    network = complete(11, 5)
    expected = solve(*network)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="proved no answer"):
        patch.setattr(wide_graphs, "SEARCH_LIMIT", 5000)
        solve(*network)
    assert solve(*network) == expected


def test_without_toulbar2_the_refusal_names_edges_whose_removal_helps(monkeypatch):
    monkeypatch.setitem(sys.modules, "pytoulbar2", None)
    nodes, edges = complete(11, 5)
    with pytest.raises(InputError, match=r"not installed.*cut these hand-offs") as refusal:
        solve(nodes, edges)
    named = str(refusal.value).rpartition(": ")[2].rstrip(".").split(", ")
    kept = {(a, b): table for (a, b), table in edges.items() if f"{a} -> {b}" not in named}
    assert len(named) < 15
    assert len(solve(nodes, kept).assignment) == 11


@pytest.mark.parametrize(
    ("nodes", "edges", "message"),
    [
        ({"a": []}, {}, "'a' has no candidates"),
        ({"a": [0.5, -0.1]}, {}, r"'a' at \[1\] is -0.1"),
        ({"a": [None, 1]}, {}, r"'a' at \[0\] is nan"),
        ({"a": [1], "b": [1, 1]}, {("a", "b"): [[1, math.inf]]}, r"\('a', 'b'\) at \[0, 1\] is inf"),
        ({"a": ["high"]}, {}, "'a' cannot be read"),
        ({"a": 0.5}, {}, "'a' cannot be read"),
        ({"a": [1, 1], "b": [1, 1]}, {("a", "b"): [[1, 1], [1]]}, "rows of one length"),
        ({"a": [1], "b": [1, 1]}, {("a", "b"): [[1], [1]]}, "are 2 x 1. Make them 1 x 2"),
        ({"a": [1]}, {("a", "c"): [[1]]}, "names 'c'"),
        ({"a": [1]}, {("a", "a"): [[1]]}, "to itself"),
        ({"a": [1], "b": [1]}, {"ab": [[1]]}, "not a pair"),
    ],
)
def test_a_bad_table_is_named(nodes, edges, message):
    with pytest.raises(InputError, match=message):
        solve(nodes, edges)


@pytest.mark.parametrize("prefer", [{"b": 0}, {"a": 2}, {"a": -1}, {"a": 0.5}])
def test_a_preference_outside_the_pools_is_refused(prefer):
    with pytest.raises(InputError, match="`prefer`"):
        solve({"a": [1, 1]}, {}, prefer=prefer)


@pytest.mark.parametrize("wide_graph", [False, True])
@pytest.mark.parametrize("table", [np.zeros((3, 3)), np.zeros((2, 2)), np.array([[0, 0], [0, np.nan], [0, 0]])])
def test_a_bad_batch_is_refused(table, wide_graph):
    plan = compile_plan({"a": 2, "b": 2}, [])
    with pytest.raises(InputError, match="log table"):
        solve_batch(replace(plan, cliques=None) if wide_graph else plan, {"a": np.zeros((3, 2)), "b": table}, {})
