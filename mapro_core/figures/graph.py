"""The agent graph as DOT, for Graphviz to draw."""

import textwrap
from collections.abc import Collection, Mapping

import graphviz

from mapro_core.figures.palette import BLUE, HIGHLIGHT, INK, NEUTRAL, agent_colours
from mapro_core.pipeline.graph import END, Edge, Pipeline
from mapro_core.pipeline.tools import is_tool_node
from mapro_core.wording import counted

_FADED = "50"  # The opacity, as Graphviz takes it after a colour, of what a rollout did not pass.
_WIDEST_SHARE = 4.0


def agent_graph(
    pipeline: Pipeline,
    *,
    node_labels: Mapping[str, str] | None = None,
    edge_labels: Mapping[Edge, str] | None = None,
    highlight_nodes: Collection[str] = (),
    highlight_edges: Collection[Edge] = (),
    path: Collection[Edge] | None = None,
    ran: Collection[str] = (),
    shares: Mapping[Edge, float] | None = None,
    direction: str = "LR",
    colours: Mapping[str, str] | None = None,
) -> str:
    """Labels go under an agent's name, or beside a hand-off under its conditions. An edge that closes a loop is dashed.

    `path` has the hand-offs that a rollout took, and `ran` its agents: these are lit, and the rest fades.
    `shares` gives the share of rows that took each branch. `colours` are for a part of a larger pipeline.
    """
    drawing = graphviz.Digraph(
        graph_attr={"rankdir": direction, "bgcolor": "transparent"},
        node_attr={"shape": "box", "fontname": "Helvetica", "fontsize": "12", "fontcolor": INK, "margin": "0.15,0.08"},
        edge_attr={"fontname": "Helvetica", "fontsize": "11", "color": NEUTRAL, "fontcolor": NEUTRAL},
    )
    passed = set(pipeline.names) if path is None else {*ran, *(name for edge in path for name in edge)}
    # Names may hold colons, which Graphviz reads as ports, so nodes go by number.
    ids = {name: f"n{index}" for index, name in enumerate(pipeline.names)}
    colours = colours or agent_colours(pipeline.names)
    for name in pipeline.names:
        colour, lit = colours[name], name in highlight_nodes
        fill = colour if name in passed else colour + _FADED
        drawing.node(
            ids[name],
            dot_label(name, (node_labels or {}).get(name, "")),
            tooltip=dot_label(name),
            style="filled" if is_tool_node(name) else "rounded,filled",
            fillcolor=fill,
            fontcolor=INK if name in passed else NEUTRAL,
            color=HIGHLIGHT if lit else fill,
            penwidth="4" if lit else "1",
        )
    if any(route.target == END for route in pipeline.routes):
        ids[END] = "end"
        drawing.node("end", shape="plaintext", fontcolor=NEUTRAL, width="0.4")
    loops = set(pipeline.loop_edges)
    for edge in pipeline.arrows:
        source, target = edge
        look = {"style": "dashed" if edge in loops else "solid"}
        lines = [" or ".join(route.text for route in pipeline.routes_on(edge))]
        if shares and edge in shares:
            share = shares[edge]
            lines.append("under 1% of rows" if 0 < share < 0.01 else f"{share:.0%} of rows")
            look["penwidth"] = f"{1 + _WIDEST_SHARE * share:.1f}"
        may_be_way_out = target == END and source in passed  # A path does not list the arrow by which it ended.
        if path is not None and edge in path:
            look |= {"color": BLUE, "fontcolor": BLUE, "penwidth": "2.5"}
        elif path is not None and not may_be_way_out:
            look["color"] = NEUTRAL + _FADED
        if edge in highlight_edges:
            look |= {"color": HIGHLIGHT, "fontcolor": HIGHLIGHT, "penwidth": "3"}
        drawing.edge(ids[source], ids[target], dot_label(*lines, (edge_labels or {}).get(edge, "")), **look)
    return str(drawing.source)


def size_in_words(pipeline: Pipeline) -> str:
    return f"{counted(len(pipeline.agents), 'agent')}, {counted(len(pipeline.edges), 'hand-off')}"


def dot_label(*texts: str, width: int = 28) -> str:
    """The texts as wrapped lines of a label, in which backslashes, entities and angle brackets stay text."""
    lines = [line for text in texts for part in text.splitlines() for line in textwrap.wrap(part, width)]
    label: str = graphviz.nohtml("\\n".join(graphviz.escape(line).replace("&", "&amp;") for line in lines))
    return label
