"""Messages: how did max-product get from this round's rewards to its prompt set?"""

import streamlit as st

from mapro_core.figures.messages.round import bundles_note, round_network
from mapro_core.figures.messages.steps import walk_through
from pages.widgets.session import current_round, current_run, link
from pages.widgets.text import show
from pages.widgets.viewer import show_viewer

run = current_run("Messages")
bar = st.container(horizontal=True, vertical_alignment="center", gap="medium")
with bar.container(width=360):
    number = current_round(run).number
choice = run.choice(number)
assert choice is not None  # The slider offers only rounds that have one.

network = round_network(choice)
unsteered = round_network(choice, steered=False)
with bar:
    explained = "Pins, bans and vetoes put zeros in the tables, and an override replaces a reward."
    key = f"steered-{run.id}-{number}"
    has_decisions = not network.same_rewards(unsteered)
    if has_decisions and not st.toggle("With your decisions", value=True, key=key, help=explained):
        network = unsteered
    link("rewards", "These rewards", run, round=number)
    link("learn", "Learn the method")

about = (
    "These are the round's combined rewards; an unscored cell takes its table's mean. "
    f"Hover over a candidate's number to see how it differs. {bundles_note(choice.history, choice.selection)}"
).strip()
walkthrough = walk_through(network, {"start": about})
chosen = [f"#{i}" for i in choice.chosen]
if walkthrough is None or [agent.labels[agent.chosen] for agent in walkthrough.agents] != chosen:
    why = "Your decisions are left out here. With them, the" if network is unsteered else "The"
    show(f"{why} chosen set is {', '.join(chosen)}.", "muted")
show_viewer(walkthrough, run.id, f"{run.id} {number}", simulated=run.simulated)
