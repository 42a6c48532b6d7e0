"""The faults or blames beside the review cards: the graph, the list, the failing rollout, and a blame of one's own."""

from functools import partial

import streamlit as st

from mapro_core.figures.blames import MOST_DRAWN, blame_blocks, blame_graph, blame_lines, rollout_blocks
from mapro_core.figures.cards import Deck
from mapro_core.runs.run import Run
from mapro_core.search.records import Blame
from mapro_core.search.steering import Decision
from pages.widgets.board import Act, board
from pages.widgets.text import attempt, show

GRAPH_STYLE = """<style>
.st-key-blame-graph svg { max-height: 230px; }
.st-key-blame-graph :is(g.node, g.edge):has([stroke="#ff4b4b"]) { cursor: pointer; pointer-events: bounding-box; }
</style>"""


def blames(run: Run, deck: Deck) -> None:
    history = deck.history
    lines = blame_lines(history, deck.steering, deck.round)
    faults = [line.status for line in lines if line.status]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(f"Faults: {faults.count('fixed')} of {len(faults)} fixed" if faults else "Blames", width="stretch")
        if not history.finished:
            with st.popover("Add a blame"):
                _own_blame(run, lines[0].blame.trial if lines else None)
    dot, links = blame_graph(run.pipeline, lines)
    st.html(GRAPH_STYLE)
    with st.container(key="blame-graph", horizontal_alignment="center"):
        st.graphviz_chart(dot)
    if not lines:
        st.caption("Nothing was blamed in this round.")
    elif len(run.pipeline.names) > MOST_DRAWN:
        st.caption(f"Of {len(run.pipeline.names)} agents, only those in a blame are drawn, {MOST_DRAWN} at most.")
    blocks = blame_blocks(history, deck.steering, lines)
    board("blames", blocks, partial(_act, run), height="max(20rem, 100vh - 345px)", links=links)
    for line in lines:
        if st.session_state.get("opened-blame") == (run.id, line.blame.id):
            _rollout(run, line.blame)


def _act(run: Run, act: Act) -> None:
    if act.name == "undo":
        run.undo(*act.about)
    else:
        st.session_state["opened-blame"] = run.id, act.about[0]


def _close() -> None:
    st.session_state.pop("opened-blame", None)


@st.dialog("The failing rollout", width="medium", on_dismiss=_close)
def _rollout(run: Run, blame: Blame) -> None:
    if blame.trial is None:
        show(blame.text, "quote")
        return
    rollout = run.history.training[blame.trial].rollout
    about = f"{blame.accuser} blames {blame.agent}: {blame.text}\n" if blame.accuser else ""
    if blame.fault is not None:
        about = f"Fault {blame.fault + 1}, in {blame.agent}: {blame.text}\n"
    show(f"{about}Score {rollout.score:g}{' (simulated)' * run.simulated}. {rollout.feedback}", "warning")
    board(f"rollout-{blame.id}", rollout_blocks(run.pipeline, rollout, blame), height="60vh")


def _own_blame(run: Run, trial: int | None) -> None:
    def add() -> None:
        state = st.session_state
        candidate = run.pipeline.names.index(state["blame-agent"])
        attempt(run.decide, Decision("blame", candidate, state["blame-text"], trial if state["blame-tied"] else None))

    with st.form("own-blame", border=False, clear_on_submit=True, width=360):
        st.selectbox("Agent", run.pipeline.names, key="blame-agent")
        st.text_area("What does it do wrong?", key="blame-text", placeholder="The mutator answers it next round.")
        st.checkbox("It shows in the first rollout listed", key="blame-tied", disabled=trial is None)
        st.form_submit_button("Add the blame", type="primary", on_click=add)
