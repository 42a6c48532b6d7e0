"""Trying a set-up on a few training rows, and keeping what that measured for the estimate."""

from html import escape

import streamlit as st

from mapro_core.figures.costs import dollars
from mapro_core.figures.table import table
from mapro_core.runs.setting_up.measured import keep_measured
from mapro_core.runs.setting_up.tryouts import TriedRows, try_rows
from mapro_core.runs.setup import Setup
from mapro_core.runs.values.rows import Splits, as_text, whole_text
from mapro_core.wording import counted
from pages.widgets.form import Form
from pages.widgets.rollout import show_rollout
from pages.widgets.session import workspace
from pages.widgets.text import errors_shown, show, simulated_badge, waiting

HELP = "Runs the starting prompts. If a row fails, the blamer and the mutator are asked too, to measure their cost."
HEADINGS = ("Row", "Output", "Answer read", "Right answer", "Score", "Why")


def try_button(form: Form, setup: Setup | None, splits: Splits | None) -> None:
    pressed = st.button("Try it on 3 rows", icon=":material/science:", disabled=not (setup and splits), help=HELP)
    if not (pressed and setup and splits):
        return
    with errors_shown():
        with waiting("Running the starting prompts") as watch:
            tried = try_rows(workspace(), setup, splits, watch)
        if tried.measured:
            keep_measured(form.draft, setup, splits, tried.measured)
        _show(setup, tried)


@st.dialog("The starting prompts on three training rows", width="large")
def _show(setup: Setup, tried: TriedRows) -> None:
    simulated_badge(setup.simulated)
    for message in tried.warnings:
        show(message, "warning")
    pairs, lines = list(zip(tried.rows, tried.rollouts, strict=True)), []
    for row, rollout in pairs:
        score = "Unscored" if rollout.score is None else f"{rollout.score:.2g}"
        why = rollout.error or rollout.feedback
        cells = (whole_text(row), rollout.output, rollout.answer or "", as_text(row.target), score, why)
        lines.append([f'<div class="mapro-text">{escape(cell)}</div>' for cell in cells])
    st.html(table(HEADINGS, lines, "mapro-rows"))
    for number, (row, rollout) in enumerate(pairs, 1):
        with st.expander(f"Every turn of row {number}"):
            show_rollout(setup.pipeline, rollout, row)
    spent = f"This took {counted(tried.spend.calls, 'call')} ({dollars(tried.spend)})."
    show(f"{spent} The estimate now uses what was measured." if tried.measured else spent, "muted")
