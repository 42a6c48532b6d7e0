"""The agent graph as DOT, for Graphviz to draw."""

import textwrap
from collections.abc import Collection, Mapping

import graphviz

from mapro_core.figures.palette import HIGHLIGHT, INK, NEUTRAL, agent_colours
from mapro_core.pipeline.graph import Edge, Pipeline


def agent_graph(
    pipeline: Pipeline,
    *,
    node_labels: Mapping[str, str] | None = None,
    edge_labels: Mapping[Edge, str] | None = None,
    highlight_nodes: Collection[str] = (),
    highlight_edges: Collection[Edge] = (),
    direction: str = "LR",
) -> str:
    """Labels go under an agent's name or beside a hand-off. An edge that closes a loop is dashed."""
    drawing = graphviz.Digraph(
        graph_attr={"rankdir": direction, "bgcolor": "transparent"},
        node_attr={"shape": "box", "fontname": "Helvetica", "fontsize": "12", "fontcolor": INK, "margin": "0.15,0.08"},
        edge_attr={"fontname": "Helvetica", "fontsize": "11", "color": NEUTRAL, "fontcolor": NEUTRAL},
    )
    # Names may hold colons, which Graphviz reads as ports, so nodes go by number.
    ids = {name: f"n{index}" for index, name in enumerate(pipeline.names)}
    for name, colour in agent_colours(pipeline.names).items():
        lit = name in highlight_nodes
        drawing.node(
            ids[name],
            dot_label(name, (node_labels or {}).get(name, "")),
            tooltip=dot_label(name),
            style="rounded,filled",
            fillcolor=colour,
            color=HIGHLIGHT if lit else colour,
            penwidth="4" if lit else "1",
        )
    loops = set(pipeline.loop_edges)
    for edge in pipeline.edges:
        emphasis = {"color": HIGHLIGHT, "fontcolor": HIGHLIGHT, "penwidth": "3"} if edge in highlight_edges else {}
        label = dot_label((edge_labels or {}).get(edge, ""))
        drawing.edge(ids[edge[0]], ids[edge[1]], label, style="dashed" if edge in loops else "solid", **emphasis)
    return str(drawing.source)


def dot_label(*texts: str, width: int = 28) -> str:
    """The texts as wrapped lines of a label, in which backslashes, entities and angle brackets stay text."""
    lines = [line for text in texts for part in text.splitlines() for line in textwrap.wrap(part, width)]
    label: str = graphviz.nohtml("\\n".join(graphviz.escape(line).replace("&", "&amp;") for line in lines))
    return label
