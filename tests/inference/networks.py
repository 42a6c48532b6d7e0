"""Random small networks, and their answer by trying every set."""

import itertools
import math

import numpy as np
from hypothesis import strategies as st


def product(nodes, edges, chosen):
    own = math.prod(table[chosen[name]] for name, table in nodes.items())
    return own * math.prod(table[chosen[a]][chosen[b]] for (a, b), table in edges.items())


def every_set(nodes):
    for indices in itertools.product(*(range(len(table)) for table in nodes.values())):
        yield dict(zip(nodes, indices, strict=True))


def best_product(nodes, edges):
    return max(product(nodes, edges, chosen) for chosen in every_set(nodes))


def uniform_tables(names, pairs, size, seed=0):
    random = np.random.default_rng(seed)
    nodes = {name: random.uniform(0.05, 1, size) for name in names}
    return nodes, {pair: random.uniform(0.05, 1, (size, size)) for pair in pairs}


@st.composite
def networks(draw):
    """Forests to complete graphs, with unequal pools and hand-offs both ways. Coarse rewards bring ties and zeros."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    sizes = {f"agent {i}": int(random.integers(1, 5)) for i in range(random.integers(1, 7))}
    density = random.choice([0.1, 0.25, 0.5, 0.9])
    values = [[0.5, 1], [0, 0.1, 0.2, 0.3, 0.3, 0.6, 0.6, 0.9], random.uniform(0, 3, 50)][random.integers(3)]
    pairs = [pair for pair in itertools.permutations(sizes, 2) if random.random() < density]
    nodes = {name: random.choice(values, size) for name, size in sizes.items()}
    return nodes, {(a, b): random.choice(values, (sizes[a], sizes[b])) for a, b in pairs}
