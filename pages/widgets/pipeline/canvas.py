"""The drawing canvas. Python owns the graph; the browser draws it and sends edits back."""

from functools import partial

import streamlit as st

from mapro_core.figures.palette import agent_colours
from mapro_core.runs.setting_up.pipeline_edits import arrange, edits, typed
from mapro_core.runs.values.pipelines import END, Agent, Pipeline
from mapro_core.wording import counted
from pages.widgets.component import Component, Sent, sources
from pages.widgets.pipeline import draft
from pages.widgets.text import attempt

_CANVAS = Component(
    "pipeline_canvas",
    html=sources("pipeline/canvas.html"),
    css=sources("pipeline/canvas.css"),
    js=sources("pipeline/canvas_shapes.js", "pipeline/canvas.js"),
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
    }
    _CANVAS.draw("canvas", data, partial(attempt, _apply))


def _badge(pipeline: Pipeline, agent: Agent) -> str:
    tools = counted(len(agent.tools), "tool")
    marks = {tools: bool(agent.tools), "output": agent.name == pipeline.output, "locked": agent.locked}
    return ", ".join(mark for mark, holds in marks.items() if holds)


def _about(agent: Agent) -> str:
    return agent.label or " ".join(agent.prompt[:300].split()) or "No prompt yet"


def _apply(edit: Sent) -> None:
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
