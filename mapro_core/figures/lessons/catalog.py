"""The Learn page's lessons: small networks, and the notes that guide a learner through them."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from string import ascii_uppercase

import numpy as np
from ruamel.yaml import YAML

from mapro_core.figures.messages.result import count
from mapro_core.figures.messages.steps import Network, Walkthrough, listed, walk_through
from mapro_core.figures.messages.tables import reward
from mapro_core.inference.passes import log_score
from mapro_core.inference.solve import solve
from mapro_core.inference.tables import prepare
from mapro_core.pipeline.graph import Edge


@dataclass(frozen=True)
class Lesson:
    """With no `network`, the learner brings the graph."""

    key: str
    title: str
    question: str
    notes: Mapping[str, str]
    network: Network | None

    def walk_through(self, network: Network) -> Walkthrough | None:
        """The lesson on this network, which may be its own with edits."""
        contrast = _CONTRASTS[self.key](network) if self.key in _CONTRASTS else ""
        return walk_through(network, {step: note.replace("{contrast}", contrast) for step, note in self.notes.items()})


@cache
def lessons() -> dict[str, Lesson]:
    found = {}
    for key, entry in YAML(typ="safe").load(files(__package__).joinpath("lessons.yaml").read_bytes()).items():
        pools = entry.get("agents", {})
        network = Network(
            {name: np.array(list(pool.values())) for name, pool in pools.items()},
            {(source, target): np.array(table) for source, target, table in entry.get("handoffs", ())},
            {name: tuple(pool) for name, pool in pools.items()},
        )
        found[key] = Lesson(key, entry["title"], entry["question"], entry["notes"], network if pools else None)
    return found


def lettered(names: Iterable[str], size: int) -> dict[str, Sequence[str]]:
    return dict.fromkeys(names, tuple(ascii_uppercase[:size]))


def random_network(labels: Mapping[str, Sequence[str]], edges: Iterable[Edge], seed: int | Sequence[int]) -> Network:
    """Rewards in tenths, which can be multiplied by hand."""
    # Only RandomState keeps its stream across NumPy releases, and a seed must give the same sheet next year.
    random = np.random.RandomState(seed)
    nodes = {name: random.randint(2, 10, len(pool)) / 10 for name, pool in labels.items()}
    handoffs = {(a, b): random.randint(1, 10, (len(labels[a]), len(labels[b]))) / 10 for a, b in edges}
    return Network(nodes, handoffs, labels)


def _as_if_a_tree(network: Network) -> str:
    """Give the last hand-off a copy of its target, which cuts the diamond's loop."""
    *kept, (parent, shared) = network.edges
    copy = f"copy of {shared}"
    edges = {edge: network.edges[edge] for edge in kept} | {(parent, copy): network.edges[parent, shared]}
    found = solve({**network.nodes, copy: np.ones(len(network.nodes[shared]))}, edges)
    first, second = (network.labels[shared][found.assignment[name]] for name in (shared, copy))
    score = reward(found.log_score)
    if first == second:
        return f"With these rewards both copies take {first} and score {score}, but nothing made them agree."
    return f"That promises {score}, but one copy takes {first} and the other {second}, which no real {shared} can do."


def _best_average(network: Network) -> str:
    """The exponentials of the rewards have their largest product where the rewards have their largest sum."""
    plan, tables = prepare(network.nodes, network.edges)
    found = solve({n: np.exp(t) for n, t in network.nodes.items()}, {e: np.exp(t) for e, t in network.edges.items()})
    choices = listed([network.labels[name][index] for name, index in found.assignment.items()])
    product = reward(log_score(plan, tables, list(found.assignment.values())))
    return f"The best average, {found.log_score / len(tables):.2f}, belongs to {choices}; their product is {product}."


def _work(network: Network) -> str:
    plan, _ = prepare(network.nodes, network.edges)
    widest = max((len(clique.separator) + 1 for clique in plan.cliques or ()), default=0)
    return (
        f"Brute force scores {count(math.prod(plan.sizes))} sets. Message passing fills {count(plan.cells)} cells, "
        f"as its largest clique holds {widest} of the {len(plan.sizes)} agents."
    )


_CONTRASTS: dict[str, Callable[[Network], str]] = {"diamond": _as_if_a_tree, "zero": _best_average, "work": _work}
