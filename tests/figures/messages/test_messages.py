import itertools
import math
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings

from mapro_core.errors import InputError
from mapro_core.figures.lessons.catalog import lessons, lettered, random_network
from mapro_core.figures.messages import result as messages_result
from mapro_core.figures.messages.steps import Network, walk_through
from mapro_core.figures.messages.tables import ROW_LIMIT, reward
from tests.inference.networks import best_product, networks


def lettered_network(nodes, edges):
    return Network(nodes, edges, {name: "ABCDE"[: len(table)] for name, table in nodes.items()})


def parts(svg):
    return {part.get("id"): "".join(part.itertext()).split() for part in ElementTree.fromstring(svg).iter()}


@settings(max_examples=40)
@given(networks())
def test_every_shown_cell_is_the_product_of_its_shown_terms(network):
    told = walk_through(lettered_network(*network))
    for sheet in told.calculations:
        for row, cells, message, pointer in zip(
            sheet.product.rows, sheet.product.cells, sheet.message, sheet.pointers, strict=True
        ):
            choice = dict(zip(sheet.product.others, row, strict=True))
            lines = [term.cells[term.rows.index(tuple(choice[o] for o in term.others))] for term in sheet.terms]
            expected = np.array(lines, dtype=float).prod(axis=0)
            assert np.array(cells, dtype=float) == pytest.approx(expected, rel=0.006 * (len(lines) + 1), abs=0)
            assert message == cells[pointer] == max(cells, key=float)
        assert sheet.product.rows[sheet.row] == tuple(told.agents[other].chosen for other in sheet.product.others)
    assert float(told.result.ranking[0].score) == pytest.approx(best_product(*network), rel=0.006, abs=0)
    assert told.result.ranking[0].rank == "1"
    assert told.result.check.startswith("Brute force agrees")
    drawn = parts(told.picture) | (parts(told.junction) if told.junction else {})
    lit = {part for frame in told.frames for part in (*frame.lit, *frame.flows)}
    assert {part for part in lit if told.junction or part.startswith(("agent", "edge"))} <= drawn.keys()


def test_the_upward_pass_runs_against_the_hand_offs_and_the_downward_pass_along_them():
    told = walk_through(lessons()["chain"].network)
    steps = [(f.phase, f.agent, {part: way for part, way in f.flows.items() if "edge" in part}) for f in told.frames]
    assert steps == [
        ("start", None, {}),
        ("up", 2, {"edge-1": False}),
        ("up", 1, {"edge-0": False}),
        ("root", 0, {}),
        ("down", 1, {"edge-0": True}),
        ("down", 2, {"edge-1": True}),
        ("result", None, {}),
    ]
    assert told.junction is None


def test_a_diamond_shows_its_cliques_and_separator():
    drawn = parts(walk_through(lessons()["diamond"].network).junction)
    assert [" ".join(drawn[part]) for part in ("clique-0", "separator-3", "clique-1")] == [
        "pro, con, judge",
        "pro, con",
        "lead, pro, con",
    ]


def test_a_large_clique_shows_a_window_of_its_rows():
    told = walk_through(random_network(lettered("abcde", 5), itertools.combinations("abcde", 2), 0))
    assert (len(told.calculations[4].product.rows), told.calculations[4].total) == (ROW_LIMIT, 625)


def test_a_wrong_answer_would_not_pass_the_brute_force_check(monkeypatch):
    monkeypatch.setattr(messages_result.rivals, "brute_force", lambda *_: np.zeros(8))
    assert walk_through(lessons()["chain"].network).result.check.startswith("Brute force disagrees")


@pytest.mark.parametrize(
    "name", ["<script>x</script>", 'a"b\\N', "&lt;b&gt;", "<!--", "-->", "a:b", "名\x00前", "x" * 999]
)
def test_a_name_stays_text_in_the_pictures(name):
    told = walk_through(random_network(lettered([name, "b", "c"], 2), [(name, "c"), ("b", "c")], 0))
    shown = name if len(name) <= 24 else f"{name[:24]}…"
    assert "".join(parts(told.picture)["agent-0"]) == shown.replace("\x00", "") + "?"
    assert "<script" not in told.picture + told.junction


@pytest.mark.parametrize(
    ("log", "text"),
    [(0, "1"), (-math.inf, "0"), (math.log(0.35) + math.log(0.35), "0.123"), (-2000 * math.log(10) + 1, "2.72e-2000")],
)
def test_a_reward_has_three_digits_however_small(log, text):
    assert reward(log) == text


def test_an_edit_changes_one_cell_of_a_copy():
    network = lessons()["chain"].network
    edited = network.edited({"3 0 1": 0.25, "2 1": 0})
    assert edited.edges["reader", "critic"].tolist() == [[0.3, 0.25], [0.9, 0.4]]
    assert edited.nodes["editor"].tolist() == [0.9, 0]
    assert not edited.same_rewards(network)
    with pytest.raises(InputError, match="from 0 to 1"):
        network.edited({"0 0": -1})
