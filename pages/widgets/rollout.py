"""One rollout on a page."""

from collections.abc import Mapping

import streamlit as st

from mapro_core.figures.rollout import rollout_html
from mapro_core.figures.styles import style_sheets
from mapro_core.runs.values.outcomes import Rollout
from mapro_core.runs.values.pipelines import Pipeline
from mapro_core.runs.values.rows import Row


def show_rollout(
    pipeline: Pipeline, rollout: Rollout, row: Row | None = None, prompts: Mapping[str, str] | None = None
) -> None:
    """With `prompts`, each agent's is there to be unfolded."""
    st.html(f"<style>{style_sheets('rollout.css')}</style>")
    st.html(rollout_html(pipeline, {"": rollout}, row, prompts=prompts))
