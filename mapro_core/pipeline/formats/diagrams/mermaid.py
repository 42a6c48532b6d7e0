"""Mermaid flowcharts, typed by hand or drawn by LangGraph."""

import re
from itertools import pairwise, product
from typing import Any, NamedTuple

from lark import Token, Transformer

from mapro_core.document import MAX_DEPTH, too_deep
from mapro_core.errors import InputError
from mapro_core.pipeline.formats.diagrams.arrow_labels import arrows_of
from mapro_core.pipeline.formats.diagrams.diagram import Diagram, Heads, caption, parse
from mapro_core.pipeline.graph import Pipeline

_GRAMMAR = r"""
start: _statement? (_BREAK _statement?)*
_statement: chain | open | close | _STYLING
open: SUBGRAPH
close: END
chain: nodes (link nodes)*
nodes: node ("&" node)*
node: ID [SHAPE] [SETTINGS] _CLASS*
link: [EDGE_ID] (ARROW [PIPED] | WORDED) _BREAK?

SUBGRAPH.3: /subgraph(?![^\s;"\[])(?:"[^"]*"|\[[^\]\n]*\]|[^\n;])*+/
END.3: /end(?=[ \t]*+(?:[\n;]|%%))/
_STYLING.3: /(?:style|classDef|class|linkStyle|click)[ \t]++(?![-=&~])(?:"[^"\n]*"|[^\n;]|;(?=[ \t]*+[\w-]++:(?!:)))*+/
          | /direction[ \t]++(?:TB|TD|BT|LR|RL)\b/ | /acc(?:Title|Descr)[ \t]*+(?::[^\n]*|\{[^}]*\})/
EDGE_ID.2: /\w++@(?=[-=<~.xo])/
ID: /(?:[\w\\\/#$!?*+'\u00a1-\U0010ffff]|(?<=[\w\u0300-\u036f])(?:&(?=\w)|-(?![-.>])|\.(?![-.])|:(?!::)))++/
SHAPE: /\[(?:"[^"]*"|\[(?:"[^"]*"|[^\[\]"])*+\]|[^\[\]"])*+\]/
     | /\((?:"[^"]*"|\((?:"[^"]*"|\((?:"[^"]*"|[^()"])*+\)|[^()"])*+\)|[^()"])*+\)/
     | /\{(?:"[^"]*"|\{(?:"[^"]*"|[^{}"])*+\}|[^{}"])*+\}/
     | />(?:"[^"]*"|[^\]"\n])*+\]/
SETTINGS: /@\{(?:"[^"]*"|[^}"])*+\}/
_CLASS: /:::\w++(?:-\w++)*+/
ARROW.2: /[<xo]?(?:-{2,}+[>xo]|-{3,}+|={2,}+[>xo]|={3,}+|-?\.++-[>xo]?)|~{3,}+/
WORDED.1: /[<xo]?--(?:"[^"]*"|[^\n"-]|-(?!-))++(?:-{2,}+[>xo]|-{3,}+)/
        | /[<xo]?==(?:"[^"]*"|[^\n"=]|=(?!=))++(?:={2,}+[>xo]|={3,}+)/
        | /[<xo]?-\.(?:"[^"]*"|[^\n".]|\.++(?!-))++\.++-[>xo]?/
PIPED: /\|(?:"[^"]*"|[^|"\n]|\n(?![^\n|]*(?:--|==|-\.)))*+\|/
_BREAK: /[\n;][\s;]*+/
_WRAP.4: /\n\s*+(?=--|==|-\.)/
%ignore _WRAP
%ignore /[ \t\u00a0]+/
%ignore /%%\{(?:[^%]|%(?!%))*+%%|%%[^\n]*/
"""

