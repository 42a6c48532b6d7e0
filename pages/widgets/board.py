"""A board of cards in one component: a round of 200 cards as Streamlit's own widgets would take seconds to draw."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import streamlit as st

from mapro_core.errors import MaproError
from mapro_core.figures import rollout
from mapro_core.figures.blocks import Block
from pages.widgets.text import attempt

_JS, *_STYLES = (
    Path(__file__).with_name(name).read_text(encoding="utf-8")
    for name in ("board.js", "board.css", "heatmaps.css", "review.css")
)


@dataclass(frozen=True)
class Act:
    """A press of a card's button. `seen` is the run's revision that the browser was showing.

    `row` is the row that the card shows, if any, and `typing` the other cards that hold text which is not yet sent.
    """

    name: str
    about: list[int]
    text: str
    seen: int
    row: str
    typing: list[int]


def board(
    key: str,
    blocks: Iterable[Block],
    on_act: Callable[[Act], None] | None = None,
    *,
    revision: int = 0,
    height: str = "none",
    view: str = "",
    links: Mapping[str, int] | None = None,
) -> None:
    """A new `view` scrolls to the top. `links` makes shapes of the page's graph, by title, send the act "fault"."""
    data = {
        "name": key,
        "blocks": list(blocks),
        "revision": revision,
        "done": st.session_state.get(f"{key}-done", 0),
        "refused": st.session_state.get(f"{key}-refused", []),
        "height": height,
        "view": view,
        "links": links or {},
    }
    component = st.components.v2.component(
        "card_board", html='<div class="board"></div>', css="".join((*_STYLES, rollout.STYLE)), js=_JS
    )
    # In a list, since Streamlit looks through a dict for data frames, and takes most of a second to import pandas.
    component(key=key, data=[data], on_acts_change=partial(_take_acts, key, on_act))


def _take_acts(key: str, on_act: Callable[[Act], None] | None) -> None:
    for sent in st.session_state[key].get("acts") or ():
        if on_act and sent["id"] > st.session_state.get(f"{key}-done", 0):
            st.session_state[f"{key}-done"] = sent["id"]
            act = Act(sent["name"], sent["about"], sent["text"], sent["seen"], sent["row"], sent["typing"])
            attempt(_take, key, sent["id"], partial(on_act, act))


def _take(key: str, number: int, action: Callable[[], None]) -> None:
    """The browser is told of a refusal, so that it keeps what was typed."""
    try:
        action()
    except MaproError:
        st.session_state.setdefault(f"{key}-refused", []).append(number)
        raise
