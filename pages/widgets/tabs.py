"""Tabs of which only the open one is drawn."""

from collections.abc import Callable, Mapping

import streamlit as st


def lazy_tabs(key: str, panels: Mapping[str, Callable[..., None]], *arguments: object) -> None:
    """`panels` has, by title, the function that draws each from the `arguments`."""
    for tab, panel in zip(st.tabs(list(panels), key=key, on_change="rerun"), panels.values(), strict=True):
        if tab.open:
            with tab:
                panel(*arguments)
