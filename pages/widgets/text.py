"""Showing users' and models' text as text: Streamlit's Markdown would load its images and mangle its symbols."""

import html
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Literal

import streamlit as st

from mapro_core.errors import MaproError
from mapro_core.figures.fields import in_app
from mapro_core.runs.values.outcomes import Comparison

Tone = Literal["plain", "muted", "strong", "quote", "info", "success", "warning", "error"]

# A letter, then letters and digits, with single spaces, underscores or hyphens between them. Markdown leaves it alone.
_PLAIN_WORDS = re.compile(r"[^\W\d_][^\W_]*(?:[ _-][^\W_]+)*")


def show(text: str, tone: Tone = "plain") -> None:
    """A paragraph that keeps its line breaks. From "quote" on, the tones draw a box around it.

    The tones "info", "warning" and "error" are for the workbench's own messages, whose flags become fields.
    """
    role = ' role="alert"' if tone == "error" else ""
    if tone in ("info", "warning", "error"):
        text = in_app(text)
    st.html(f'<div class="mapro-text mapro-{tone}"{role}>{html.escape(text)}</div>')


def label(text: str) -> str:
    """Text made safe for where Streamlit insists on Markdown: the label of a button, tab, expander or radio.

    A code span is the one place where it leaves links, emoji codes and arrows alone.
    """
    if _PLAIN_WORDS.fullmatch(text):
        return text
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {' '.join(text.split())} {fence}"


def show_fixable(error: Exception) -> bool:
    """Show a MaproError as its message. The router calls this for whatever a page, fragment or callback raises."""
    if isinstance(error, MaproError):
        show(str(error), "error")
    return isinstance(error, MaproError)


@contextmanager
def errors_shown() -> Iterator[None]:
    """Show a MaproError in place, and go on with the rest of the page."""
    try:
        yield
    except MaproError as error:
        show_fixable(error)


@contextmanager
def waiting(words: str) -> Iterator[Callable[[str | None], None]]:
    """A spinner, and a function that shows what holds the work up. Calling it also lets a click interrupt the page."""
    with st.spinner(words, show_time=True):
        place = st.empty()

        def watch(trouble: str | None) -> None:
            with place.container():
                if trouble:
                    show(trouble, "warning")

        try:
            yield watch
        finally:
            place.empty()


def attempt(action: Callable[..., object], *args: object, **options: object) -> None:
    """Do it in a callback. If it is refused, keep the message for `refusal`, so that the page is still drawn."""
    try:
        action(*args, **options)
    except MaproError as error:
        keep_refusal(error)


def keep_refusal(error: MaproError) -> None:
    st.session_state["refusal"] = str(error)


def refusal(otherwise: str = "") -> None:
    """The container is there with no message too, so that what follows keeps its place and what is typed in it."""
    with st.container():
        if message := st.session_state.pop("refusal", ""):
            show_refused(message, time.monotonic_ns())
        elif otherwise:
            show(otherwise, "error")


def show_refused(message: str, moment: float) -> None:
    """input_order.js drops a click that was waiting for a text, if it then finds a refusal of a new `moment`."""
    marks = f'role="alert" data-mapro-refusal="{moment}"'
    st.html(f'<div class="mapro-text mapro-error" {marks}>{html.escape(in_app(message))}</div>')


def still_needed(needs: Mapping[str, object]) -> None:
    """Name each of these that is not given."""
    show(f"Still needed: {', '.join(need for need, given in needs.items() if not given)}.", "info")


def verdict_box(words: str, comparison: Comparison) -> None:
    """Green only when the interval allows a claim."""
    low, high = comparison.interval
    if low > 0:
        show(words, "success")
    else:
        show(words, "error" if high < 0 else "info")


def simulated_badge(simulated: bool) -> None:
    """The label that stands wherever a practice run's numbers appear."""
    if simulated:
        st.badge("Simulated", icon=":material/science:", color="orange", help="The practice model made these numbers.")
