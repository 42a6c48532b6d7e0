"""A label set's rubric: its criteria, and how far its grader agrees with the marks."""

import streamlit as st

from mapro_core.figures.label.cards import disagreement_card
from mapro_core.runs.labelling.rubric import RubricWork, latest_agreement
from mapro_core.runs.labelling.sets import LabelSet, Tally
from mapro_core.wording import counted
from pages.widgets.board import board
from pages.widgets.label.setup import choose_setup
from pages.widgets.pipeline.draft_fields import synced
from pages.widgets.text import attempt, errors_shown, show, simulated_badge, waiting

HINT = "What a good output does, one criterion on each line. An output passes if it meets them all."


def rubric_panel(labels: LabelSet, tally: Tally) -> None:
    left, right = st.columns([2.2, 1], border=True)
    work = None
    with right, errors_shown():
        if setup := choose_setup(labels.subject, labels.labels([0]), with_tools=False):
            work = RubricWork(labels, setup)
            simulated_badge(setup.simulated)
    with left:
        field = synced(f"criteria-{labels.id}", labels.criteria, lambda text: attempt(labels.set_criteria, text))
        st.text_area("Criteria", **field, placeholder=HINT, height=130)
        if work:
            with errors_shown():
                _buttons(work)
        else:
            show("Still needed: a model to grade with.", "info")
    with errors_shown():
        _agreement(labels, work)


def _buttons(work: RubricWork) -> None:
    comments = sum(bool(label.comment) for label in work.for_draft)
    drafting, measuring = st.columns(2)
    with drafting, errors_shown():
        _draft(work, comments)
    with measuring, errors_shown():
        _measure(work)


def _draft(work: RubricWork, comments: int) -> None:
    cost = work.draft_cost()
    pressed = st.button("Draft more criteria" if work.labels.criteria.strip() else "Draft criteria", key="draft-rubric")
    show(f"From the goal and the training rows, which have {counted(comments, 'comment')}. {cost}", "muted")
    if pressed:
        with waiting("Drafting") as watch:
            added = work.draft(watch)
        if added:
            st.rerun()
        show("The draft had nothing to add.", "info")


def _measure(work: RubricWork) -> None:
    has_criteria = bool(work.labels.criteria.strip())
    pressed = st.button("Measure the grader", type="primary", disabled=not has_criteria)
    cost = work.measure_cost() if has_criteria and work.held_out else ""
    show(f"On {counted(len(work.held_out), 'marked row')} that the draft does not read. {cost}", "muted")
    if pressed:
        with waiting("Grading") as watch:
            work.measure(watch)


def _agreement(labels: LabelSet, work: RubricWork | None) -> None:
    if not (found := latest_agreement(labels)):
        return
    agreement, disagreements = found
    if outdated := work and work.outdated(agreement):
        show(f"{outdated} Measure it again. Before that: {agreement.text}", "warning")
    else:
        show(agreement.text, "success" if agreement.beats_guessing else "warning")
    cards = [(f"row-{each.label.place}", disagreement_card(labels.pipeline, each)) for each in disagreements]
    board(f"disagreements-{labels.id}", cards)
