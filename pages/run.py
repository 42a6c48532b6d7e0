"""Run: where the search stands, what it has spent, and the buttons that drive it."""

from dataclasses import replace
from html import escape

import streamlit as st

from mapro_core.figures.costs import dollars
from mapro_core.figures.results.trajectory import AXES, trajectory
from mapro_core.figures.run.judge_gauge import judge_gauge
from mapro_core.figures.run.stages import strip
from mapro_core.figures.table import text_table
from mapro_core.runs.run import Run
from mapro_core.runs.services import metering
from mapro_core.runs.services.silent_advisers import run_warnings
from mapro_core.runs.values.history import History
from mapro_core.runs.values.models import total
from mapro_core.runs.values.steering import METHODS
from pages.widgets.charts import show_charts, switch
from pages.widgets.run.controls import controls
from pages.widgets.session import current_run, go_after_callback, leave_if_asked
from pages.widgets.text import refusal, show

POLL_SECONDS = 0.7
STATUS = {
    "ready": "Not started",
    "working": "Working",
    "review": "Waiting for your review",
    "paused": "Paused",
    "stopped": "Stopped",
    "spent": "Budget spent",
    "finished": "Finished",
}


def standing(run: Run, history: History, status: str) -> None:
    upcoming = None if history.finished else run.upcoming
    stages = strip(METHODS[run.setup.options.method], history, run.steering, upcoming, run.underway)
    ended = f" <span>({escape(history.stopped)})</span>" if history.stopped else ""
    words = f"<b>Round {stages.round} · {STATUS[status]}</b>{ended}"
    st.html(f'<div class="mapro-stages {status}"><div>{words}</div>{stages.html}</div>')
    refusal(run.cause)
    with st.container():
        if notes := run_warnings(history):
            show("\n".join(notes), "warning")


def chart(run: Run, history: History) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Bands are 95% intervals. Click a point to open its round.", width="stretch")
        along = switch("Along", AXES)

    def open_round(number: str) -> None:
        go_after_callback("rewards" if history.rounds[int(number)].selection else "review", run, round=number)

    if charts := trajectory(history, along, run.simulated):
        show_charts(f"trajectory-{run.id}", charts, open_round)
    else:
        show("The trajectory appears here once the first rows have run.", "info")


def spending(run: Run) -> None:
    by_role, progress = run.spend, run.progress
    paid, inherited = total(by_role.values()), progress.inherited
    cap = f" of ${progress.max_cost:g}" if progress.max_cost and not run.simulated else ""
    cost = dollars(replace(paid, cost=progress.cost))
    st.html(f"<b>{progress.calls:,} of {progress.max_calls:,} calls</b> · {cost}{cap}")
    share_of_dollars = progress.cost / progress.max_cost if progress.max_cost else 0
    st.progress(min(1.0, max(progress.calls / progress.max_calls, share_of_dollars)))
    rows = (
        (role, f"{spend.calls:,}", f"{spend.input_tokens + spend.output_tokens:,}", dollars(spend))
        for role, spend in sorted(by_role.items(), key=lambda item: -item[1].calls)
    )
    st.html(text_table(("Role", "Calls", "Tokens", "Cost"), rows, "mapro-figures"))
    if inherited.calls:
        show(f"The caps also count the {inherited.calls:,.0f} calls that this branch took over.", "muted")
    if (cached := progress.calls - paid.calls - inherited.calls) > 0 and not run.working:
        show(f"The cache answered {cached:,.0f} more, at no cost.", "muted")
    if run.setup.executor:
        show(metering.NOTE, "muted")


def judge(run: Run, history: History) -> None:
    st.html("<b>How well the judge predicts results</b>")
    judged = history.last_judged
    if history.selection and (trust := history.selection.trust):
        st.html(judge_gauge(trust))
        last = f" It was last asked in round {judged.number}." if judged else ""
        st.caption(f"The correlation (±{trust.sd:.2f}) of its opinions with measured effects.{last}")
    elif run.setup.options.method != "mapro":
        st.caption("This method does not measure it.")
    elif judged:
        st.caption("Not known yet: it has given no scores that could be set against measured effects.")
    elif run.setup.options.always_judge:
        st.caption("The judge has not been asked: there has been no pool to rank.")
    else:
        st.caption("The judge has not been asked. This method asks it only where that is cheaper than rollouts.")


def live(run: Run, drawn_as: str) -> None:
    leave_if_asked()
    if run.status != drawn_as:
        st.rerun()  # The buttons change with the status, and polling ends with the work.
    history = run.history
    standing(run, history, drawn_as)
    left, right = st.columns([2.7, 1], gap="medium")
    with right.container(border=True, gap="xsmall"):
        spending(run)
    with right.container(border=True, gap="xsmall"):
        judge(run, history)
    with left:
        chart(run, history)


def main() -> None:
    run = current_run("Run")
    status = run.status
    controls(run, status)
    st.fragment(live, run_every=POLL_SECONDS if status == "working" else None)(run, status)


main()
