from mapro_core.figures.graph import agent_graph
from mapro_core.pipeline.formats.read import parse_pipeline
from mapro_core.pipeline.graph import Agent, Pipeline


def test_names_stay_text_and_the_loop_and_highlight_show():
    names = ("<b>a</b>", 'b" -> c:d\\')
    pipeline = Pipeline("p", tuple(Agent(name, "x") for name in names), (names, names[::-1]), names[1])
    dot = agent_graph(pipeline, highlight_edges=[names])
    drawn = parse_pipeline({"g.dot": dot}).pipeline
    assert tuple(agent.label for agent in drawn.agents) == names
    forward, back = (line for line in dot.splitlines() if line.startswith(("\tn0 ->", "\tn1 ->")))
    assert "penwidth=3" in forward
    assert "dashed" in back


def test_conditions_shares_and_the_path_of_a_rollout_show():
    pipeline = parse_pipeline({"g.mmd": "graph LR\nr -->|bill| b\nr -->|else| o\nr -->|spam| __end__"}).pipeline
    dot = agent_graph(pipeline, path=[("r", "b")], shares={("r", "b"): 0.75, ("r", "o"): 0.25})
    taken, passed_by, ending = (line for line in dot.splitlines() if "->" in line)
    assert r"bill\n75% of rows" in taken
    assert r"otherwise\n25% of rows" in passed_by
    assert "-> end [label=spam " in ending
    assert ["penwidth=2.5" in line for line in (taken, passed_by, ending)] == [True, False, False]
