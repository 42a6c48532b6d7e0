"""Which refinements recur, what they are worth, and which of them new runs should get."""

from collections.abc import Callable, Sequence

import streamlit as st

from mapro_core.figures.knowledge import recurrence_chart
from mapro_core.runs.knowledge import Lesson, most_promising, ranked
from pages.widgets.knowledge import acts
from pages.widgets.knowledge.entry import show_entry
from pages.widgets.session import link, workspace
from pages.widgets.text import refusal, show, simulated_badge

MOST_LISTED = 500
FILTERS: dict[str, Callable[[Lesson], bool]] = {
    "Approved or recurring": lambda lesson: lesson.current,
    "Suggested": lambda lesson: lesson.current and lesson.entry.status == "suggested",
    "Approved": lambda lesson: lesson.entry.status == "approved",
    "To avoid": lambda lesson: lesson.current and lesson.entry.avoid,
    "Seen once": lambda lesson: not lesson.current and lesson.entry.status != "retired",
    "Retired": lambda lesson: lesson.entry.status == "retired",
    "New in the last import": lambda lesson: lesson.entry.id in st.session_state.get(acts.IMPORTED, ()),
    "Everything": lambda lesson: True,
}


def heading(lessons: Sequence[Lesson]) -> bool:
    """Draw the title and the acts on the whole base. Returns whether the evidence shown is simulated."""
    kinds = {seen.harvest.simulated for lesson in lessons for seen in lesson.seen}
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Knowledge", width="stretch")
        badge, simulated = st.container(width="content"), kinds == {True}
        if len(kinds) == 2:
            simulated = st.toggle("Practice runs", help="Show the simulated evidence. It never counts for real runs.")
        with badge:
            simulated_badge(simulated)
        acts.toolbar()
    return simulated


def narrowed(lessons: Sequence[Lesson]) -> list[Lesson]:
    with st.container(horizontal=True):
        query = st.text_input(
            "Search",
            placeholder="Search wordings, tags, roles, tasks and models",
            icon=":material/search:",
            label_visibility="collapsed",
            on_change=acts.open_entry,
        )
        name = st.selectbox("Show", FILTERS, label_visibility="collapsed", width=220, on_change=acts.open_entry)
    return [lesson for lesson in lessons if FILTERS[name](lesson) and lesson.matches(query)]


def chart(listed: Sequence[Lesson], simulated: bool, chosen: Lesson | None) -> bool:
    if not (figure := recurrence_chart(listed, simulated, chosen)):
        show("None of these has a measured effect yet. A run measures the mutations that it tries.", "muted")
        return False

    def clicked() -> None:
        for point in st.session_state["knowledge-chart"].selection.points[:1]:
            acts.open_entry(point["customdata"][0])

    config = {"displayModeBar": False}
    st.plotly_chart(figure, key="knowledge-chart", on_select=clicked, selection_mode="points", config=config)
    return True


def table(listed: Sequence[Lesson], simulated: bool, chosen: Lesson | None, rows_high: int) -> None:
    shown = listed[:MOST_LISTED]
    key = f"knowledge-table-{hash(tuple(lesson.entry.id for lesson in shown))}"

    def clicked() -> None:
        for row, _ in st.session_state[key].selection.cells:
            acts.open_entry(shown[row].entry.id)

    rows = [
        {
            "Refinement": ("▶ " if lesson is chosen else "") + lesson.entry.headline,
            "Status": lesson.entry.status,
            "Seen": evidence.recurrence,
            "Fixed": evidence.fixed,
            "Broke": evidence.broke,
            "Effect": evidence.effect and 100 * evidence.effect.mean,
        }
        for lesson in shown
        for evidence in [lesson.evidence(simulated)]
    ]
    columns = {
        "Refinement": st.column_config.TextColumn(width=290),
        "Fixed": st.column_config.NumberColumn(help="Failing rows that it fixed."),
        "Broke": st.column_config.NumberColumn(help="Passing rows that it broke."),
        "Effect": st.column_config.NumberColumn(width=95, format="%+.1f", help="In points of the score."),
    }
    st.dataframe(
        rows,
        height=35 * (min(rows_high, len(rows)) + 1) + 3,
        column_config=columns,
        placeholder="unmeasured",
        key=key,
        on_select=clicked,
        selection_mode="single-cell",
    )
    if len(listed) > len(shown):
        st.caption(f"The {len(shown)} most promising of {len(listed):,}. Search to find the others.")


def main() -> None:
    lessons = workspace().knowledge.lessons()
    everything = ranked(lessons.values())
    simulated = heading(everything)
    asked = st.query_params.get("entry")
    chosen = workspace().knowledge.find(asked) if asked else None
    if asked and not chosen:
        acts.open_entry()
    refusal(
        f"There is no entry “{asked}”. It may have been withdrawn. Choose one below." if asked and not chosen else ""
    )
    acts.notices()
    if not lessons:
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
            charted = chart(listed, simulated, chosen)
            table(listed, simulated, chosen, rows_high=7 if charted else 13)
        else:
            show(f"Nothing here. Choose “Everything” and clear the search to see all {len(lessons):,}.", "info")
    if chosen:
        with right, st.container(border=True):
            show_entry(chosen, simulated)


main()
