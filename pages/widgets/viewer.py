"""The message-passing viewer, which the Messages and Learn pages share. Stepping happens in the browser."""

import streamlit as st

from mapro_core.figures.messages.steps import Story, viewer_source
from mapro_core.runs.values.networks import CLIQUE_LIMIT
from pages.widgets.text import show

_MOUNT = """
export default function ({ parentElement, data: [data], setTriggerValue }) {
  const { story, ...options } = data;
  const onEdit = data.teaching ? (edits) => setTriggerValue("edit", { board: data.board, edits }) : null;
  const root = parentElement.querySelector(".viewer");
  showStory(root, JSON.parse(story), { ...options, onEdit });
  return () => root.stop?.();
}
"""
_JS, _CSS = viewer_source("js") + _MOUNT, viewer_source("css")


def edits_of(board: str) -> dict[str, float]:
    """The rewards that the learner has typed over, for `Board.edited`."""
    edits: dict[str, float] = st.session_state.get("viewer-edits", {}).get(board, {})
    return edits


def show_viewer(told: Story | None, topic: str, board: str, *, teaching: bool = False, simulated: bool = False) -> None:
    """The viewer keeps its step while `topic` stays the same, and `board` names the tables that it shows.

    With `teaching`, it takes edits and predictions.
    """
    if told is None:
        show(
            f"This graph is so densely connected that one clique's table would pass {CLIQUE_LIMIT:,} cells. Its best "
            "set is found by toulbar2, an exact search that passes no messages, so there is no trace to step through.",
            "info",
        )
        return
    viewer = st.components.v2.component("message_viewer", html='<div class="viewer"></div>', css=_CSS, js=_JS)
    data = {"story": told.to_json(), "topic": topic, "board": board, "teaching": teaching, "edits": edits_of(board)}
    data["caveat"] = "Simulated" if simulated else None
    # In a list, since Streamlit imports pandas to look through a dict.
    viewer(key="viewer", data=[data], on_edit_change=_keep_edits)


def _keep_edits() -> None:
    if edit := st.session_state["viewer"].get("edit"):
        st.session_state.setdefault("viewer-edits", {})[edit["board"]] = edit["edits"]
