"""The buttons that drive a run."""

from functools import partial

import streamlit as st

from mapro_core.runs.results.report import OUTDATED, report
from mapro_core.runs.run import Run
from mapro_core.runs.setting_up.mending import mend
from mapro_core.wording import counted
from pages.widgets.form import temporary_form
from pages.widgets.new_run.models import edit_models
from pages.widgets.review_mode import review_mode
from pages.widgets.session import go
from pages.widgets.text import attempt, errors_shown, show, verdict_box


def controls(run: Run, status: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if status == "finished":
            _verdict(run)
            if st.button("See the results", type="primary", icon=":material/flag:"):
                go("results", run)
            return
        waiting, working = len(run.waiting), status == "working"
        if status == "review":
            words = f"Review {counted(waiting, 'mutation')}"
            if st.button(words, type="primary", icon=":material/rate_review:", key="to-review"):
                go("review", run)
        _start_buttons(run, blocked=working or status in ("review", "spent"))
        st.button("Pause", icon=":material/pause:", on_click=partial(attempt, run.pause), disabled=not working)
        with st.popover("Stop", icon=":material/stop:"):
            st.button("Stop now", on_click=partial(attempt, run.stop), width="stretch", disabled=status == "stopped")
            st.caption("Spends nothing more. The run can be resumed.")
            st.button("Stop and test", on_click=partial(attempt, run.finish), width="stretch")
            left_out = f" It leaves out {counted(waiting, 'mutation')} that you have not decided." if waiting else ""
            st.caption(f"Ends the search, then runs the final check and the test rows.{left_out}")
        with st.popover("Raise budget", key="raise-budget", type="primary" if status == "spent" else "secondary"):
            _budget(run, is_spent=status == "spent")
        if not (run.simulated or run.setup.recorded):
            _models_button(run, working)
        review_mode(run)


def _verdict(run: Run) -> None:
    found = report(run)
    if found.outdated:
        show(OUTDATED, "warning")
    elif found.test:
        verdict_box(found.verdict, found.test)
    else:
        show(found.verdict, "info")


def _start_buttons(run: Run, blocked: bool) -> None:
    st.button("Step", icon=":material/skip_next:", on_click=partial(attempt, run.start, "step"), disabled=blocked)
    st.button(
        "Run to next review",
        type="secondary" if blocked else "primary",
        icon=":material/play_arrow:",
        on_click=partial(attempt, run.start, "review"),
        disabled=blocked,
    )
    st.button(
        "Auto",
        icon=":material/fast_forward:",
        on_click=partial(attempt, run.start, "auto"),
        disabled=blocked,
        help="Goes on by itself each time a review is complete. With Review none, it runs to the end.",
    )


def _budget(run: Run, is_spent: bool) -> None:
    caps, calls, cost = run.caps, f"max-calls-{run.id}", f"max-cost-{run.id}"

    def set_caps() -> None:
        run.raise_budget(st.session_state[calls], st.session_state.get(cost))
        if is_spent:
            run.start("review")

    with st.form(f"budget-{run.id}", border=False):
        st.number_input("Cap in calls", 1, value=caps.calls, step=500, key=calls)
        if not run.simulated:
            st.number_input("Cap in dollars", 0.01, value=caps.cost, step=1.0, key=cost)
        words = "Set the caps and go on" if is_spent else "Set the caps"
        st.form_submit_button(words, on_click=partial(attempt, set_caps))


def _models_button(run: Run, working: bool) -> None:
    about = "Pause the run first." if working else "Type the key again, or change an address or an adviser's model."
    if st.button("Models and key", icon=":material/key:", key="mend", disabled=working, help=about):
        _mend(run)


@st.dialog("Models and key")
def _mend(run: Run) -> None:
    st.caption("Once a row has been scored, the agents keep their model and its effort. All else can change.")
    form = temporary_form(f"mend-{run.id}")
    models = edit_models(form, run.setup.pipeline.names, run.setup.models)
    if st.button("Check and go on", type="primary", disabled=not models) and models:
        with errors_shown():
            with st.spinner("Checking the models", show_time=True):
                mend(run, models)
            form.draft.forget("")
            run.start("review")
            st.rerun()
