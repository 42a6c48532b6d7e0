"""Choosing a metric, and trying it on a few training rows before a run."""

from html import escape

import streamlit as st

from mapro_core.data.rows import Splits
from mapro_core.data.table import as_text
from mapro_core.execution.metrics.catalog import SUMMARIES
from mapro_core.figures.report import dollars
from mapro_core.pipeline.requests import row_text
from mapro_core.runs.setup import Setup
from mapro_core.runs.tryouts import preview_metric
from pages.widgets.session import workspace
from pages.widgets.text import show, simulated_badge

TRIED_ROWS = 3
METRICS = SUMMARIES | {"weighted checks": "Several checks, each on the output, a JSON field or one agent's output."}
CHECKS = "- metric: label\n  weight: 2\n- metric: rubric\n  criteria: The reply is polite.\n"


def choose_metric(usual: str) -> str | None:
    """None until a rubric has its criteria."""
    names = list(METRICS)
    name = st.selectbox("Metric", names, names.index(usual if usual in names else "weighted checks"))
    show(METRICS[name], "muted")
    if name == "rubric":
        criteria = st.text_area("Criteria", placeholder="What a good output does, in your own words.", height=80)
        return f"rubric: {criteria}" if criteria.strip() else None
    if name == "weighted checks":
        checks = st.text_area("Checks, in YAML", CHECKS if usual in names else usual, height=120)
        return checks + "\n" if checks.strip() else None
    return name


@st.dialog("The metric on three training rows", width="large")
def try_metric(setup: Setup, splits: Splits) -> None:
    with st.spinner("Running the starting prompts"):
        tried = preview_metric(workspace(), setup, splits.train, TRIED_ROWS)
    lines = []
    for row, rollout in zip(tried.chosen, tried.rollouts, strict=False):
        score = "Unscored" if rollout.score is None else f"{rollout.score:.2g}"
        cells = (row_text(row.inputs), rollout.output, as_text(row.target), score, rollout.error or rollout.feedback)
        lines.append("<tr>" + "".join(f'<td><div class="mapro-text">{escape(cell)}</div>' for cell in cells))
    simulated_badge(setup.simulated)
    st.html(f'<table class="mapro-rows"><tr><th>Row<th>Output<th>Right answer<th>Score<th>Why{"".join(lines)}</table>')
    show(f"This took {tried.spend.calls} calls ({dollars(tried.spend)}).", "muted")
