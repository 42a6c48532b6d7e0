"""The message-passing viewer, which the Messages and Learn pages share. Stepping happens in the browser."""

import streamlit as st

from mapro_core.figures.messages.steps import Walkthrough, viewer_source
from mapro_core.runs.values.networks import CLIQUE_LIMIT
from pages.widgets.component import Component, Sent, sources
from pages.widgets.text import show

_JS = viewer_source("js") + sources("viewer.js")
_VIEWER = Component("message_viewer", '<div class="viewer"></div>', viewer_source("css"), _JS)


def edits_of(network: str) -> dict[str, float]:
    """The rewards that the learner has typed over, for `Network.edited`."""
    edits: dict[str, float] = st.session_state.get("viewer-edits", {}).get(network, {})
    return edits


def show_viewer(
    walkthrough: Walkthrough | None, topic: str, network: str, *, teaching: bool = False, simulated: bool = False
) -> None:
    """The viewer keeps its step while `topic` stays the same, and `network` names the tables that it shows.

    With `teaching`, it takes edits and predictions.
    """
    if walkthrough is None:
        show(
            f"This graph is so densely connected that one clique's table would pass {CLIQUE_LIMIT:,} cells. Its best "
            "set is found by toulbar2, an exact search that passes no messages, so there is no trace to step through.",
            "info",
        )
        return
    data = {
        "walkthrough": walkthrough.to_json(),
        "topic": topic,
        "network": network,
        "teaching": teaching,
        "edits": edits_of(network),
        "caveat": "Simulated" if simulated else None,
    }
    _VIEWER.draw("viewer", data, _keep_edits)


def _keep_edits(sent: Sent) -> None:
    st.session_state.setdefault("viewer-edits", {})[sent["network"]] = sent["edits"]
