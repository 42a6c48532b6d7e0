"""Time `solve` against toulbar2, from tables in to an answer out: python -m benchmarks.solve [--uai FOLDER]

With --uai, also solve each network that FOLDER/expected.json lists and compare its `map_ln_score`.
"""

import argparse
import json
import statistics
import sys
import time
from pathlib import Path

import networkx as nx
import numpy as np
import pytoulbar2

from benchmarks.measuring import timed
from mapro_core.inference.plan import cached_plan
from mapro_core.inference.solve import solve
from mapro_core.inference.uai import read_uai

SWARM = [(a, b) for a in range(9) for b in range(10) if b // 3 == a // 3 + 1]
SPARSE, COMPLETE = 2.0, 1 / 1.5  # The least speed wanted, as a multiple of toulbar2's.
TOLERANCE = 1e-6  # in a log score
GRAPHS = {
    "chain of 4, K=5": (nx.path_graph(4), 5, SPARSE),
    "swarm of 10, K=5": (nx.Graph(SWARM), 5, SPARSE),
    "chain of 200, K=20": (nx.path_graph(200), 20, SPARSE),
    "ladder of 100, K=10": (nx.ladder_graph(50), 10, SPARSE),
    "complete 8, K=5": (nx.complete_graph(8), 5, COMPLETE),
    "complete 13, K=5": (nx.complete_graph(13), 5, COMPLETE),
    "complete 16, K=5": (nx.complete_graph(16), 5, COMPLETE),
}


def toulbar2(nodes, edges):
    network = pytoulbar2.CFN(resolution=7)
    for name, table in nodes.items():
        network.AddVariable(f"x{name}", range(len(table)))
        network.AddFunction([f"x{name}"], (-np.log(table)).tolist())
    for (a, b), table in edges.items():
        network.AddFunction([f"x{a}", f"x{b}"], (-np.log(table)).ravel().tolist())
    return -network.Solve()[1]


def without_plan(nodes, edges):
    cached_plan.cache_clear()
    return solve(nodes, edges).log_score


def with_plan(nodes, edges):
    return solve(nodes, edges).log_score


def median_times(nodes, edges):
    """Milliseconds for each solver. They take turns, so that a busy moment slows all three."""
    times = {toulbar2: [], without_plan: [], with_plan: []}
    deadline = time.perf_counter() + 1
    while len(times[toulbar2]) < 5 or time.perf_counter() < deadline:
        scores = []
        for solver, taken in times.items():
            start = time.perf_counter()
            scores.append(solver(nodes, edges))
            taken.append(1e3 * (time.perf_counter() - start))
        assert np.ptp(scores) < 1e-4, scores
    return [statistics.median(taken) for taken in times.values()]


def time_graphs():
    print("| Graph | toulbar2, ms | New graph, ms | Cached plan, ms | Target |\n|---|---|---|---|---|")
    for name, (graph, size, target) in GRAPHS.items():
        random = np.random.default_rng(0)
        nodes = {agent: random.uniform(0.05, 1, size) for agent in graph}
        peer, *ours = median_times(nodes, {edge: random.uniform(0.05, 1, (size, size)) for edge in graph.edges})
        cells = [f"{ms:.2f} ({peer / ms:.1f}x{'' if peer / ms >= target else ', missed'})" for ms in ours]
        print(f"| {name} | {peer:.2f} | {' | '.join(cells)} | {target:.2g}x |", flush=True)


def networks_agree(folder):
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    errors = []
    for name in (name for name in expected if name.endswith(".uai")):
        with timed(name):
            found = solve(*read_uai(folder / name))
        errors.append(abs(found.log_score - expected[name]["map_ln_score"]))
        print(f"  off by {errors[-1]:.1e}")
    return all(error < TOLERANCE for error in errors)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uai", type=Path, metavar="FOLDER")
    folder = parser.parse_args().uai
    time_graphs()
    sys.exit(0 if folder is None or networks_agree(folder) else 1)
