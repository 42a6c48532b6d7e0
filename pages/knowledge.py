"""Which refinements recur, what they are worth, and which of them new runs should get."""

from collections.abc import Callable, Sequence

import streamlit as st

from mapro_core.figures.knowledge.recurrence import recurrence_chart
from mapro_core.figures.knowledge.tables import entry_list, sorted_by
from mapro_core.runs.knowledge import Refinement, most_promising, ranked
from pages.widgets.board import Act, board
from pages.widgets.charts import show_charts
from pages.widgets.knowledge import acts
from pages.widgets.knowledge.entry import show_entry
from pages.widgets.session import link, workspace
from pages.widgets.text import refusal, show, simulated_badge

MOST_LISTED = 200
FILTERS: dict[str, Callable[[Refinement], bool]] = {
    "Approved or recurring": lambda refinement: refinement.current,
    "Suggested": lambda refinement: refinement.current and refinement.entry.status == "suggested",
    "Approved": lambda refinement: refinement.entry.status == "approved",
    "To avoid": lambda refinement: refinement.current and refinement.entry.avoid,
    "Seen once": lambda refinement: not refinement.current and refinement.entry.status != "retired",
    "Retired": lambda refinement: refinement.entry.status == "retired",
    "New in the last import": lambda refinement: refinement.entry.id in st.session_state.get(acts.IMPORTED, ()),
    "Everything": lambda refinement: True,
}


def heading(refinements: Sequence[Refinement]) -> bool:
    """Draw the title and the acts on the whole base. Returns whether the evidence shown is simulated."""
    kinds = {seen.harvest.simulated for refinement in refinements for seen in refinement.seen}
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Knowledge", width="stretch")
        badge, simulated = st.container(width="content"), kinds == {True}
        if len(kinds) == 2:
            simulated = st.toggle("Practice runs", help="Show the simulated evidence. It never counts for real runs.")
        with badge:
            simulated_badge(simulated)
        acts.toolbar()
    return simulated


def narrowed(refinements: Sequence[Refinement]) -> list[Refinement]:
    with st.container(horizontal=True):
        query = st.text_input(
            "Search",
            placeholder="Search wordings, tags, roles, tasks and models",
            icon=":material/search:",
            label_visibility="collapsed",
            on_change=acts.open_entry,
        )
        name = st.selectbox("Show", FILTERS, label_visibility="collapsed", width=220, on_change=acts.open_entry)
    return [refinement for refinement in refinements if FILTERS[name](refinement) and refinement.matches(query)]


def chart_and_list(listed: Sequence[Refinement], simulated: bool, chosen: Refinement | None) -> None:
    def take(act: Act) -> None:
        if act.name == "sort":
            st.session_state["knowledge-sort"] = act.text
        else:
            acts.open_entry(act.text)

    if chart := recurrence_chart(listed, simulated, chosen):
        show_charts("knowledge-chart", [chart], acts.open_entry)
    else:
        show("None of these has a measured effect yet. A run measures the mutations that it tries.", "muted")
    column = st.session_state.get("knowledge-sort", "Entry")
    shown = sorted_by(column, listed, simulated)[:MOST_LISTED]
    blocks = [("entries", entry_list(shown, simulated, chosen, column))]
    height = "max(14rem, 100vh - 465px)" if chart else "max(14rem, 100vh - 280px)"
    board("knowledge-list", blocks, take, height=height, view=f"{column}-{len(listed)}")
    if len(listed) > len(shown):
        st.caption(f"The first {len(shown)} of {len(listed):,}. Search or sort to find the others.")


def main() -> None:
    refinements = workspace().knowledge.refinements()
    everything = ranked(refinements.values())
    simulated = heading(everything)
    asked = st.query_params.get("entry")
    chosen = workspace().knowledge.find(asked) if asked else None
    if asked and not chosen:
        acts.open_entry()
        refusal(f"There is no entry “{asked}”. It may have been withdrawn. Choose one below.")
    else:
        refusal()
    acts.notices()
    if not refinements:
        show(
            "Mutations that recur in your runs will be suggested here. Approve one, and new runs try it first.", "info"
        )
        link("new_run", "Start a run")
        return
    left, right = st.columns([11, 9], gap="medium")
    with left:
        listed = most_promising(narrowed(everything), simulated)
        if not asked:
            chosen = next(iter(listed), None)
        if listed:
            chart_and_list(listed, simulated, chosen)
        else:
            show(f"Nothing here. Choose “Everything” and clear the search to see all {len(refinements):,}.", "info")
    if chosen:
        with right, st.container(border=True):
            show_entry(chosen, simulated)


main()
