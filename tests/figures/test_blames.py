import re
from dataclasses import replace

from mapro_core.figures.blames import BlameLine, blame_graph, blame_lines
from mapro_core.figures.palette import agent_colours
from mapro_core.pipeline.graph import Agent, Pipeline
from mapro_core.search.records import Blame
from mapro_core.search.steering import Decision
from mapro_core.search.steps import Blamed
from tests.figures.rounds import ADOPTING, ASKING, BRIEF, PIPELINE, after, steered


def test_faults_come_with_the_most_rows_first_each_with_a_failing_rollout():
    history = after(ASKING)
    lines = blame_lines(history, steered(), 1)
    assert [(line.number, line.rows, line.status) for line in lines] == [(2, 2, "open"), (1, 1, "open")]
    assert [history.training[line.blame.trial].rollout.row for line in lines] == ["x", "w"]
    dot, links = blame_graph(PIPELINE, lines)
    assert "fault 1" in dot and "fault 2" in dot
    assert links == {"n0": 0, "n0->n1": 0, "n1": 1}


def test_a_fixed_fault_leaves_the_graph_and_a_rollback_brings_it_back():
    history = after(ADOPTING)
    fixed = blame_lines(history, steered(), 1)
    assert [line.status for line in fixed] == ["fixed", "fixed"]
    assert blame_graph(PIPELINE, fixed)[1] == {}
    reopened = blame_lines(history, steered(Decision("veto", BRIEF)), 1)
    assert [(line.rows, line.status) for line in reopened] == [(1, "open"), (2, "fixed")]


def test_a_method_that_finds_no_faults_lists_the_blames_of_the_round():
    old = Blame(0, "b", None, "Wrong.", None, 0)
    new = replace(old, id=1, round=1)
    history = after([Blamed(blames=(old,)), Blamed(round=1, blames=(new,))])
    assert blame_lines(history, steered(), 1) == [BlameLine(1, new)]


def test_a_large_graph_shows_the_blames_that_matter():
    names = [f"agent{n}" for n in range(40)]
    edges = tuple((name, names[-1]) for name in names[:-1])
    pipeline = Pipeline("p", tuple(Agent(name, "Do.") for name in names), edges, names[-1])
    dot, links = blame_graph(pipeline, [BlameLine(1, Blame(7, names[30], names[-1], "Vague.", 0, 0))])
    assert links == {"n0": 7, "n0->n1": 7}
    assert re.findall(r"agent\d+", dot)[::2] == [names[30], names[-1]]
    assert f'n0 [fillcolor="{agent_colours(names)[names[30]]}"]' in dot
