from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from mapro_core.pipeline.graph import Agent, Pipeline
from mapro_core.pipeline.layout import COLUMN, ROW, arrange, free_spot


def numbered(size, edges):
    agents = tuple(Agent(str(number), "") for number in range(size))
    return Pipeline("p", agents, tuple((str(a), str(b)) for a, b in edges), "0")


@given(st.lists(st.tuples(st.integers(0, 24), st.integers(0, 24)), unique=True, max_size=40))
def test_no_agent_covers_another(edges):
    places = arrange(numbered(25, edges))
    spots = [*places.values(), free_spot(places, (0, 0))]
    assert len(spots) == 26
    assert all(abs(a[0] - b[0]) > COLUMN * 0.75 or abs(a[1] - b[1]) > ROW * 0.75 for a, b in combinations(spots, 2))


def test_a_short_chain_runs_left_to_right_and_a_long_one_turns_back():
    assert list(arrange(numbered(3, [(0, 1), (1, 2)])).values()) == [(0, 0), (COLUMN, 0), (2 * COLUMN, 0)]
    assert max(x for x, _ in arrange(numbered(50, zip(range(49), range(1, 50), strict=True))).values()) < 8 * COLUMN
