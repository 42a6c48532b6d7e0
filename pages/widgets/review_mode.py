"""The choice of which mutations a run shows for review."""

from functools import partial

import streamlit as st

from mapro_core.runs.run import Run
from mapro_core.runs.values.steering import Review
from pages.widgets.text import attempt

REVIEW_MODES: dict[Review, str] = {
    "adopted": "Review the mutations that worked",
    "all": "Review all, before they are run",
    "none": "Review none",
}


def review_mode(run: Run) -> None:
    key = f"review-mode-{run.id}"
    st.session_state[key] = run.steering.review
    st.selectbox(
        "Review mode",
        REVIEW_MODES,
        format_func=REVIEW_MODES.__getitem__,
        key=key,
        on_change=partial(attempt, lambda: run.set_review(st.session_state[key])),
        label_visibility="collapsed",
        width=265,
    )
