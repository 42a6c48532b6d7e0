"""A board of cards in one component: a round of 200 cards as Streamlit's own widgets would take seconds to draw."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import streamlit as st

from mapro_core.errors import MaproError
from mapro_core.figures.blocks import Block
from pages.widgets.text import show

_CSS, _JS = (Path(__file__).with_suffix(suffix).read_text(encoding="utf-8") for suffix in (".css", ".js"))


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
    component = st.components.v2.component("card_board", html='<div class="board"></div>', css=_CSS, js=_JS)
    component(key=key, data=data, on_acts_change=partial(_take_acts, key, on_act))


def attempt(action: Callable[..., object], *args: object, **options: object) -> None:
    """Do it in a callback. If it is refused, keep the message for `refusal`, so that the page is still drawn."""
    try:
        action(*args, **options)
    except MaproError as error:
        st.session_state["refusal"] = str(error)


def refusal(otherwise: str = "") -> None:
    """The container is there with no message too, so that what follows keeps its place and what is typed in it."""
    with st.container():
        if message := st.session_state.pop("refusal", otherwise):
            show(message, "error")


def _take_acts(key: str, on_act: Callable[[Act], None] | None) -> None:
    for sent in st.session_state[key].get("acts") or ():
        if on_act and sent["id"] > st.session_state.get(f"{key}-done", 0):
            attempt(on_act, Act(sent["name"], sent["about"], sent["text"], sent["seen"]))
            st.session_state[f"{key}-done"] = sent["id"]
