"""The part of the form in which an agent is given tools, and a tool is described."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from mapro_core.runs.setting_up.pipeline_draft import Draft
from mapro_core.runs.setting_up.pipeline_edits import edits, typed
from mapro_core.runs.values.pipelines import Agent, Pipeline
from pages.widgets.pipeline import draft
from pages.widgets.pipeline.draft_fields import agent_field, choose_some, pipeline_field
from pages.widgets.text import attempt, label, show

PARAMETERS = '{"type": "object", "properties": {"number": {"type": "string"}}}'


def tool_fields(pipeline: Pipeline, agent: Agent) -> None:
    def give(current: Draft, now: Agent, names: list[str]) -> Draft:
        return current.edited(edits.set_tools(current.pipeline, now.name, tuple(map(str.strip, names))))

    choose_some(
        "Tools that it may call",
        [tool.name for tool in pipeline.tools],
        agent_field(agent.name, "the tools", lambda _, now: list(now.tools), give),
        accept_new_options=True,
        placeholder="Choose a tool, or type a new name",
    )
    unused = [tool.name for tool in pipeline.tools if not any(tool.name in other.tools for other in pipeline.agents)]
    for name in (*agent.tools, *unused):
        with st.expander(label(name), expanded=name in agent.tools, key=f"tool-{name}"):
            _one_tool(name)
    show("A tool's function is no part of the pipeline. Name its Python file or MCP server when you run it.", "muted")


def _one_tool(name: str) -> None:
    def field(part: str, parse: Callable[[Any], Any], shown: Callable[[Any], Any]) -> dict[str, Any]:
        return pipeline_field(
            f"the {part} of tool {name}",
            lambda now: shown(getattr(now.tool(name), part)),
            lambda now, value: edits.change_tool(now, replace(now.tool(name), **{part: parse(value)})),
            lambda now: any(tool.name == name for tool in now.tools),
        )

    about = "What it does, and when to call it. The search improves this text as it does a prompt."
    st.text_area("Description", height=90, placeholder=about, **field("description", str, str))
    parameters = field("parameters", typed.schema, typed.schema_text)
    st.text_area("Parameters, as a JSON schema", height=90, placeholder=PARAMETERS, **parameters)
    st.toggle("Locked: never change this description", **field("locked", bool, bool))
    remove = (draft.edit, partial(edits.remove_tool, name=name))
    st.button("Delete this tool", type="tertiary", key=f"delete-tool-{name}", on_click=attempt, args=remove)
