"""The estimate of a new run, and the button that starts it."""

import threading
from dataclasses import dataclass, field

import streamlit as st

from mapro_core.runs.estimate import Estimate, estimate
from mapro_core.runs.run import Run
from mapro_core.runs.services.tools import tools_notice
from mapro_core.runs.setting_up.measured import measured_for
from mapro_core.runs.setting_up.run_draft import RunDraft
from mapro_core.runs.setup import Setup
from mapro_core.runs.values.rows import Splits
from mapro_core.runs.values.steering import Review
from mapro_core.wording import dollars_text
from pages.widgets.new_run.models import reply_seconds
from pages.widgets.session import go, workspace
from pages.widgets.text import show, simulated_badge


@dataclass
class _Starter:
    """A second click while the models are being checked runs the page again, and must find the same run."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    last: tuple[object, Run] | None = None

    def start(self, setup: Setup, splits: Splits, name: str, review: Review) -> Run:
        asked = (setup, splits, name, review)
        with self.lock:
            if self.last is None or self.last[0] != asked:
                run = workspace().create(setup, splits, name, review)
                run.start("review")
                self.last = asked, run
            return self.last[1]


def launch(setup: Setup, splits: Splits, review: Review, name: str, draft: RunDraft) -> None:
    measured = measured_for(draft, setup, splits)
    expected = estimate(setup, splits, workspace().memory, reply_seconds(setup.models.default), measured)
    if expected.refusal:
        show(expected.refusal, "error")
        return
    _figures(expected, review)
    if notice := tools_notice(setup, expected.calls / expected.setup.rollout_calls):
        show(notice, "warning")
    if expected.warning:
        show(expected.warning, "warning")
    if st.button("Start the run", type="primary", icon=":material/play_arrow:", width="stretch"):
        starter = st.session_state.setdefault("starter", _Starter())
        with st.spinner("Checking the models", show_time=True):
            run = starter.start(setup, splits, name, review)
        del st.session_state["starter"]
        go("run", run)
    advice = "" if measured else " Try it on 3 rows to measure them."
    show(f"{expected.basis}{advice}\n{expected.spread}\n{expected.expectation}", "muted")
    simulated_badge(setup.simulated)


def _figures(expected: Estimate, review: Review) -> None:
    seconds, cost = expected.seconds, expected.cost
    figures = {
        "Calls": f"{expected.calls:,}",
        "Cost": "unpriced" if cost is None else dollars_text(cost),
        "Time": f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:,.0f} min",
        "Cards to review": "0" if review == "none" else f"{expected.cards:,}",
    }
    with st.container(horizontal=True, gap="xsmall", horizontal_alignment="distribute"):
        for name, figure in figures.items():
            st.metric(name, figure, width="content")
