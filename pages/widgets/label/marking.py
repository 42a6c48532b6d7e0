"""The component in which outputs are marked from the keyboard."""

from bisect import bisect_left

import streamlit as st

from mapro_core.figures.label.cards import label_card
from mapro_core.figures.styles import style_sheets
from mapro_core.runs.labelling.sets import LabelSet, Tally
from pages.widgets.component import Component, Sent, sources

ROWS_BEHIND, ROWS_AHEAD = 4, 12  # sent with the row that is shown, so that the next is there before its key is pressed

_CSS = style_sheets("rollout.css", "blocks.css") + sources("label/marking.css")
_MARKING = Component("marking", sources("label/marking.html"), _CSS, sources("label/marking.js"))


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
    # A letter for each row: r for right, w for wrong, a dash for no mark, and a space for no output.
    marks = "".join((row.mark or "-")[0] if row.has_output else " " for row in tally.glances)

    def take(sent: Sent) -> None:
        """A mark that cannot be stored, as on a full disk, stays in the browser."""
        if sent["fields"]:
            labels.label(sent["place"], **sent["fields"])
        st.session_state[f"{key}-at"] = sent["to"]

    _MARKING.draw(key, {"name": key, "at": at, "marks": marks, "cards": cards}, take)
