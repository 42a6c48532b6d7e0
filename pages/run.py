"""Run: where the search stands, what it has spent, and the buttons that drive it."""

from html import escape

import streamlit as st

from mapro_core.figures.gauges import judge_gauge
from mapro_core.figures.report import dollars
from mapro_core.figures.trajectory import AXES, trajectory
from mapro_core.models.ledger import total
from mapro_core.runs import metering
from mapro_core.runs.run import Run
from mapro_core.search.history import History
from mapro_core.search.methods.catalog import METHODS
from pages.widgets.charts import BARE, switch
from pages.widgets.controls import controls
from pages.widgets.session import current_run, go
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
STAGES = {
    "score": "The judge ranks each pool and each hand-off.",
    "try": "A few prompt sets run on training rows, to measure what the judge cannot see.",
    "select": "Max-product picks the best prompt set.",
    "evaluate": "The incumbent runs on training rows.",
    "check": "The incumbent meets the champion on validation rows.",
    "blame": "Each agent says what it holds against the agents before it.",
    "mutate": "The mutator proposes small edits.",
    "review": "You accept, edit or veto the edits.",
    "test": "The starting prompts and the champion run on the test rows, once.",
}


def standing(run: Run, history: History, status: str) -> None:
    number, stage_due = max(0, len(history.rounds) - 1), None if history.finished else run.upcoming
    method = METHODS[run.setup.options.method]
    stages = ("check", "test") if history.stopped else (*(method.round if number else method.opening), "review")
    stages = tuple(stage for stage in dict.fromkeys(stages) if stage in STAGES)
    now = stages.index(stage_due) if stage_due in stages else len(stages)
    chips = "".join(
        f'<li class="{"done" if place < now else "now" if place == now else ""}" title="{STAGES[stage]}">{stage}</li>'
        for place, stage in enumerate(stages)
    )
    ended = f" <span>({escape(history.stopped)})</span>" if history.stopped else ""
    words = f"<b>Round {number} · {STATUS[status]}</b>{ended}"
    st.html(f'<div class="mapro-stages {status}"><div>{words}</div><ol>{chips}</ol></div>')
    refusal(run.cause)


def chart(run: Run, history: History) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Bands are 95% intervals. Click a point to open its round.", width="stretch")
        axis = switch("Along", AXES)
    figure = trajectory(history, axis, run.simulated, height=460)
    if not figure.data:
        show("The trajectory appears here once the first rows have run.", "info")
        return
    event = st.plotly_chart(figure, key=f"trajectory-{run.id}", on_select="rerun", selection_mode="points", config=BARE)
    if clicked := [point["customdata"] for point in event.selection.points if "customdata" in point]:
        go("rewards" if history.rounds[clicked[0]].selection else "review", run, round=clicked[0])


def spending(run: Run) -> None:
    by_role, caps = run.spend, run.caps
    spent = total(by_role.values())
    cap = f" of ${caps.cost:g}" if caps.cost and not run.simulated else ""
    st.html(f"<b>{spent.calls:,} of {caps.calls:,} calls</b> · {dollars(spent)}{cap}")
    st.progress(min(1.0, max(spent.calls / caps.calls, spent.cost / caps.cost if caps.cost else 0)))
    lines = "".join(
        f"<tr><td>{role}<td>{spend.calls:,}<td>{spend.input_tokens + spend.output_tokens:,}<td>{dollars(spend)}"
        for role, spend in sorted(by_role.items(), key=lambda item: -item[1].calls)
    )
    st.html(f'<table class="mapro-figures"><tr><th>Role<th>Calls<th>Tokens<th>Cost{lines}</table>')
    if run.setup.executor:
        show(metering.NOTE, "muted")


def judge(history: History) -> None:
    st.html("<b>How well the judge predicts results</b>")
    if history.selection and (trust := history.selection.trust):
        st.html(judge_gauge(trust))
        st.caption(f"The correlation (±{trust.sd:.2f}) of its opinions with measured effects. It starts at 0.4.")
    else:
        st.caption("This method does not measure it." if history.selection else "Known after the first round.")


def live(run: Run, drawn_as: str) -> None:
    if run.status != drawn_as:
        st.rerun()  # The buttons change with the status, and polling ends with the work.
    history = run.history
    standing(run, history, drawn_as)
    left, right = st.columns([2.7, 1], gap="medium")
    with right.container(border=True, gap="xsmall"):
        spending(run)
    with right.container(border=True, gap="xsmall"):
        judge(history)
    with left:
        chart(run, history)


shown = current_run("Run")
shown_status = shown.status
controls(shown, shown_status)
st.fragment(live, run_every=POLL_SECONDS if shown_status == "working" else None)(shown, shown_status)
