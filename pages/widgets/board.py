"""A board of cards in one component: a round of 200 cards as Streamlit's own widgets would take seconds to draw."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import streamlit as st

from mapro_core.figures.blocks import Block
from pages.widgets.text import attempt

_JS, _CARDS, _HEATMAPS = (
    Path(__file__).with_name(name).read_text(encoding="utf-8") for name in ("board.js", "board.css", "heatmaps.css")
)


@dataclass(frozen=True)
class Act:
    """A press of a card's button. `seen` is the run's revision that the browser was showing."""

    name: str
    about: list[int]
    text: str
    seen: int


def board(
    key: str,
    blocks: Iterable[Block],
    on_act: Callable[[Act], None] | None = None,
    *,
    revision: int = 0,
    height: str = "none",
    links: Mapping[str, int] | None = None,
) -> None:
    """`links` makes the shapes of the page's graph, by their titles, send the act "open"."""
    done = st.session_state.get(f"{key}-done", 0)
    data = {"blocks": list(blocks), "revision": revision, "done": done, "height": height, "links": links or {}}
    component = st.components.v2.component(
        "card_board", html='<div class="board"></div>', css=_CARDS + _HEATMAPS, js=_JS
    )
    component(key=key, data=data, on_acts_change=partial(_take_acts, key, on_act))


def _take_acts(key: str, on_act: Callable[[Act], None] | None) -> None:
    for sent in st.session_state[key].get("acts") or ():
        if on_act and sent["id"] > st.session_state.get(f"{key}-done", 0):
            attempt(on_act, Act(sent["name"], sent["about"], sent["text"], sent["seen"]))
            st.session_state[f"{key}-done"] = sent["id"]
