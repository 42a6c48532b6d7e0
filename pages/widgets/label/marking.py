"""The component in which outputs are marked from the keyboard."""

from bisect import bisect_left
from functools import partial
from pathlib import Path

import streamlit as st

from mapro_core.figures import rollout
from mapro_core.figures.label_cards import label_card
from mapro_core.runs.labelling.sets import LabelSet, Tally
from pages.widgets.text import attempt

ROWS_BEHIND, ROWS_AHEAD = 4, 12  # sent with the row that is shown, so that the next is there before its key is pressed

_HTML, _JS, *_STYLES = (
    (Path(__file__).parent / name).read_text(encoding="utf-8")
    for name in ("marking.html", "marking.js", "../board.css", "marking.css")
)
_CSS = "".join((rollout.STYLE, *_STYLES))


def marking(labels: LabelSet, tally: Tally) -> None:
    """It opens on the first row with no mark. At least one row must have an output."""
    key, ready = f"marking-{labels.id}", tally.ready
    first_unmarked = next((place for place in ready if not tally.glances[place].mark), ready[0])
    at = st.session_state.get(f"{key}-at", first_unmarked)
    position = bisect_left(ready, at)
    places = ready[max(0, position - ROWS_BEHIND) : position + ROWS_AHEAD]
    rollouts = labels.rollouts(places)
    cards = {
        label.place: {
            "html": label_card(labels.pipeline, label, rollouts.get(label.place)),
            "output": label.output,
            "correction": label.correction,
            "comment": label.comment,
        }
        for label in labels.labels(places)
    }
    marks = "".join((row.mark or "-")[0] if row.has_output else " " for row in tally.glances)
    data = {"name": key, "at": at, "marks": marks, "cards": cards, "done": st.session_state.get(f"{key}-done", 0)}
    component = st.components.v2.component("marking", html=_HTML, css=_CSS, js=_JS)
    # In a list, since Streamlit looks through a dict for data frames, and takes most of a second to import pandas.
    component(key=key, data=[data], on_acts_change=partial(attempt, _take_acts, key, labels))


def _take_acts(key: str, labels: LabelSet) -> None:
    """An act that cannot be stored, as on a full disk, is not called done, so the browser keeps it."""
    for act in st.session_state[key].get("acts") or ():
        if act["id"] > st.session_state.get(f"{key}-done", 0):
            if act["fields"]:
                labels.label(act["place"], **act["fields"])
            st.session_state[f"{key}-done"], st.session_state[f"{key}-at"] = act["id"], act["to"]