_PREAMBLE = r"\s*+(?:---[ \t]*\n(?P<settings>(?s:.*?))\n[ \t]*---)?+(?:\s|%%\{(?:[^%]|%(?!%))*+%%|%%[^\n]*)*+"
HEADER = re.compile(
    _PREAMBLE + r"(?:graph|flowchart(?:-elk)?)(?:[ \t]++(?:TB|TD|BT|LR|RL|BR|[<>^v])(?!\w)|(?=[ \t]*+[\n;]))(?!\s*\{)",
    re.IGNORECASE,
)
FENCE = re.compile(r"^[ \t]*+(?:```|~~~)[ \t]*mermaid[^\n]*\n((?:(?![ \t]*+(?:```|~~~\s))[^\n]*\n)*+)", re.MULTILINE)
_FORWARD_HEADS, _BACK_HEADS = ">xo", "<xo"
_KEYWORDS = {"end", "subgraph", "graph", "flowchart", "style", "class", "classDef", "linkStyle", "click", "direction"}


def read_mermaid(text: str) -> Diagram:
    text = _flowchart_in(text + "\n")
    header = HEADER.match(text)
    if not header:
        raise InputError("This is not a Mermaid flowchart. Start it with 'flowchart TD'; other diagrams are not read.")
    builder = _Builder()
    body = "\n" * header[0].count("\n") + text[header.end() :]
    parse(_GRAMMAR, builder, body, "a Mermaid flowchart", 'Write hand-offs as a --> b, and labels as a["Some text"].')
    if builder.subgraphs:
        opening = builder.subgraphs[-1]
        raise InputError(
            f"Line {opening.line}: {opening.strip()[:80]!r} is never closed. Add a line with 'end' after its last node."
        )
    diagram = builder.diagram
    if title := re.search(r"^title:(.+)", header["settings"] or "", re.MULTILINE):
        diagram.name = title[1].strip(" \"'")
    return _with_real_names(diagram)


def write_mermaid(pipeline: Pipeline) -> str:
    lines = ["flowchart LR"]
    for agent in pipeline.agents:
        shown = agent.label if agent.label and _escaped(agent.name) == agent.name else agent.name
        lines.append(f"    {_escaped(agent.name)}[{_quoted(shown)}]")
    for source, target, label, _ in arrows_of(pipeline):
        words = f"|{_quoted(label)}|" if label else ""
        lines.append(f"    {_escaped(source)} -->{words} {_escaped(target)}")
    return "\n".join(lines) + "\n"


class _Link(NamedTuple):
    heads: Heads
    label: str
    is_dotted: bool


class _Builder(Transformer[Token, None]):
    """Each public method is called with the parts of the grammar's rule that has its name."""

    def __init__(self) -> None:
        super().__init__()
        self.diagram = Diagram(flowchart=True)
        self.subgraphs: list[Token] = []
        self.edge_ids: set[str] = set()
        self.decisions: set[str] = set()

    def open(self, parts: list[Token]) -> None:
        self.subgraphs.append(parts[0])
        if len(self.subgraphs) > MAX_DEPTH:
            raise too_deep()
        name, _, title = parts[0].removeprefix("subgraph").partition("%%")[0].partition("[")
        if name := name.strip(' \t"'):
            self.diagram.groups[name] = {"label": _label(f"[{title.strip()}")}

    def close(self, parts: list[Token]) -> None:
        if not self.subgraphs:
            raise InputError(f"Line {parts[0].line}: 'end' closes no subgraph. Remove it, or write 'End' for a node.")
        self.subgraphs.pop()

    def node(self, parts: list[Any]) -> str:
        name, shape, settings = str(parts[0]), parts[1] or "", parts[2] or ""
        if name in self.edge_ids:
            return name
        self.diagram.node(name, {"label": _label(shape)} if shape else {})
        if named := re.search(r"""\blabel:\s*+(?:"([^"]*)"|'([^']*)'|([^,}\n]*))""", settings):
            self.diagram.node(name, {"label": _label(f'["{named[1] or named[2] or named[3] or ""}"]')})
        if re.match(r"\{(?!\{)", shape) or re.search(r"shape:\s*+\W?(diam|decision|question)", settings):
            self.decisions.add(name)
        return name

    def nodes(self, names: list[str]) -> list[str]:
        return list(dict.fromkeys(names))

    def link(self, parts: list[Any]) -> _Link:
        edge_id, arrow = parts[:2]
        if edge_id:
            self.edge_ids.add(edge_id.removesuffix("@"))
        if arrow.type == "WORDED":  # as in a -- words --> b
            words = arrow.lstrip(_BACK_HEADS)[len("--") :].rstrip(_FORWARD_HEADS).rstrip("-=.")
        else:  # as in a -->|words| b
            words = (parts[2] or "")[1:-1]
        is_dotted = arrow.rstrip(_FORWARD_HEADS).endswith(".-")
        return _Link(_heads(arrow), _label(f"[ {words.strip()} ]"), is_dotted)

    def chain(self, parts: list[Any]) -> None:
        for (sources, targets), link in zip(pairwise(parts[::2]), parts[1::2], strict=True):
            for source, target in product(sources, targets):
                branch = link.is_dotted or source in self.decisions
                self.diagram.arrow(source, target, link.heads, label=link.label, branch=branch)


