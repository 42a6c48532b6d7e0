"""GraphML, plain or as yEd saves it."""

import io
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from mapro_core.document import MAX_DEPTH, too_deep
from mapro_core.errors import InputError
from mapro_core.pipeline.checks import check_agent_count
from mapro_core.pipeline.formats.diagrams.diagram import Diagram


def read_graphml(text: str) -> Diagram:
    root = _tree(text)
    graphs = root.findall("graph")
    if root.tag != "graphml" or len(graphs) != 1:
        raise InputError("This XML is not one GraphML graph. Save it with a single <graph> inside <graphml>.")
    if root.find(".//hyperedge") is not None:
        raise InputError("The graph has a <hyperedge>, which has no direction. Replace it with ordinary edges.")
    keys = root.findall("key")
    names = {key.get("id", ""): key.get("attr.name") or key.get("id", "") for key in keys}
    defaults = {
        names[key.get("id", "")]: text
        for key in keys
        if key.get("for", "all") in ("node", "all") and (text := key.findtext("default", "")).strip()
    }
    diagram = Diagram()
    for node, _ in _members(graphs[0], "node"):
        is_group = node.find("graph/node") is not None
        diagram.declare(_required(node, "id"), defaults | _data(node, names), group=is_group)
    for edge, graph in _members(graphs[0], "edge"):
        by_default = "false" if graph.get("edgedefault") == "undirected" else "true"
        directed = edge.get("directed", by_default).lower() in ("true", "1")
        data = _data(edge, names)
        ends = _required(edge, "source"), _required(edge, "target")
        diagram.arrow(*ends, "forward" if directed else "plain", label=data.get("label"), branch=data.get("condition"))
    return diagram


def _tree(text: str) -> Element:
    """The document with namespaces dropped from its tags."""
    depth = nodes = 0
    try:
        parser = iterparse(io.StringIO(text.lstrip()), events=("start", "end"))
        for event, element in parser:
            depth += 1 if event == "start" else -1
            if depth > MAX_DEPTH:
                raise too_deep()
            if event == "end":
                element.tag = element.tag.rpartition("}")[2]
                if element.tag == "node":
                    nodes += 1
                check_agent_count(nodes // 2)  # Groups and markers are not agents; the exact count comes later.
    except ParseError as error:
        raise InputError(f"The file is not well-formed XML ({error}). Correct it there, or export it again.") from None
    except DefusedXmlException:
        raise InputError("The file declares XML entities, which are not read. Remove its <!DOCTYPE>.") from None
    root: Element = parser.root
    return root


def _members(graph: Element, tag: str) -> Iterator[tuple[Element, Element]]:
    """The nodes or edges of a graph and of those nested in it, each with the graph that holds it."""
    for child in graph:
        if child.tag == tag:
            yield child, graph
        for nested in child.findall("graph"):
            yield from _members(nested, tag)


def _data(element: Element, names: dict[str, str]) -> dict[str, str]:
    found = {}
    for data in element.findall("data"):
        drawn = (item.text or "" for item in data.iter() if item.tag in ("NodeLabel", "EdgeLabel", "Label.Text"))
        if label := next(filter(str.strip, drawn), ""):
            found["label"] = label
        elif data.text and data.text.strip():
            found[names.get(data.get("key", ""), data.get("key", ""))] = data.text
    return found


def _required(element: Element, attribute: str) -> str:
    if (value := element.get(attribute)) is None:
        raise InputError(f"A <{element.tag}> has no {attribute}. Give every <{element.tag}> one.")
    return value
