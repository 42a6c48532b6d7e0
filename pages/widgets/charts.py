"""Charts on a page, and the switches beside them."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

import streamlit as st

from mapro_core.figures.chart import Chart
from pages.widgets.board import Act, board

Option = TypeVar("Option")


def show_charts(key: str, charts: Iterable[Chart], on_open: Callable[[str], None] | None = None) -> None:
    """`on_open` is called, as a callback, with what a clicked point opens."""

    def take(act: Act) -> None:
        if on_open:
            on_open(act.text)

    board(key, ((f"chart-{place}", chart.html) for place, chart in enumerate(charts)), take)


def switch(name: str, options: Mapping[Option, str], default: Option | None = None) -> Option:
    """One of a few views, by default the first."""
    return st.segmented_control(
        name,
        list(options),
        default=default or next(iter(options)),
        required=True,
        format_func=options.__getitem__,
        label_visibility="collapsed",
    )
