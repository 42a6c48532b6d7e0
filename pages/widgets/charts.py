"""What goes around a chart."""

from collections.abc import Mapping
from typing import TypeVar

import streamlit as st

Option = TypeVar("Option")

BARE = {"displayModeBar": False}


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
