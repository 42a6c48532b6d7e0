"""Rewards: why was this prompt set chosen, and what would change the choice?"""

import re
from functools import partial

import streamlit as st

from mapro_core.figures.rewards.heatmaps import Heatmaps
from mapro_core.figures.rewards.pool import pool_blocks, steering_blocks
from mapro_core.figures.rewards.round import Cell, RoundRewards
from mapro_core.runs.run import Run
from pages.widgets.board import Act, board
from pages.widgets.following import follow
from pages.widgets.review.acts import undo
from pages.widgets.rewards import what_if
from pages.widgets.session import current_round, current_run
from pages.widgets.text import refusal, show

RELATIVE = " Each table's best is 1; ± is the effect's standard deviation in points of score."
ABOUT = {
    "Judged": "The judge's scores, from one probe row.",
    "Measured": "What rollouts show alone.",
    "Combined": "What the choice is made from.",
}


def caption(rewards: RoundRewards, view: str) -> str:
    words = ABOUT[view] + (RELATIVE if rewards.has_spread(view) else "")
    if not rewards.choice.is_live and not rewards.drafts:
        words += " It is shown as it was decided."
    if rewards.round.judgements:
        return words
    if "Judged" in rewards.views:
        return f"{words} The judge was not asked in this round, so its scores are from an earlier one."
    why = ": it is asked only where that is cheaper than rollouts" if rewards.selection.measured else ""
    return f"{words} The judge was not asked in this round{why}."


def inspected(rewards: RoundRewards) -> Cell:
    """The cell in the address, or else the chosen candidate of the agent last inspected, or of the largest pool."""
    cell = tuple(map(int, re.findall(r"[0-9]{1,9}", st.query_params.get("cell", ""))))
    if cell and rewards.holds(cell):
        return cell
    history = rewards.history
    largest_pool = max(history.pipeline.order, key=lambda name: len(rewards.selection.pools[name]))
    known = cell and cell[0] < len(history.candidates)
    agent = history.candidates[cell[0]].agent if known else largest_pool
    return (rewards.selection.chosen[history.pipeline.names.index(agent)],)


def inspect(*cell: int) -> None:
    st.query_params["cell"] = "-".join(map(str, cell))


def on_card(run: Run, rewards: RoundRewards, act: Act) -> None:
    if act.name == "inspect":
        inspect(*act.about)
    elif act.name == "undo":
        st.session_state["undone"] = undo(run, *act.about)
    else:
        what_if.try_out(run, rewards, act)


def pool(run: Run, rewards: RoundRewards, cell: Cell) -> None:
    names = rewards.history.pipeline.names
    st.session_state["pool-agent"] = rewards.agents(cell)[0]
    st.selectbox(
        "Pool",
        rewards.history.pipeline.order,
        format_func="The pool of {}".format,
        key="pool-agent",
        on_change=lambda: inspect(rewards.choice.chosen[names.index(st.session_state["pool-agent"])]),
        label_visibility="collapsed",
    )
    blocks = (*pool_blocks(rewards, cell), *steering_blocks(rewards))
    board(f"pool-{run.id}", blocks, partial(on_card, run, rewards), height="calc(100vh - 200px)", view=str(cell))


def main() -> None:
    run = current_run("Rewards")
    working, revision = run.working, run.revision
    follow(run, working, len(run.history.rounds))
    left, right = st.columns([1.55, 1], gap="medium")
    left = left.container(gap="xxsmall")
    with left.container(horizontal=True, vertical_alignment="center", gap="medium"):
        number = current_round(run).number
        rewards = what_if.rewards_of(run, number)
        kind = st.segmented_control(
            "Rewards", rewards.views, default="Combined", required=True, key="reward-view", label_visibility="collapsed"
        )
    cell = inspected(rewards)
    with left.container(gap="xxsmall"):
        refusal()
        with st.container():
            if undone := st.session_state.pop("undone", None):
                show(undone, "info")
        what_if.preview(run, rewards, revision)
    with right:
        pool(run, rewards, cell)
    with left:
        view = kind if kind in rewards.views else "Combined"
        st.caption(caption(rewards, view))
        cells = Heatmaps(rewards, view, cell).blocks()
        board(f"heatmaps-{run.id}", cells, partial(on_card, run, rewards), height="calc(100vh - 245px)")


main()
