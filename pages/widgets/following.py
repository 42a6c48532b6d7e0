"""Keeps a page up to date while its run is working."""

import streamlit as st

from mapro_core.runs.run import Run

POLL_SECONDS = 0.5


def follow(run: Run, working: bool, rounds: int) -> None:
    """Draw the page again when the work ends or a round begins. Read `working` before the history that is drawn."""

    def poll() -> None:
        if not run.working or len(run.history.rounds) != rounds:
            st.rerun()

    if working:
        st.fragment(poll, run_every=POLL_SECONDS)()
