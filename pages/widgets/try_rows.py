"""Trying a set-up on a few training rows, and keeping what that measured for the estimate."""

import hashlib
from dataclasses import replace
from html import escape

import streamlit as st
from pydantic import TypeAdapter

from mapro_core.data.rows import Splits
from mapro_core.data.table import as_text
from mapro_core.execution.setbacks import setbacks
from mapro_core.figures.blocks import counted
from mapro_core.figures.report import dollars
from mapro_core.pipeline.conversations import whole_text
from mapro_core.runs.setup import Setup
from mapro_core.runs.tryouts import TRIED_ROWS, TriedRows, try_rows
from mapro_core.search.budget import Measured
from pages.widgets.form import Form
from pages.widgets.rollout import show_rollout
from pages.widgets.session import workspace
from pages.widgets.text import errors_shown, show, simulated_badge, waiting

HELP = "Runs the starting prompts. If a row fails, the blamer and the mutator are asked too, to measure their cost."
HEADINGS = ("Row", "Output", "Answer read", "Right answer", "Score", "Why")

_MEASURED = TypeAdapter(Measured)


def try_button(form: Form, setup: Setup | None, splits: Splits | None) -> None:
    pressed = st.button("Try it on 3 rows", icon=":material/science:", disabled=not (setup and splits), help=HELP)
    if not (pressed and setup and splits):
        return
    with errors_shown():
        with waiting("Running the starting prompts") as watch:
            tried = try_rows(workspace(), setup, splits, watch)
        if tried.measured:
            form.draft.forget("measured-")
            form.draft.set(_name(setup, splits), _MEASURED.dump_python(tried.measured, mode="json"))
        _show(setup, tried)


def measured(form: Form, setup: Setup, splits: Splits) -> Measured | None:
    """What the last trial measured, unless something that bears on it has changed since."""
    kept = form.draft.values.get(_name(setup, splits))
    return _MEASURED.validate_python(kept) if kept else None


def _name(setup: Setup, splits: Splits) -> str:
    tried = Setup(replace(setup.source, notes=()), setup.metric, setup.models, tools=setup.tools)
    rows = "".join(row.id for row in splits.train[:TRIED_ROWS])
    return f"measured-{hashlib.sha256((tried.to_json() + rows).encode()).hexdigest()[:16]}"


@st.dialog("The starting prompts on three training rows", width="large")
def _show(setup: Setup, tried: TriedRows) -> None:
    simulated_badge(setup.simulated)
    for message in (*(setback.text for setback in setbacks(tried.rollouts)), *tried.failures):
        show(message, "warning")
    pairs, lines = list(zip(tried.rows, tried.rollouts, strict=True)), []
    for row, rollout in pairs:
        score = "Unscored" if rollout.score is None else f"{rollout.score:.2g}"
        why = rollout.error or rollout.feedback
        cells = (whole_text(row), rollout.output, rollout.answer or "", as_text(row.target), score, why)
        lines.append("<tr>" + "".join(f'<td><div class="mapro-text">{escape(cell)}</div>' for cell in cells))
    st.html(f'<table class="mapro-rows"><tr><th>{"<th>".join(HEADINGS)}{"".join(lines)}</table>')
    for number, (row, rollout) in enumerate(pairs, 1):
        with st.expander(f"Every turn of row {number}"):
            show_rollout(setup.pipeline, rollout, row)
    spent = f"This took {counted(tried.spend.calls, 'call')} ({dollars(tried.spend)})."
    show(f"{spent} The estimate now uses what was measured." if tried.measured else spent, "muted")
