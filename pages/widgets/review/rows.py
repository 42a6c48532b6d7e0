"""The dialog with the rows of a fault, or with those on which a mutation was tried."""

from collections.abc import Mapping, Sequence
from functools import partial

import streamlit as st

from mapro_core.figures.review.blames import BlameLine
from mapro_core.figures.review.row_cards import RowCard, row_blocks, rows_of_fault, rows_of_mutation
from mapro_core.runs.run import Run
from pages.widgets.board import board
from pages.widgets.review.acts import notice, take
from pages.widgets.text import refusal, show

ROWS_A_PAGE = 12


def is_open(run: Run) -> bool:
    return f"opened-rows-{run.id}" in st.session_state


def rows_dialog(run: Run, lines: Sequence[BlameLine]) -> None:
    history = run.history
    kind, number = st.session_state[f"opened-rows-{run.id}"]
    line = next((line for line in lines if line.number == number), None)
    marks = {}
    if kind == "evidence" and number in history.evidence:
        title, cards = f"Mutation {number}, before and after", rows_of_mutation(history, number)
        about = f"It {history.evidence[number]}. Mutations for other faults may have been in place too."
        marks[history.candidates[number].agent] = "changed"
    elif kind == "fault" and line:
        title, cards = f"{'Fault' if line.status else 'Blame'} {number}", rows_of_fault(history, line)
        about = line.text
        marks = {line.accuser or "": "misled", line.agent: "blamed"}
    else:
        _close(run)
        return
    title += " (simulated)" if run.simulated else ""
    st.dialog(title, width="large", on_dismiss=partial(_close, run))(_rows)(run, about, cards, marks)


def _rows(run: Run, about: str, cards: Sequence[RowCard], marks: Mapping[str, str]) -> None:
    revision = run.revision
    show(about, "strong")
    refusal()
    with st.container():
        if notice(run):
            show(notice(run), "info")
    pages = [cards[first : first + ROWS_A_PAGE] for first in range(0, len(cards), ROWS_A_PAGE)]
    page = st.pagination(len(pages)) if len(pages) > 1 else 1
    blocks = row_blocks(run, pages[page - 1], marks) if pages else ()
    board(f"rows-{run.id}", blocks, partial(take, run), revision=revision, height="68vh", view=str(page))


def _close(run: Run) -> None:
    st.session_state.pop(f"opened-rows-{run.id}", None)
