"""Node-link JSON, as networkx, D3, Cytoscape, React Flow and LangGraph's `to_json()` write it."""

from typing import Any

from mapro_core.document import plain
from mapro_core.errors import InputError
from mapro_core.pipeline.formats.diagrams.diagram import Diagram
from mapro_core.pipeline.formats.fields import usual_key

_ID_KEYS = ("id", "key", "name", "label")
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
    ids = []
    for number, attributes in enumerate(_nodes(graph["nodes"]), 1):
        id_key = next((key for key in _ID_KEYS if key in attributes), "")
        ids.append(attributes.pop(id_key, None))
        diagram.declare(_id(ids[-1], f"Node {number} has no usable 'id'"), attributes)
    if "adjacency" in graph:
        raise InputError("This is an adjacency list. Save the graph as node-link data, with 'nodes' and 'edges'.")
    if len(ids) > 1 and not any(key in graph for key in _EDGE_KEYS):
        raise InputError("The file has 'nodes' but no 'edges' or 'links'. List the hand-offs under one of those.")
    # Older D3 files name an edge's ends by their positions among the nodes.
    has_numbered_ids = any(isinstance(node, int) or str(node).isdigit() for node in ids)
    by_position = {} if has_numbered_ids else dict(enumerate(ids))
    links = [link for key in _EDGE_KEYS for link in _listed(graph.get(key) or [], key)]
    for number, link in enumerate(links, 1):
        fields = _link_fields(link)
        source = _end(fields.get("source", fields.get("from")), number, by_position)
        target = _end(fields.get("target", fields.get("to")), number, by_position)
        is_undirected = fields.get("directed", graph.get("directed")) is False
        branch = any(fields.get(key) for key in ("conditional", "condition", "conditions"))
        diagram.arrow(source, target, "plain" if is_undirected else "forward", label=fields.get("label"), branch=branch)
    return diagram


def _nodes(entries: Any) -> list[dict[str, Any]]:
    """Each node's fields, from a list of nodes or of ids, or from a mapping by id."""
    if isinstance(entries, dict):
        entries = [(entry if isinstance(entry, dict) else {}) | {"id": key} for key, entry in entries.items()]
    return [_fields(entry) if isinstance(entry, dict) else {"id": entry} for entry in _listed(entries, "nodes")]


def _link_fields(link: Any) -> dict[str, Any]:
    if isinstance(link, dict):
        return _fields(link)
    return dict(zip(("from", "to"), _listed(link, "An edge"), strict=False))


def _end(end: Any, edge_number: int, by_position: dict[int, Any]) -> str:
    if isinstance(end, dict):
        end = end.get("id")
    if type(end) is int:
        end = by_position.get(end, end)
    return _id(end, f"Edge {edge_number} lacks a usable 'source' or 'target'")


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
