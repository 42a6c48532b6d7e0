"""Cards, charts and tables in one component: 200 cards as Streamlit's own widgets would take seconds to draw."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import streamlit as st

from mapro_core.errors import MaproError
from mapro_core.figures.blocks import Block
from mapro_core.figures.styles import style_sheets
from pages.widgets.component import Component, Sent, sources
from pages.widgets.text import keep_refusal

_CSS = style_sheets("blocks.css", "rewards/heatmaps.css", "review/review.css", "rollout.css", "chart.css", "table.css")
_BOARD = Component("card_board", '<div class="board"></div>', _CSS, sources("board.js"))


@dataclass(frozen=True)
class Act:
    """A press of a button. `text` is its form's field or its own `data-text`, and `seen` the revision that was on show.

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
    refused: list[int] = st.session_state.setdefault(f"{key}-refused", [])

    def take(sent: Sent) -> None:
        try:
            if on_act:
                on_act(Act(sent["name"], sent["about"], sent["text"], sent["seen"], sent["row"], sent["typing"]))
        except MaproError as error:
            refused.append(sent["id"])  # The browser then keeps what was typed.
            keep_refusal(error)

    data = {
        "name": key,
        "blocks": list(blocks),
        "revision": revision,
        "refused": refused,
        "height": height,
        "view": view,
        "links": links or {},
    }
    _BOARD.draw(key, data, take)
