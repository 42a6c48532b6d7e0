"""Choosing a metric."""

import streamlit as st

from mapro_core.runs.values.metrics import SUMMARIES
from pages.widgets.form import Form
from pages.widgets.text import show

METRICS = SUMMARIES | {"weighted checks": "Several checks, each on the output, a JSON field or one agent's output."}
CHECKS = "- metric: label\n  weight: 2\n- metric: rubric\n  criteria: The reply is polite.\n"


def choose_metric(form: Form, usual: str) -> str | None:
    """None until a rubric has its criteria."""
    is_named = usual in METRICS
    name: str = form.field(
        st.selectbox, "Metric", "metric-name", usual if is_named else "weighted checks", options=METRICS
    )
    show(METRICS[name], "muted")
    if name == "rubric":
        hint = "What a good output does, in your own words."
        criteria = form.field(st.text_area, "Criteria", "metric-criteria", placeholder=hint, height=80)
        return f"rubric: {criteria}" if criteria.strip() else None
    if name == "weighted checks":
        checks = form.field(st.text_area, "Checks, in YAML", "metric-checks", CHECKS if is_named else usual, height=120)
        return f"{checks}\n" if checks.strip() else None
    return name
