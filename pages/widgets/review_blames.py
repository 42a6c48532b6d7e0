"""The blames beside the review cards: the graph, the list, the failing rollout, and a blame of one's own."""

from functools import partial

import streamlit as st

from mapro_core.figures.blames import MOST_DRAWN, blame_blocks, blame_graph, rollout_blocks
from mapro_core.figures.cards import Deck
from mapro_core.runs.run import Run
from mapro_core.search.steering import Decision
from pages.widgets.board import Act, board
from pages.widgets.text import attempt, show

GRAPH_STYLE = """<style>
.st-key-blame-graph svg { max-height: 230px; }
.st-key-blame-graph :is(g.node, g.edge):has([stroke="#ff4b4b"]) { cursor: pointer; pointer-events: bounding-box; }
</style>"""


def blames(run: Run, deck: Deck) -> None:
    history = deck.history
    found = [blame for blame in history.blames if blame.round == deck.round and blame.decision is None]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Blames", width="stretch")
        if not history.finished:
            with st.popover("Add a blame"):
                _own_blame(run, found[0].trial if found else None)
    dot, links = blame_graph(run.pipeline, found)
    st.html(GRAPH_STYLE)
    with st.container(key="blame-graph", horizontal_alignment="center"):
        st.graphviz_chart(dot)
    if not found:
        st.caption("Nothing was blamed in this round.")
    elif len(run.pipeline.names) > MOST_DRAWN:
        st.caption(f"Of {len(run.pipeline.names)} agents, only those in a blame are drawn, {MOST_DRAWN} at most.")
    board("blames", blame_blocks(history, deck.steering, found), partial(_act, run), height="20rem", links=links)
    if (opened := st.session_state.get("opened-blame")) in [(run.id, blame.id) for blame in found]:
        _rollout(run, opened[1])


def _act(run: Run, act: Act) -> None:
    if act.name == "undo":
        run.undo(*act.about)
    else:
        st.session_state["opened-blame"] = run.id, act.about[0]


def _close() -> None:
    st.session_state.pop("opened-blame", None)


@st.dialog("The failing rollout", width="medium", on_dismiss=_close)
def _rollout(run: Run, number: int) -> None:
    history = run.history
    blame = history.blames[number]
    if blame.trial is None:
        show(blame.text, "quote")
        return
    rollout = history.trials[blame.trial].rollout
    about = f"{blame.accuser} blames {blame.agent}: {blame.text}\n" if blame.accuser else ""
    show(f"{about}Score {rollout.score:g}{' (simulated)' * run.simulated}. {rollout.feedback}", "warning")
    board(f"rollout-{number}", rollout_blocks(run.pipeline, rollout, blame), height="60vh")


def _own_blame(run: Run, trial: int | None) -> None:
    def add() -> None:
        state = st.session_state
        candidate = run.pipeline.names.index(state["blame-agent"])
        attempt(run.decide, Decision("blame", candidate, state["blame-text"], trial if state["blame-tied"] else None))

    with st.form("own-blame", border=False, clear_on_submit=True, width=360):
        st.selectbox("Agent", run.pipeline.names, key="blame-agent")
        st.text_area("What does it do wrong?", key="blame-text", placeholder="The mutator answers it next round.")
        st.checkbox("It shows in this round's failing rollout", key="blame-tied", disabled=trial is None)
        st.form_submit_button("Add the blame", type="primary", on_click=add)
