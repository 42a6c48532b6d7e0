"""Messages: how did max-product get from this round's rewards to its prompt set?"""

import streamlit as st

from mapro_core.figures.messages.round import bundles_note, round_board
from mapro_core.figures.messages.steps import story
from pages.widgets.session import current_round, current_run, link
from pages.widgets.text import show
from pages.widgets.viewer import show_viewer

run = current_run("Messages")
bar = st.container(horizontal=True, vertical_alignment="center", gap="medium")
with bar.container(width=360):
    turn = current_round(run)
choice = run.choice(turn.number)
assert choice is not None  # The slider offers only rounds that have one.

board = round_board(run.history, choice)
unsteered = round_board(run.history, choice, steered=False)
with bar:
    explained = "Pins, bans and vetoes put zeros in the tables, and an override replaces a reward."
    key = f"steered-{run.id}-{turn.number}"
    if not board.same_rewards(unsteered) and not st.toggle("With your decisions", True, key=key, help=explained):
        board = unsteered
    link("rewards", "These rewards", run, round=turn.number)
    link("learn", "Learn the method")

about = (
    "These are the round's combined rewards; an unscored cell takes its table's mean. "
    f"Hover over a candidate's number to see how it differs. {bundles_note(run.history, choice.selection)}"
).strip()
told = story(board, {"start": about})
if told is None or {agent.name: agent.chosen for agent in told.agents} != board.prefer:
    chosen = ", ".join(f"#{i}" for i in choice.chosen)
    why = "Your decisions are left out here. With them, the" if board is unsteered else "The"
    show(f"{why} chosen set is {chosen}.", "muted")
show_viewer(told, run.id, f"{run.id} {turn.number}", simulated=run.simulated)
