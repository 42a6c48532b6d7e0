"""The viewer's two Graphviz pictures, as SVG whose parts carry the ids that a step lights."""

import re
import threading
from collections.abc import Sequence
from functools import lru_cache

import graphviz

from mapro_core.figures.blocks import shortened
from mapro_core.figures.graph import dot_label
from mapro_core.figures.palette import INK, agent_colours
from mapro_core.inference.trace import Trace

LINE = 22  # characters
MARGIN_INCHES, CHARACTER_INCHES = 0.3, 0.11
LONGEST_NAME = 60
LONGEST_WORD = 24  # A box with a longer one would be wider than its picture's pane.
_WORD_START = re.compile(r"(?<=[ _-])|(?<=[a-z])(?=[A-Z])")
_layout_lock = threading.Lock()  # Graphviz keeps its state in globals.


def agent_picture(trace: Trace[str], labels: Sequence[Sequence[str]]) -> str:
    """Agent i is `agent-i`, and the k-th hand-off, counting on through the fill-in edges, is `edge-k`.

    A box's last line is a question mark, over which the viewer writes the choice.
    """
    drawing = _drawing()
    for i, (name, colour) in enumerate(agent_colours(trace.plan.names).items()):
        text, longest_choice = _label([name], "?"), max(4, *map(len, labels[i]))
        inches = MARGIN_INCHES + CHARACTER_INCHES * longest_choice
        drawing.node(
            str(i), text, id=f"agent-{i}", width=f"{inches:.2f}", fillcolor=colour, color=colour, fontcolor=INK
        )
    for k, (a, b) in enumerate(trace.plan.pairs):
        drawing.edge(str(a), str(b), id=f"edge-{k}")
    for k, (a, b) in enumerate(trace.fill_in, len(trace.plan.pairs)):
        drawing.edge(str(a), str(b), id=f"edge-{k}", style="dashed", dir="none", constraint="false")
    return _svg(drawing.source)


def junction_picture(trace: Trace[str]) -> str:
    """Clique k is `clique-k`. The separator of agent i's message is `separator-i`, between `up-i` and `down-i`."""
    drawing, tree = _drawing(), trace.junction_tree

    def listed(agents: Sequence[int]) -> str:
        return _label([trace.plan.names[agent] for agent in sorted(agents)])

    for k, members in enumerate(tree.members):
        drawing.node(f"c{k}", listed(members), id=f"clique-{k}", margin="0.14,0.12")
    for agent, separator, _ in trace.cliques:
        if agent in tree.links:
            name = f"s{agent}"
            drawing.node(name, listed(separator), id=f"separator-{agent}", style="filled", fontsize="11", height="0.2")
            drawing.edge(f"c{tree.links[agent]}", name, id=f"up-{agent}", dir="none")
            drawing.edge(name, f"c{tree.home[agent]}", id=f"down-{agent}", dir="none")
    return _svg(drawing.source)


def _label(names: Sequence[str], *more: str) -> str:
    """Lines break between names, and inside a name only if it is too long for one, between its words."""
    pieces = [*(f"{shortened(name, LONGEST_NAME)}, " for name in names[:-1]), shortened(names[-1], LONGEST_NAME)]
    if all(len(name) <= LINE for name in names):
        lines = _packed(pieces)
    else:
        words = ([shortened(word, LONGEST_WORD) for word in _WORD_START.split(piece)] for piece in pieces)
        lines = [line for of_a_name in words for line in _packed(of_a_name)]
    return dot_label(*lines, *more, width=2 * LONGEST_NAME)


def _packed(pieces: Sequence[str]) -> list[str]:
    lines = [""]
    for piece in pieces:
        if lines[-1] and piece and len(lines[-1] + piece.rstrip()) > LINE:
            lines.append("")
        lines[-1] += piece
    return lines


def _drawing() -> graphviz.Digraph:
    return graphviz.Digraph(
        # The two limits bound the layout's time on a tangled graph.
        graph_attr={"bgcolor": "transparent", "ranksep": "0.5", "nodesep": "0.4", "nslimit": "2", "mclimit": "0.5"},
        node_attr={"shape": "box", "style": "rounded,filled", "fontname": "Helvetica", "fontsize": "13"},
        edge_attr={"arrowsize": "0.8"},
    )


@lru_cache(maxsize=16)
def _svg(source: str) -> str:
    import pygraphviz

    with _layout_lock:
        printable = "".join(char if char.isprintable() else " " for char in source)
        svg: str = pygraphviz.AGraph(string=printable).draw(format="svg", prog="dot").decode("utf-8")
    return re.sub(r"<!--.*?-->|<title>.*?</title>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
