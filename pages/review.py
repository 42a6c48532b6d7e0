"""Review: what is wrong with the pipeline, and which mutations may go ahead?"""

from functools import partial

import streamlit as st

from mapro_core.figures.blocks import Block, remark
from mapro_core.figures.review.bar import VIEWS, bar, statement_forms
from mapro_core.figures.review.blames import MOST_DRAWN, BlameGraph, blame_graph, blame_lines, finds_faults
from mapro_core.figures.review.cards import Cards
from mapro_core.figures.review.fault_list import FaultList, mutated_rounds
from mapro_core.figures.review.row_cards import row_blocks, rows_in_doubt
from mapro_core.figures.review.standings import Standings
from mapro_core.figures.review.whole_prompt import prompt_blocks
from mapro_core.runs.decisions import in_words, stated_fault, stated_rule
from mapro_core.runs.run import Run
from mapro_core.runs.values.history import History
from pages.widgets.board import board
from pages.widgets.following import follow
from pages.widgets.review import rows as review_rows
from pages.widgets.review.acts import notice, take, unfolded
from pages.widgets.review_mode import review_mode
from pages.widgets.session import current_run, leave_if_asked, workspace
from pages.widgets.text import refusal

GRAPH_STYLE = """<style>
.st-key-blame-graph svg { max-height: 250px; }
.st-key-blame-graph :is(g.node, g.edge):has([stroke="#ff4b4b"]) { cursor: pointer; pointer-events: bounding-box; }
</style>"""
NO_FAULTS = "No fault has been found. Faults are listed here once the run has read its first failures."
DOUBTS = (
    "The blamer lists a training row here when its right answer looks wrong. "
    "You can also correct or set aside any row of a fault or a card."
)


def shown_round(history: History) -> int:
    """The newest round with mutations, unless the address names an older one."""
    rounds, asked = mutated_rounds(history), st.query_params.get("round")
    return next((number for number in rounds if str(number) == asked), rounds[-1])


def round_picker(history: History) -> None:
    rounds = mutated_rounds(history)

    def switch() -> None:
        st.query_params["round"] = st.session_state["review-round"]
        if st.session_state["review-round"] == rounds[-1]:
            del st.query_params["round"]

    st.session_state["review-round"] = shown_round(history)
    st.selectbox(
        "Round",
        rounds[::-1],
        key="review-round",
        on_change=switch,
        format_func="Round {}".format,
        label_visibility="collapsed",
    )


def content(run: Run, faults: FaultList, view: str) -> list[Block]:
    if view == "prompts":
        return list(prompt_blocks(faults.cards.standings, st.query_params.get("agent")))
    if view == "doubts":
        return [remark(DOUBTS), *row_blocks(run, rows_in_doubt(run))]
    return list(faults.blocks()) or [remark(NO_FAULTS)]


def main_board(run: Run, faults: FaultList, graph: BlameGraph, working: bool, revision: int) -> None:
    standings, asked = faults.cards.standings, st.query_params.get("view")
    view = asked if asked in VIEWS else VIEWS[0]
    top = bar(
        standings,
        on_show=[card.id for card in faults.listed if card.id in standings.waiting and view == "faults"],
        working=working,
        last_act=in_words(standings.history, last) if (last := run.last_act) else "",
        notice=notice(run),
        view=view,
        doubts=len(run.doubts),
    )
    board(
        f"review-{run.id}",
        [top, *content(run, faults, view)],
        partial(take, run),
        revision=revision,
        height="calc(100vh - 150px)",
        view=f"{view}-{faults.round}-{st.query_params.get('agent')}",
        links=graph.links,
    )


def side(run: Run, history: History, graph: BlameGraph, revision: int) -> None:
    with st.container():
        if not finds_faults(history):
            round_picker(history)
        if not history.finished:
            review_mode(run)
    st.html(GRAPH_STYLE)
    with st.container(key="blame-graph", horizontal_alignment="center"):
        st.graphviz_chart(graph.dot)
        about = "Red marks where a fault starts. Click it for the rows." if graph.links else "Nothing is blamed."
        if len(history.pipeline.names) > MOST_DRAWN:
            about += f" Of {len(history.pipeline.names)} agents, {MOST_DRAWN} at most are drawn."
        st.caption(about, text_alignment="center")
    agents = [name for name in history.pipeline.order if name in run.task.mutable]
    if agents and not history.stopped:
        # A trial costs most on the first agent, since all that follow it run again.
        statements = {"fault": stated_fault(history, agents[0], ""), "rule": stated_rule(history, agents[0], "")}
        prices = {kind: run.price_of_trying(statement) for kind, statement in statements.items()}
        forms = statement_forms(history.pipeline, agents, prices)
        board(f"stating-{run.id}", [forms], partial(take, run), revision=revision)


def main() -> None:
    run = current_run("Review")
    leave_if_asked()
    working, revision, history, steering = run.working, run.revision, run.history, run.steering
    lines = blame_lines(history, steering, shown_round(history))
    graph = blame_graph(history.pipeline, lines)
    price = None if history.stopped else run.price_of_trying()
    cards = Cards(Standings(history, steering), price, run.undone_texts, workspace().knowledge.saved_from(run))
    faults = FaultList(cards, lines, shown_round(history), graph.shapes, unfolded(run))
    left, right = st.columns([3.1, 1], gap="medium")
    with left.container(gap="xxsmall"):
        if review_rows.is_open(run):
            st.container()  # The dialog shows a refusal itself.
        else:
            refusal(run.cause)
        main_board(run, faults, graph, working, revision)
    with right:
        side(run, history, graph, revision)
    if review_rows.is_open(run):
        review_rows.rows_dialog(run, lines)
    follow(run, working, len(history.rounds))


main()
