"""The banner over every page that says what holds up a working run, or why it has just paused."""

import streamlit as st

from mapro_core.errors import MaproError
from pages.widgets.session import link, workspace
from pages.widgets.text import show

POLL_SECONDS = 1.5


def trouble_banner(with_pauses: bool) -> None:
    """It polls only if a run is working. The Run page says itself why its run has paused."""
    place = st.container(key="trouble")
    try:
        working = [summary.id for summary in workspace().runs() if summary.status == "working"]
    except MaproError:  # The page says what is wrong with the workspace.
        return
    # A page that follows a run is drawn again when it pauses, and the cause must outlast that.
    watched = {*working, *st.session_state.get("watched-runs", ())} if with_pauses else set(working)
    st.session_state["watched-runs"] = watched
    if watched:
        with place:
            st.fragment(_banner, run_every=POLL_SECONDS if working else None)(sorted(watched), with_pauses)


def _banner(watched: list[str], with_pauses: bool) -> None:
    for run_id in watched:
        try:
            run = workspace().open(run_id)
        except MaproError:  # It has been deleted.
            continue
        if trouble := run.trouble:
            show(f"The run “{run.name}” is held up. {trouble}", "warning")
        elif with_pauses and run.cause:
            with st.container(horizontal=True, vertical_alignment="center"):
                show(f"“{run.name}”: {run.cause}", "warning")
                link("run", "Open the run", run)
