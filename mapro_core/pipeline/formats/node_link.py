"""Node-link JSON, as networkx, D3, Cytoscape, React Flow and LangGraph's `to_json()` write it."""

from typing import Any

from mapro_core.document import plain
from mapro_core.errors import InputError
from mapro_core.pipeline.formats.diagram import Diagram
from mapro_core.pipeline.formats.native import usual_key

_EDGE_KEYS = ("links", "edges")


def graph_in(document: dict[str, Any]) -> dict[str, Any] | None:
    """The mapping that holds the nodes, or None if this is no node-link document."""
    top = _usual(document)
    inner = (_usual(value) for key in ("graph", "elements") if isinstance(value := top.get(key), dict))
    return next((top | found for found in (top, *inner) if "nodes" in found), None)


def read_node_link(graph: dict[str, Any]) -> Diagram:
    graph = plain(graph, typed=True)
    about = graph.get("graph")
    name = about.get("name") if isinstance(about, dict) else graph.get("name")
    diagram = Diagram(name if isinstance(name, str) else "")
    entries = graph["nodes"]
    if isinstance(entries, dict):
        entries = [(entry if isinstance(entry, dict) else {}) | {"id": key} for key, entry in entries.items()]
    ids = []
    for number, entry in enumerate(_listed(entries, "nodes"), 1):
        attributes = _fields(entry) if isinstance(entry, dict) else {"id": entry}
        ids.append(attributes.pop(next((key for key in ("id", "key", "name", "label") if key in attributes), ""), None))
        diagram.declare(_id(ids[-1], f"Node {number} has no usable 'id'"), attributes)
    if "adjacency" in graph:
        raise InputError("This is an adjacency list. Save the graph as node-link data, with 'nodes' and 'edges'.")
    links = [link for key in _EDGE_KEYS for link in _listed(graph.get(key) or [], key)]
    if not any(key in graph for key in _EDGE_KEYS) and len(ids) > 1:
        raise InputError("The file has 'nodes' but no 'edges' or 'links'. List the hand-offs under one of those.")
    by_position = not any(isinstance(node, int) or str(node).isdigit() for node in ids)  # As older D3 files do.
    for number, link in enumerate(links, 1):
        fields = (
            _fields(link)
            if isinstance(link, dict)
            else dict(zip(("from", "to"), _listed(link, "An edge"), strict=False))
        )
        ends = [fields.get("source", fields.get("from")), fields.get("target", fields.get("to"))]
        ends = [end.get("id") if isinstance(end, dict) else end for end in ends]
        ends = [ids[end] if by_position and type(end) is int and 0 <= end < len(ids) else end for end in ends]
        source, target = (_id(end, f"Edge {number} lacks a usable 'source' or 'target'") for end in ends)
        heads = "plain" if fields.get("directed", graph.get("directed")) is False else "forward"
        branch = any(fields.get(key) for key in ("conditional", "condition", "conditions"))
        diagram.arrow(source, target, heads, label=fields.get("label"), branch=branch)
    return diagram


def _usual(mapping: dict[str, Any]) -> dict[str, Any]:
    return {usual_key(key): value for key, value in mapping.items()}


def _fields(entry: dict[str, Any]) -> dict[str, Any]:
    """An entry's own fields, over those that some tools keep one level down."""
    fields = _usual(entry)
    for key in ("data", "metadata", "attributes"):
        if isinstance(fields.get(key), dict):
            fields = _usual(fields.pop(key)) | fields
    return fields


def _listed(value: Any, what: str) -> list[Any]:
    if not isinstance(value, list):
        raise InputError(f'{what} must be a list, as in "nodes": [{{"id": "a"}}], "edges": [{{"source": "a", ...}}].')
    return value


def _id(value: Any, fault: str) -> str:
    if isinstance(value, list) and value:  # A tuple, as networkx writes it.
        return "-".join(_id(part, fault) for part in value)
    if not isinstance(value, str | int | float):
        raise InputError(f"{fault}. Give it a name or a number.")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
