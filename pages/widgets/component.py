"""Our own browser components: drawing one, and taking what a person does in it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from mapro_core.errors import MaproError
from pages.widgets.text import attempt

Sent = dict[str, Any]
"""One act as the browser sent it, with an `id` that counts up."""


@dataclass(frozen=True)
class Component:
    name: str
    html: str
    css: str
    js: str

    def draw(self, key: str, data: Mapping[str, object], take: Callable[[Sent], None]) -> None:
        """The script is given `data`, and as `done` the id of the last act that was taken. See outbox.js.

        If `take` raises a MaproError, that act and those after it stay in the browser, which sends them again.
        """
        done_key = f"{key}-done"

        def take_new_acts() -> None:
            for sent in st.session_state[key].get("acts") or ():
                done_before = st.session_state.get(done_key, 0)
                if sent["id"] <= done_before:
                    continue
                st.session_state[done_key] = sent["id"]
                try:
                    take(sent)
                except MaproError:
                    st.session_state[done_key] = done_before
                    raise

        mount = st.components.v2.component(self.name, html=self.html, css=self.css, js=_OUTBOX + self.js)
        # In a list, since Streamlit looks through a dict for data frames, and takes most of a second to import pandas.
        listed = [{**data, "done": st.session_state.get(done_key, 0)}]
        mount(key=key, data=listed, on_acts_change=partial(attempt, take_new_acts))


def sources(*paths: str) -> str:
    """The files at these paths under widgets/, joined."""
    return "\n".join((Path(__file__).parent / path).read_text(encoding="utf-8") for path in paths)


_OUTBOX = sources("outbox.js")
