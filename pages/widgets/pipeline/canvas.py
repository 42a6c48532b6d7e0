"""The drawing canvas. Python owns the graph; the browser draws it and sends edits back."""

from pathlib import Path
from typing import Any

import streamlit as st

from mapro_core.figures.palette import agent_colours
from mapro_core.runs.setting_up.pipeline_edits import arrange, edits, typed
from mapro_core.runs.values.pipelines import END, Agent, Pipeline
from pages.widgets.pipeline import draft
from pages.widgets.text import attempt

_FOLDER = Path(__file__).parent
_HTML, _CSS, _SHAPES, _JS = (
    (_FOLDER / name).read_text(encoding="utf-8")
    for name in ("canvas.html", "canvas.css", "canvas_shapes.js", "canvas.js")
)


def canvas() -> None:
    drafts = draft.drafts()
    pipeline, places = drafts.current.pipeline, drafts.current.places
    colours, loops = agent_colours(pipeline.names), set(pipeline.loop_edges)
    agents = [
        {
            "name": agent.name,
            "at": places[agent.name],
            "colour": colours[agent.name],
            "about": _about(agent),
            "empty": not agent.prompt,
            "badge": _badge(pipeline, agent),
            "ending": typed.condition_text(pipeline.routes_on((agent.name, END))),
        }
        for agent in pipeline.agents
    ]
    edges = [
        {
            "ends": edge,
            "rounds": pipeline.loop_rounds if edge in loops else 0,
            "when": typed.condition_text(pipeline.routes_on(edge)),
        }
        for edge in pipeline.edges
    ]
    data = {
        "agents": agents,
        "edges": edges,
        "selected": draft.selected(),
        "undo": bool(drafts.past),
        "redo": bool(drafts.undone),
        "fit": st.session_state.get("draft-fit", 0),
        "done": st.session_state.get("canvas-done", 0),
    }
    component = st.components.v2.component("pipeline_canvas", html=_HTML, css=_CSS, js=_SHAPES + _JS)
    # Given a mapping, Streamlit imports pandas to see whether it is a table, which slows the first visit.
    component(key="canvas", data=[data], on_edits_change=_apply_edits)


def _badge(pipeline: Pipeline, agent: Agent) -> str:
    tools = "1 tool" if len(agent.tools) == 1 else f"{len(agent.tools)} tools"
    marks = {tools: bool(agent.tools), "output": agent.name == pipeline.output, "locked": agent.locked}
    return ", ".join(mark for mark, holds in marks.items() if holds)


def _about(agent: Agent) -> str:
    return agent.label or " ".join(agent.prompt[:300].split()) or "No prompt yet"


def _apply_edits() -> None:
    """The browser resends edits until it hears they are done, since quick ones would replace each other on the way."""
    for edit in st.session_state["canvas"].get("edits") or ():
        if edit["id"] > st.session_state.get("canvas-done", 0):
            st.session_state["canvas-done"] = edit["id"]
            attempt(_apply, edit)


def _apply(edit: dict[str, Any]) -> None:
    drafts = draft.drafts()
    match edit:
        case {"kind": "select", "name": name}:
            draft.select(name)
        case {"kind": "add"}:
            draft.add_agent(tuple(edit["at"]) if "at" in edit else None, edit.get("parent"))
        case {"kind": "move", "name": name, "at": [x, y]}:
            drafts.change(lambda now: now.edited(now.pipeline, {name: (x, y)}))
        case {"kind": "rename", "name": name, "to": new}:
            draft.rename(name, new.strip())
        case {"kind": "remove", "name": name}:
            draft.edit(lambda pipeline: edits.remove_agent(pipeline, name))
        case {"kind": "connect", "ends": [source, target]}:
            draft.edit(lambda pipeline: edits.connect(pipeline, (source, target)))
        case {"kind": "disconnect", "ends": [source, target]}:
            draft.edit(lambda pipeline: edits.disconnect(pipeline, (source, target)))
        case {"kind": "condition", "ends": [source, target], "text": text}:
            routes = typed.condition((source, target), text)
            draft.edit(lambda pipeline: edits.set_routes(pipeline, (source, target), routes))
        case {"kind": "tidy"}:
            drafts.change(lambda now: now.edited(now.pipeline, arrange(now.pipeline)))
            draft.refit()
        case {"kind": "undo"}:
            drafts.undo()
        case {"kind": "redo"}:
            drafts.redo()
