import re
from dataclasses import replace

from mapro_core.figures.palette import agent_colours
from mapro_core.figures.review.blames import BlameLine, blame_graph, blame_lines
from mapro_core.pipeline.graph import Agent, Pipeline
from mapro_core.search.records import Blame
from mapro_core.search.steering.decisions import Decision
from mapro_core.search.steps import Blamed
from tests.figures.rounds import ADOPTING, ASKING, BRIEF, PIPELINE, after, steered


def test_faults_come_with_the_most_rows_first_each_drawn_where_it_starts():
    lines = blame_lines(after(ASKING), steered(), 1)
    assert [(line.number, line.rows, line.status) for line in lines] == [(2, ("x", "y"), "open"), (1, ("w",), "open")]
    graph = blame_graph(PIPELINE, lines)
    assert "a\\nfault 1" in graph.dot and "b\\nfault 2" in graph.dot
    assert graph.links == {"n0": 1, "n0->n1": 1, "n1": 2}
    assert graph.shapes == {1: ("n0", "n0->n1", "n1"), 2: ("n1",)}


def test_a_fixed_fault_leaves_the_graph_and_a_rollback_brings_it_back():
    history = after(ADOPTING)
    fixed = blame_lines(history, steered(), 1)
    assert [line.status for line in fixed] == ["fixed", "fixed"]
    assert blame_graph(PIPELINE, fixed).links == {}
    reopened = blame_lines(history, steered(Decision("veto", BRIEF)), 1)
    assert [(len(line.rows), line.status) for line in reopened] == [(1, "open"), (2, "fixed")]


def test_a_method_that_finds_no_faults_lists_the_blames_of_the_round():
    old = Blame(0, "b", None, "Wrong.", None, 0)
    new = replace(old, id=1, round=1, text="Still wrong.")
    history = after([Blamed(blames=(old,)), Blamed(round=1, blames=(new,))])
    assert blame_lines(history, steered(), 1) == [BlameLine(1, "Still wrong.", "b")]


def test_a_large_graph_shows_the_blames_that_matter():
    names = [f"agent{n}" for n in range(40)]
    edges = tuple((name, names[-1]) for name in names[:-1])
    pipeline = Pipeline("p", tuple(Agent(name, "Do.") for name in names), edges, names[-1])
    graph = blame_graph(pipeline, [BlameLine(7, "Vague.", names[30], names[-1])])
    dot = graph.dot
    assert graph.links == {"n0": 7, "n0->n1": 7}
    assert re.findall(r"agent\d+", dot)[::2] == [names[30], names[-1]]
    assert re.findall(r'n0 \[.*fillcolor="(#\w+)"', dot) == [agent_colours(names)[names[30]]]
