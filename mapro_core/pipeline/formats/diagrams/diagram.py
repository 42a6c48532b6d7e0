"""What the readers of graph formats find, and how that becomes a pipeline."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Literal

from lark import Lark, Transformer, UnexpectedInput

from mapro_core.document import unclosed_quote
from mapro_core.errors import InputError
from mapro_core.pipeline.checks import check_agent_count, check_pipeline, listed, suggestion
from mapro_core.pipeline.edits import likely_output
from mapro_core.pipeline.formats.diagrams.arrow_labels import Arrow, conditions
from mapro_core.pipeline.graph import END, MAX_AGENTS, Agent, Edge, Pipeline, Route
from mapro_core.pipeline.remarks import edge_list

MAX_ARROWS = MAX_AGENTS**2
NODES_PER_AGENT = 3  # at most: itself, and a start and an end marker if it is a subgraph
SHOWN_OF_A_LINE, SHOWN_BEFORE_A_FAULT = 100, 60  # characters

Heads = Literal["forward", "back", "both", "plain", "hidden"]

_PROMPT_KEYS = ("prompt", "system_prompt", "system_message", "system", "instructions", "instruction")
_LABEL_KEYS = ("label", "name", "title")
_START = "__start__"
_MARKERS = (_START, END)
_ASSUMPTIONS = {
    "plain": "Lines with no arrowhead were read as hand-offs from the first agent named to the second",
    "both": "Arrows with two heads were read as a hand-off each way, which makes a loop",
    "back": "Arrows drawn backwards were read in the direction of their heads",
    "hidden": "Invisible lines only arrange the picture, and were left out",
}


@dataclass
class Diagram:
    """Nodes with their attributes, and arrows. A group is a box around nodes, and an agent if an arrow meets it.

    `flowchart` is set for the formats in which people label an arrow with the case in which it is taken.
    """

    name: str = ""
    nodes: dict[str, dict[str, Any]] = field(default_factory=dict)
    groups: dict[str, dict[str, Any]] = field(default_factory=dict)
    arrows: list[Arrow] = field(default_factory=list)
    assumed: dict[str, list[Edge]] = field(default_factory=dict)
    goal: str = ""
    flowchart: bool = False
    _agent_count: int = 0
    _line_count: int = 0

    @property
    def edges(self) -> list[Edge]:
        return [(arrow.source, arrow.target) for arrow in self.arrows]

    def node(self, name: str, attributes: Mapping[str, Any] | None = None) -> None:
        """Add a node, or add to its attributes."""
        if name not in self.nodes and not name.endswith(_MARKERS):
            self._agent_count += 1
        check_agent_count(max(self._agent_count, len(self.nodes) // NODES_PER_AGENT))
        self.nodes.setdefault(name, {}).update({key.lower(): value for key, value in (attributes or {}).items()})

    def declare(self, name: str, attributes: dict[str, Any], *, group: bool = False) -> None:
        """Add a node or a group, in a format that lists each once."""
        if name in self.nodes or name in self.groups:
            raise InputError(f"Duplicate node: the id {name!r} is used twice. Give each node its own id.")
        if group:
            self.groups[name] = attributes
        else:
            self.node(name, attributes)

    def arrow(
        self, source: str, target: str, heads: Heads = "forward", *, label: Any = "", branch: Any = False
    ) -> None:
        """`branch` marks an arrow that is taken on a condition."""
        self._line_count += 1
        if self._line_count > MAX_ARROWS:
            raise InputError(f"The graph has more than {MAX_ARROWS:,} arrows, which is the limit. Remove repeats.")
        forth, back = (source, target), (target, source)
        edges = {"hidden": [], "back": [back], "both": [forth, back]}.get(heads, [forth])
        self.arrows += [Arrow(*edge, " ".join(str(label or "").split()), bool(branch)) for edge in edges]
        if heads in _ASSUMPTIONS:
            self.assumed.setdefault(heads, []).append(back if heads == "back" else forth)

    def renamed(self, names: Mapping[str, str]) -> "Diagram":
        def moved(edges: Iterable[Edge]) -> list[Edge]:
            return [(names[source], names[target]) for source, target in edges]

        return Diagram(
            self.name,
            {names[name]: attributes for name, attributes in self.nodes.items()},
            {names[name]: attributes for name, attributes in self.groups.items()},
            [arrow._replace(source=names[arrow.source], target=names[arrow.target]) for arrow in self.arrows],
            {heads: moved(edges) for heads, edges in self.assumed.items()},
            self.goal,
            self.flowchart,
        )


def to_pipeline(diagram: Diagram, default_name: str) -> tuple[Pipeline, list[str]]:
    """The pipeline that the diagram draws, and a note for each thing assumed or left out."""
    met = {name for edge in diagram.edges for name in edge}
    boxes = diagram.groups.keys() - met
    nodes = {name: attributes for name, attributes in (diagram.nodes | diagram.groups).items() if name not in boxes}
    if unknown := sorted(met - nodes.keys()):
        raise InputError(f"An edge names {unknown[0]!r}, which is not a node. {suggestion(unknown[0], nodes)}")
    markers = [name for name in nodes if name.endswith(_MARKERS)]
    edges = _bridged(diagram.edges, markers)
    entries = [target for source, target in diagram.edges if source == _START]
    agents = tuple(_agent(name, nodes[name]) for name in dict.fromkeys([*entries, *nodes]) if name not in markers)
    handoffs = tuple(edge for edge in edges if set(edge).isdisjoint(markers))
    routes = _routes(diagram, set(markers)) if diagram.flowchart else ()
    pipeline = Pipeline(diagram.name or default_name, agents, handoffs, "", goal=diagram.goal, routes=routes)
    check_pipeline(pipeline)
    notes = [*_notes(diagram, nodes, markers), *_condition_notes(diagram, pipeline)]
    output, output_notes = _output(pipeline, {source for source, target in edges if target == END})
    return replace(pipeline, output=output), [*notes, *output_notes]


def parse(grammar: str, builder: Transformer[Any, Any], text: str, language: str, remedy: str) -> None:
    """Run the builder's methods as the grammar's rules match, so that a limit stops a large file early."""
    try:
        Lark(grammar, parser="lalr", transformer=builder).parse(text)
    except UnexpectedInput as error:
        lines = text.rstrip().split("\n")
        number = min(max(error.line, 1), len(lines))
        if earlier := unclosed_quote(text, number):
            raise earlier from None
        shown = lines[number - 1][max(0, error.column - SHOWN_BEFORE_A_FAULT) :].strip()[:SHOWN_OF_A_LINE]
        raise InputError(f"Line {number} cannot be read as {language}, near {shown!r}. {remedy}") from None


def caption(markup: str) -> str:
    """A label's text on one line, without its HTML tags."""
    return " ".join(html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", " ", markup)).split())


def _bridged(edges: Sequence[Edge], markers: Sequence[str]) -> list[Edge]:
    """The edges, and one around each marker from every node before it to every node after it."""
    import networkx as nx  # It is slow to import.

    graph = nx.DiGraph(edges)
    graph.add_nodes_from(markers)
    bridged = list(edges)
    for marker in sorted(markers, key=lambda name: name == END):  # `END` is last, so that bridges lead to it.
        pairs = product(graph.predecessors(marker), graph.successors(marker))
        bridges = [pair for pair in pairs if marker not in pair]
        graph.add_edges_from(bridges)
        graph.remove_node(marker)
        bridged += bridges
    return list(dict.fromkeys(bridged))


def _output(pipeline: Pipeline, before_end: set[str]) -> tuple[str, list[str]]:
    """The agent whose reply is scored, and a note if work may end at others too."""
    if pipeline.routes and len(pipeline.outputs) > 1:
        return "", [f"Work may end at {listed(pipeline.outputs)}. The last agent that ran is scored."]
    if pipeline.routes:
        return pipeline.outputs[0], []
    exits = [name for name in pipeline.order if name in before_end]
    output = exits[-1] if exits else likely_output(pipeline)
    if others := [name for name in exits or pipeline.sinks if name != output]:
        return output, [f"The reply of {output} is taken as the answer, though work also ends at {listed(others)}."]
    return output, []


def _agent(name: str, attributes: Mapping[str, Any]) -> Agent:
    label = " ".join(_first_text(attributes, _LABEL_KEYS).split())
    return Agent(name, _first_text(attributes, _PROMPT_KEYS), label="" if label == name else label)


def _first_text(attributes: Mapping[str, Any], keys: Iterable[str]) -> str:
    return next((str(text) for key in keys if isinstance(text := attributes.get(key), str) and text.strip()), "")


def _routes(diagram: Diagram, markers: set[str]) -> tuple[Route, ...]:
    """A condition on an arrow to a marker goes to the agents that lie behind the marker."""
    import networkx as nx

    from_markers = nx.DiGraph(edge for edge in diagram.edges if edge[0] in markers and edge[0] != END)
    from_markers.add_nodes_from(markers)
    behind = {
        marker: [name for name in nx.dfs_preorder_nodes(from_markers, marker) if name == END or name not in markers]
        for marker in markers
    }
    by_sender: dict[str, list[Arrow]] = {}
    for arrow in dict.fromkeys(diagram.arrows):
        if arrow.source not in markers:
            targets = behind.get(arrow.target, [arrow.target]) or [END]
            by_sender.setdefault(arrow.source, []).extend(arrow._replace(target=target) for target in targets)
    return tuple(route for arrows in by_sender.values() for route in conditions(arrows))


def _condition_notes(diagram: Diagram, pipeline: Pipeline) -> Iterable[str]:
    if pipeline.routes:
        shown = (f"{route.source} → {route.target} ({route.text})" for route in pipeline.routes)
        yield (
            f"These labels became conditions: {listed(shown, most=8)}. Such a hand-off is taken only if the sender's "
            "reply names its label, so ask for that in the sender's prompt."
        )
    ways_out = Counter(source for source, _ in set(diagram.edges))
    branches = [
        (arrow.source, arrow.target)
        for arrow in diagram.arrows
        if (arrow.label or arrow.branch) and ways_out[arrow.source] > 1 and not pipeline.routes_from(arrow.source)
    ]
    if branches:
        yield (
            f"These arrows look conditional, but no condition could be read from them: {edge_list(branches)}. "
            "The pipeline runs every branch until you give them conditions, on the canvas or with 'when'."
        )


def _notes(diagram: Diagram, nodes: Mapping[str, Mapping[str, Any]], markers: list[str]) -> Iterable[str]:
    if markers:
        yield f"Start and end markers are not agents, so hand-offs go around them: {listed(markers)}."
    for heads, edges in diagram.assumed.items():
        yield f"{_ASSUMPTIONS[heads]}: {edge_list(edges)}."
    if kept := [name for name in diagram.groups if name in nodes]:
        yield (
            f"Arrows meet these groups, so each became an agent: {listed(kept)}. "
            "To run a group's members in its place, draw its hand-offs to them and delete it."
        )
    if boxes := [name for name in diagram.groups if name not in nodes]:
        yield f"These groups only draw a box, so they are not agents: {listed(boxes)}."
    unread = {key for attributes in nodes.values() for key in attributes} - {*_PROMPT_KEYS, *_LABEL_KEYS}
    if unread:
        yield f"Only a node's prompt and label are read. These attributes were not used: {listed(sorted(unread))}."
