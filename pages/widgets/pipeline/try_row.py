"""One row through the drawn pipeline: the exact requests for nothing, and the rollout once a model is chosen."""

import html

import streamlit as st

from mapro_core.figures.graph import agent_graph
from mapro_core.runs.samples import Sample, samples
from mapro_core.runs.setting_up.planned_requests import agent_calls, check_inputs, planned_requests
from mapro_core.runs.setting_up.tryouts import Tryout, can_practise, try_row
from mapro_core.runs.setup import Setup
from mapro_core.runs.values.metrics import SUMMARIES
from mapro_core.runs.values.pipelines import Pipeline, Source, listed, wanted_columns
from mapro_core.runs.values.rows import Row, as_text, make_row
from mapro_core.runs.values.tools import used_tools
from mapro_core.wording import counted
from pages.widgets.form import new_run_form
from pages.widgets.new_run.models import choose_models
from pages.widgets.new_run.tools import choose_tools
from pages.widgets.pipeline.draft import draft_sample
from pages.widgets.rollout import show_rollout
from pages.widgets.session import workspace
from pages.widgets.text import errors_shown, label, show, simulated_badge, waiting


@st.dialog("Try one row", width="large")
def try_dialog(source: Source) -> None:
    pipeline = source.pipeline
    sample = next((found for found in samples() if found.name == draft_sample()), None)
    left, right = st.columns([1, 2], gap="medium")
    with left:
        row = _typed_row(pipeline, sample)
        metric = _metric(sample) if row.target is not None else ""
        known = sample.rows if sample else ()
        models = choose_models(pipeline.names, practice=can_practise(pipeline, known or [row]))
        tools = choose_tools(new_run_form(), pipeline, sample)
        setup = Setup(source, metric, models, **tools) if models else None
    with right, errors_shown():
        sending = _run_button(pipeline, is_ready=setup is not None)
        check_inputs(pipeline, row.inputs)
        if sending and setup:
            with waiting("Running") as watch:
                tried = try_row(workspace(), setup, row, known, watch)
            simulated_badge(setup.simulated)
            _show_tried(pipeline, row, tried)
        else:
            whose = "each agent is sent, if the path leads to it" if pipeline.routes else "each agent is sent"
            show(f"This is what {whose}. Run it to fill in the replies.", "muted")
            with st.container(height=470, border=False):
                _show_planned(pipeline, row)


def _run_button(pipeline: Pipeline, is_ready: bool) -> bool:
    calls, tools = agent_calls(pipeline), used_tools(pipeline)
    about = "about " if pipeline.routes or tools else ""
    words = f"Run it: {about}{counted(calls, 'call')}"
    with st.container(horizontal=True, vertical_alignment="center"):
        is_pressed = st.button(words, type="primary", key="try-run", disabled=not (is_ready and calls))
        if tools:
            show(f"The tools will really be called ({listed(tools)}), with arguments that a model writes.", "muted")
    return is_pressed


def _typed_row(pipeline: Pipeline, sample: Sample | None) -> Row:
    """It starts as the sample's first row, if the drawing began as a sample. What is typed outlasts the dialog."""
    first = sample.rows[0] if sample else make_row({}, None)
    names = [name for name in wanted_columns(pipeline) if name != "input"]
    inputs = {}
    for column in dict.fromkeys([*first.inputs, *names] or ["input"]):
        key, start = f"try-column-{column}-{draft_sample()}", first.inputs.get(column, "")
        inputs[column] = st.text_area(label(column), start, height=90, key=key, persist_state="session")
    known = "" if first.target is None else as_text(first.target)
    key = f"try-target-{draft_sample()}"
    typed = st.text_input("Right answer", known, placeholder="Optional", key=key, persist_state="session").strip()
    if inputs == first.inputs and typed == known:
        return first
    return make_row(inputs, first.target if typed == known else typed or None, earlier=first.earlier)


def _metric(sample: Sample | None) -> str:
    own = [sample.metric] if sample else []
    names = list(dict.fromkeys([*own, *(name for name in SUMMARIES if name != "rubric")]))
    return st.selectbox(
        "Metric",
        names,
        format_func=lambda name: name if name in SUMMARIES else "The sample's own",
        key=f"try-metric-{draft_sample()}",
        persist_state="session",
    )


def _show_tried(pipeline: Pipeline, row: Row, tried: Tryout) -> None:
    rollout = tried.rollout
    if not rollout.turns or any(reply is None for _, reply in tried.exchanges):
        show(rollout.error or "The model did not answer.", "error")
    elif rollout.output:
        show(f"Output of {pipeline.output or rollout.turns[-1].agent}: {rollout.output}", "quote")
    with st.container(height=470, border=False):
        if pipeline.routes:
            st.graphviz_chart(agent_graph(pipeline, path=rollout.handoffs, ran=rollout.path))
        systems = {request.agent: request.system for request, _ in tried.exchanges if request.agent}
        show_rollout(pipeline, rollout, row if row.earlier else None, systems)


def _show_planned(pipeline: Pipeline, row: Row) -> None:
    for request in planned_requests(pipeline, row):
        tools = [("Tool", f"{name}: {description}") for name, description in request.tools]
        turns = [(role.capitalize(), text) for role, text in request.earlier]
        title = f"{request.agent}, round {request.loop_round + 1} of its loop" if request.loop_round else request.agent
        _show_request(title, [("System", request.system), *tools, *turns, ("User", request.user)])


def _show_request(title: str, parts: list[tuple[str, str]]) -> None:
    rows = "".join(
        f'<b style="opacity: 0.6">{heading}</b>'
        f'<div class="mapro-text" style="max-height: 9rem; overflow-y: auto">{html.escape(text)}</div>'
        for heading, text in parts
    )
    grid = "display: grid; grid-template-columns: 4.5rem 1fr; gap: 0.3rem; max-height: none"
    st.html(f'<b>{html.escape(title)}</b><div class="mapro-quote" style="{grid}">{rows}</div>')