def _heads(arrow: str) -> Heads:
    if arrow.startswith("~"):
        return "hidden"
    points_forward = arrow[-1] in _FORWARD_HEADS
    if arrow[0] in _BACK_HEADS:
        return "both" if points_forward else "back"
    return "forward" if points_forward else "plain"


def _flowchart_in(text: str) -> str:
    """The text itself, or the one flowchart of a Markdown page, on the same line numbers."""
    charts = [fence for fence in FENCE.finditer(text) if HEADER.match(fence[1])]
    if len(charts) > 1:
        raise InputError(f"The page holds {len(charts)} flowcharts. Paste or save the one you want by itself.")
    if not charts:
        return text
    lines_before = text.count("\n", 0, charts[0].start(1))
    return "\n" * lines_before + charts[0][1]


def _label(shape: str) -> str:
    """The text inside a shape's brackets, of which there are up to three, as in (((text)))."""
    quoted = re.fullmatch(r'[\[({>/\\ ]++"(.*)"[\])}/\\ ]++', shape, re.DOTALL)
    opening = len(shape[:3]) - len(shape[:3].lstrip("[({>/\\"))
    text = quoted[1].strip("`") if quoted else shape[opening : len(shape) - opening]
    text = re.sub(r"#(\d{1,7}|[a-z]+);", lambda code: f"&#{code[1]};" if code[1].isdigit() else f"&{code[1]};", text)
    return caption(text.partition("<hr/>")[0])  # LangGraph lists a node's metadata under a rule.


def _quoted(text: str) -> str:
    return '"' + re.sub(r"[^\w .,-]", lambda match: f"#{ord(match[0])};", text) + '"'


def _escaped(name: str) -> str:
    r"""An id as LangGraph writes it: a:b is a\3ab."""
    pattern = r"^." if name in _KEYWORDS else r"[^a-zA-Z0-9_-]|-(?![a-zA-Z0-9])|^-"
    return re.sub(pattern, lambda match: f"\\{ord(match[0]):x}", name)


def _with_real_names(diagram: Diagram) -> Diagram:
    """Undo `_escaped`. A code's length is not marked, so a label that gives the same id is the better guide."""
    labels = [attributes.get("label", "") for attributes in diagram.nodes.values()]
    known = {_escaped(label): label for label in labels if label}

    def decoded(part: str) -> str:
        return known.get(part) or re.sub(r"\\([2-7][0-9a-f])", lambda code: chr(int(code[1], 16)), part)

    ids = [*diagram.nodes, *diagram.groups]
    names = {name: known.get(name) or ":".join(map(decoded, name.split("\\3a"))) for name in ids}
    return diagram.renamed(names) if len(set(names.values())) == len(ids) else diagram
