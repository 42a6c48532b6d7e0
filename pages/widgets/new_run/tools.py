"""Choosing what answers a pipeline's tool calls."""

from typing import Any

import streamlit as st

from mapro_core.runs.samples import Sample
from mapro_core.runs.services.tools import MCP
from mapro_core.runs.values.pipelines import Pipeline
from mapro_core.runs.values.tools import TIMEOUT_SECONDS, used_tools
from pages.widgets.form import Form

FILE_HELP = "The path of a Python file on this computer, with a function for each tool. It is imported at once."
SERVER_HELP = "A command that starts the server, or its address. It is started by Try it and by Start the run."


def choose_tools(form: Form, pipeline: Pipeline, sample: Sample | None) -> dict[str, Any]:
    """The set-up's fields for tools. A pipeline with no tools is asked nothing."""
    if not used_tools(pipeline):
        return {}
    usual_file = str(sample.tools) if sample and sample.tools else ""
    file = form.field(st.text_input, "Tools file", "tools-path", usual_file, placeholder="tools.py", help=FILE_HELP)
    left, right = st.columns([2, 1])
    hint = "python server.py, or a URL"
    server = form.field(left.text_input, "MCP server", "tools-server", placeholder=hint, help=SERVER_HELP)
    limits = {"min_value": 0.1, "step": 10.0, "format": "%g"}
    seconds = form.field(right.number_input, "Seconds for a tool", "tools-seconds", TIMEOUT_SECONDS, **limits)
    sources = [file.strip()] if file.strip() else []
    if server.strip():
        sources.append(MCP + server.strip())
    return {"tools": tuple(sources), "tool_timeout": seconds}
