"""Messages: how did max-product get from this round's rewards to its prompt set?"""

import streamlit as st

from mapro_core.figures.messages import story
from mapro_core.figures.messages_round import bundles_note, round_board
from mapro_core.inference.solve import solve
from pages.widgets.session import current_round, current_run, link
from pages.widgets.text import show
from pages.widgets.viewer import show_viewer

run = current_run("Messages")
bar = st.container(horizontal=True, vertical_alignment="center", gap="medium")
with bar.container(width=360):
    turn = current_round(run)
assert turn.selection is not None  # The slider offers only rounds that have one.

board = round_board(run.history, turn.selection)
steered = round_board(run.history, turn.selection, run.steering)
with bar:
    if not steered.same_rewards(board):
        # Decisions carry no round, so start from the tables that give what this round chose.
        fits = solve(steered.nodes, steered.edges, prefer=steered.prefer).assignment == steered.prefer
        explained = "Pins, bans and vetoes put zeros in the tables, and an override replaces a reward."
        if st.toggle("With your decisions", fits, key=f"steered-{run.id}-{turn.number}", help=explained):
            board = steered
    link("rewards", "These rewards", run, round=turn.number)
    link("learn", "Learn the method")

about = (
    "These are the round's combined rewards; an unscored cell takes its table's mean. "
    f"Hover over a candidate's number to see how it differs. {bundles_note(run.history, turn.selection)}"
).strip()
told = story(board, {"start": about})
if told is None or {agent.name: agent.chosen for agent in told.agents} != board.prefer:
    recorded = ", ".join(f"#{i}" for i in turn.selection.chosen)
    show(f"Under the decisions that stood then, this round chose {recorded}.", "muted")
show_viewer(told, run.id, f"{run.id} {turn.number}", simulated=run.simulated)
