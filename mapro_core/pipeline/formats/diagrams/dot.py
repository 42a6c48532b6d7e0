"""Graphviz DOT. A node's `prompt` attribute is its prompt, and the graph's `goal` the pipeline's."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import Any

from lark import Token, Transformer

from mapro_core.document import MAX_DEPTH, too_deep
from mapro_core.pipeline.formats.diagrams.arrow_labels import arrows_of
from mapro_core.pipeline.formats.diagrams.diagram import Diagram, Heads, caption, parse
from mapro_core.pipeline.graph import Pipeline

_GRAMMAR = r"""
start: "strict"i? ("digraph"i | "graph"i) [text] block ";"?
block: open (_statement ";"?)* "}"
open: "{"
_statement: chain | defaults | setting
setting: text "=" text
defaults: (GRAPH | NODE | EDGE) attributes
chain: _end (ARROW _end)* [attributes]
_end: nodes | subgraph
subgraph: ("subgraph"i subgraph_name?)? block
subgraph_name: text
nodes: node ("," node)*
node: text (":" text)*
attributes: ("[" (attribute (";" | ",")?)* "]")+
attribute: text ["=" text]
text: WORD | HTML | QUOTED ("+" QUOTED)*

GRAPH: "graph"i
NODE: "node"i
EDGE: "edge"i
ARROW: "->" | "--"
WORD: /(?:-(?=[\d.]))?(?:[\w.\u00a1-\U0010ffff]|(?<=[\w\u0300-\u036f])-(?=[^\W\d]|\d))++/
QUOTED: /"(?:[^"\\]|\\[\s\S])*+"/
HTML: /<(?:[^<>]|<(?:[^<>]|<[^<>]*+>)*+>)*+>/
%ignore /\s+/
%ignore /(?:\/\/|#)[^\n]*|\/\*[\s\S]*?\*\//
"""
HEADER = re.compile(
    r'(?:\s|(?://|#)[^\n]*|/\*(?s:.*?)\*/)*+(?:strict\s++)?(?:digraph\b(?!:)|graph\s*+(?:"[^"]*"|\w*+)\s*+\{)',
    re.IGNORECASE,
)
_DIRECTIONS: dict[str, Heads] = {"none": "plain", "back": "back", "both": "both"}
_LOOKS = re.compile(r"shape|style|.*color|font.*|pen.*|width|height|margin|fixedsize|pos|group|peripheries|tooltip")


def read_dot(text: str) -> Diagram:
    builder = _Builder()
    parse(_GRAMMAR, builder, text, "DOT", "A file holds one graph, as in: digraph { a -> b }. Quote names with signs.")
    return builder.diagram


def write_dot(pipeline: Pipeline) -> str:
    lines = [f"digraph {_quoted(pipeline.name)} {{", "    rankdir=LR", "    node [shape=box]"]
    if pipeline.goal:
        lines.append(f"    goal={_quoted(pipeline.goal)}")
    for agent in pipeline.agents:
        given = {"label": agent.label, "prompt": agent.prompt}
        attributes = " ".join(f"{key}={_quoted(text)}" for key, text in given.items() if text)
        lines.append(f"    {_quoted(agent.name)}" + (f" [{attributes}]" if attributes else ""))
    for source, target, label, _ in arrows_of(pipeline):
        lines.append(f"    {_quoted(source)} -> {_quoted(target)}" + (f" [label={_quoted(label)}]" if label else ""))
    return "\n".join([*lines, "}\n"])


@dataclass
class _Scope:
    """What holds between a pair of braces: default attributes, the nodes named there, and its named subgraphs.

    A subgraph that is opened again under its name goes on with all of these.
    """

    node: dict[str, str] = field(default_factory=dict)
    edge: dict[str, str] = field(default_factory=dict)
    members: dict[str, None] = field(default_factory=dict)
    subgraphs: dict[str, "_Scope"] = field(default_factory=dict)


class _Builder(Transformer[Token, None]):
    """Each public method is called with the parts of the grammar's rule that has its name."""

    def __init__(self) -> None:
        super().__init__()
        self.diagram = Diagram(flowchart=True)
        self.scopes = [_Scope()]
        self.opening: str | None = None
        self.decisions: set[str] = set()

    def start(self, parts: list[Any]) -> None:
        self.diagram.name = parts[0] or ""

    def text(self, parts: list[Token]) -> str:
        if parts[0].type == "QUOTED":
            return "".join(_unquoted(part) for part in parts)
        return caption(parts[0][1:-1]) if parts[0].type == "HTML" else str(parts[0])

    def attribute(self, parts: list[Any]) -> tuple[str, str]:
        key = parts[0].lower()
        value = "true" if parts[1] is None else parts[1]
        return key, re.sub(r"\\[lrN]", " ", value) if key == "label" else value

    def attributes(self, pairs: list[tuple[str, str]]) -> dict[str, str]:
        return dict(pairs)

    def setting(self, parts: Sequence[str]) -> None:
        key, value = parts
        is_in_subgraph = len(self.scopes) > 2  # The first is the file's, and the second the graph's.
        if key.lower() == "goal" and not is_in_subgraph:
            self.diagram.goal = value.strip()

    def defaults(self, parts: list[Any]) -> None:
        keyword, attributes = parts
        if keyword.type == "GRAPH":
            for pair in attributes.items():
                self.setting(pair)
        elif keyword.type == "NODE":
            self.scopes[-1].node.update(attributes)
        else:
            self.scopes[-1].edge.update(attributes)

    def subgraph_name(self, parts: list[str]) -> None:
        self.opening = parts[0]

    def open(self, _: list[Any]) -> None:
        if len(self.scopes) > MAX_DEPTH:
            raise too_deep()
        name, self.opening = self.opening, None
        self.scopes.append(_Scope() if name is None else self.scopes[-1].subgraphs.setdefault(name, _Scope()))

    def block(self, _: list[Any]) -> tuple[str, ...]:
        members = self.scopes.pop().members
        self.scopes[-1].members.update(members)
        return tuple(members)

    def subgraph(self, parts: list[Any]) -> Any:
        return parts[-1]

    def node(self, parts: list[str]) -> str:
        name = parts[0]  # The rest is a port.
        if name not in self.diagram.nodes:
            self._describe(name, _merged(scope.node for scope in self.scopes))
        self.scopes[-1].members[name] = None
        return name

    def nodes(self, names: list[str]) -> list[str]:
        return names

    def chain(self, parts: list[Any]) -> None:
        *ends, attributes = parts
        if len(ends) == 1 and isinstance(ends[0], list):
            for name in ends[0]:
                self._describe(name, attributes or {})
        given = _merged(scope.edge for scope in self.scopes) | (attributes or {})
        label = given.get("label") or given.get("xlabel")
        for (sources, targets), arrow in zip(pairwise(ends[::2]), ends[1::2], strict=True):
            for source, target in product(sources, targets):
                branch = given.get("condition") or source in self.decisions
                self.diagram.arrow(source, target, _heads(arrow, given), label=label, branch=branch)

    def _describe(self, name: str, attributes: dict[str, str]) -> None:
        if attributes.get("shape") == "diamond":
            self.decisions.add(name)
        self.diagram.node(name, {key: value for key, value in attributes.items() if not _LOOKS.fullmatch(key)})


def _heads(arrow: str, attributes: dict[str, str]) -> Heads:
    if "invis" in attributes.get("style", ""):
        return "hidden"
    direction = attributes.get("dir", "forward" if arrow == "->" else "none")
    return _DIRECTIONS.get(direction.lower(), "forward")


def _merged(defaults: Iterable[dict[str, str]]) -> dict[str, str]:
    return {key: value for scope in defaults for key, value in scope.items()}


def _unquoted(token: str) -> str:
    escapes = {'"': '"', "\\": "\\", "n": "\n", "\n": ""}
    text = re.sub(r'\\(["\\n\n])', lambda match: escapes[match[1]], token[1:-1])
    return re.sub(r"&#(\d{1,3});", lambda code: chr(int(code[1])), text)


def _quoted(text: str) -> str:
    """DOT has no escape for a control character, but Graphviz reads a numbered entity as one."""
    text = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return '"' + re.sub(r"[\x00-\x1f\x7f-\x9f]|&(?=#)", lambda sign: f"&#{ord(sign[0])};", text) + '"'
