"""One entry of the knowledge base: what to do with it, its evidence, and the mutations behind it."""

import difflib
import time
from collections.abc import Sequence

import streamlit as st

from mapro_core.figures.diff import word_diff
from mapro_core.figures.knowledge.tables import where_table, wordings_table
from mapro_core.runs.knowledge import Entry, Evidence, Refinement, Seen, Status, use_of
from pages.widgets.board import board
from pages.widgets.knowledge import acts
from pages.widgets.session import link, workspace
from pages.widgets.text import Tone, attempt, show

MOST_MUTATIONS = 200
MOST_BOLD_CHARACTERS = 300
SECTION_HEIGHT = 200  # pixels, so that the buttons under a longer text stay on the first screen
VERDICTS = {"helped": "It helped", "hurt": "It hurt", "unclear": "No reliable effect"}


def show_entry(refinement: Refinement, simulated: bool) -> None:
    entry, seen = refinement.entry, refinement.seen_in(simulated)
    if len(entry.text) > MOST_BOLD_CHARACTERS or "\n" in entry.text:
        with st.container(height=SECTION_HEIGHT):
            show(entry.headline)
    else:
        show(entry.headline, "strong")
    if entry.when:
        show(f"For the fault: {entry.when}")
    kind = "a rule of its pipelines" if entry.pipelines else "a general habit"
    facts = " · ".join([entry.status.capitalize(), kind, *(f"#{tag}" for tag in entry.tags)])
    show(f"{facts}\n{_use(refinement)}", "muted")
    _unknown_roles(entry)
    _buttons(refinement)
    if seen:
        _summary(refinement.evidence(simulated), simulated)
    else:
        show(f"No evidence from {'practice' if simulated else 'real'} runs yet.", "info")
    views = ("Where", "Wordings", "Mutations")
    view = st.segmented_control("Evidence", views, default=views[0], required=True, label_visibility="collapsed")
    if view == "Wordings":
        _show_table("wordings", refinement, wordings_table(refinement))
    elif seen and view == "Where":
        _show_table("where", refinement, where_table(seen))
    elif seen:
        _mutations(seen)


def _show_table(name: str, refinement: Refinement, html: str) -> None:
    board("entry-evidence", [(name, html)], height="248px", view=f"{name}-{refinement.entry.id}")


def _use(refinement: Refinement) -> str:
    if refinement.entry.status == "retired":
        return "No new run adds this text, whoever writes it. Unlike a text to avoid, the mutator is not told of it."
    return f"{'It is' if refinement.entry.status == 'approved' else 'Once approved, it is'} {use_of(refinement)}."


def _unknown_roles(entry: Entry) -> None:
    known = workspace().knowledge.known_roles() if entry.roles else set()
    for role in (role for role in entry.roles if role not in known):
        near = "".join(f" Did you mean “{name}”?" for name in difflib.get_close_matches(role, known, 1))
        show(
            f"No agent of a run so far is called “{role}”.{near} Edit the entry if that is a typing mistake.", "warning"
        )


def _buttons(refinement: Refinement) -> None:
    def decide(entry: Entry, status: Status) -> None:
        acts.open_entry(entry.id)
        workspace().knowledge.amend([entry], status=status)

    entry = refinement.entry
    key = f"{entry.id}-{entry.revisions[-1:]}"
    with st.container(horizontal=True):
        if entry.status != "approved":
            st.button(
                "Approve", key=f"approve-{key}", type="primary", on_click=attempt, args=(decide, entry, "approved")
            )
        if st.button("Edit", key=f"edit-{key}"):
            acts.edit(entry, time.monotonic_ns())
        if st.button("Merge", key=f"merge-{key}"):
            acts.merge(refinement, time.monotonic_ns())
        if st.button("Split", key=f"split-{key}", disabled=len(refinement.wordings) < 2):
            acts.split(refinement, time.monotonic_ns())
        if entry.status != "retired":
            st.button("Retire", key=f"retire-{key}", on_click=attempt, args=(decide, entry, "retired"))


def _summary(evidence: Evidence, simulated: bool) -> None:
    effect = evidence.effect
    said = f"{VERDICTS[effect.verdict]}: {effect}." if effect else "Its effect has not been measured."
    tone: Tone = "success" if effect and effect.verdict == "helped" else "quote"
    lines = (f"{'Simulated. ' if simulated else ''}{said}", evidence.rows, evidence.counts)
    show("\n".join(filter(None, lines)), tone)


def _mutations(seen: Sequence[Seen]) -> None:
    here = {record.id for record in workspace().store.records()}
    ordered = sorted(seen, key=lambda each: (each.run not in here, each.sighting.outcome != "adopted"))[:MOST_MUTATIONS]
    choices = {f"{each.run}/{each.sighting.candidate}": each for each in ordered}

    def name(key: str) -> str:
        _, harvest, sighting = choices[key]
        seeded = " · from this entry" if sighting.seeded_by else ""
        return f"{harvest.task} · {sighting.agent} · {sighting.outcome}{seeded} · {key}"

    chosen = choices[st.selectbox("Mutation", choices, format_func=name, label_visibility="collapsed")]
    if chosen.run not in here:
        show(chosen.sighting.text, "quote")
        show("It was imported, so its diff and blame are in another workspace.", "muted")
        return
    run = workspace().open(chosen.run)
    history = run.history
    candidate = history.candidates[chosen.sighting.candidate]
    diff = word_diff(history.candidates[candidate.parent or 0].text, candidate.text)
    st.html(f'<div class="mapro-text mapro-quote">{diff}</div>')
    if candidate.blame is not None:
        show(f"It answers the blame: {history.blames[candidate.blame].text}", "muted")
    link("review", f"Review of round {candidate.round}", run, round=candidate.round)
