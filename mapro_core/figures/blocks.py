"""The parts that cards are made of. A card is escaped HTML whose buttons name an act and the number it is about."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

from mapro_core.pipeline.tools import is_tool_node

Block = tuple[str, str]
"""A key that stays the same while the page changes, and the HTML."""


def button(words: str, act: str, *about: int, key: str = "", style: str = "", hint: str = "") -> str:
    """`words` is HTML. `style` is "primary", "link", or nothing for a plain button."""
    return (
        f'<button data-act="{act}" data-about="{_numbers(about)}" class="{style}"{_keyed(key, hint)}>{words}</button>'
    )


class Form(NamedTuple):
    """The HTML of a button, and of the form that it opens."""

    opener: str
    html: str


def form(
    words: str,
    *about: int,
    field: str,
    acts: Mapping[str, str],
    key: str = "",
    hint: str = "",
    is_prefilled: bool = False,
    keeps_text: bool = False,
) -> Form:
    """`words` are on the button that opens it. Each of the `acts` has a button, and is sent with the field's text.

    The choice of a `select` in `field` is added to `about`. A form `keeps_text` if sending it stores nothing.
    """
    name = "-".join(map(str, (*acts, *about[:1])))
    buttons = "".join(
        f'<button data-act="{act}" class="{"primary" if place == 0 else ""}">{confirm}</button>'
        for place, (act, confirm) in enumerate(acts.items())
    )
    reset = '<button type="reset" class="link end">Start again</button>' if is_prefilled else ""
    keeps = " data-keeps-text" if keeps_text else ""
    return Form(
        f'<button data-opens="{name}"{_keyed(key)}>{words}</button>',
        f'<form hidden data-name="{name}" data-about="{_numbers(about)}"{keeps}>{field}{buttons}'
        f'<button type="button" data-opens="">Close</button>{reset}<p class="note">{hint}</p></form>',
    )


def footer(buttons: Sequence[str], forms: Sequence[Form], aside: str = "") -> str:
    row = "".join((*buttons, *(each.opener for each in forms)))
    return f'<footer>{row}<span class="end">{aside}</span></footer>{"".join(each.html for each in forms)}'


def text_area(name: str, text: str = "", example: str = "") -> str:
    # A browser drops the first line break after this tag, so it is given one to drop.
    return f'<textarea aria-label="{name}" placeholder="{example}">\n{escape(text)}</textarea>'


def reason_field(hint: str) -> str:
    return f'<input aria-label="Reason" placeholder="Why? {hint}">'


def agent_name(name: str, colour: str) -> str:
    kind = " <small>description</small>" if is_tool_node(name) else ""
    return f'<b class="agent" style="--agent:{colour}">{escape(name)}{kind}</b>'


def tag(words: str, tone: str = "") -> str:
    return f'<span class="tag {tone}">{escape(words)}</span>'


def note(title: str, text: str) -> str:
    return f'<p class="note"><b>{title}</b> {escape(text)}</p>'


def remark(words: str) -> Block:
    return "remark", f'<p class="note">{escape(words)}</p>'


def folded(summary: str, text: str) -> str:
    return f"<details><summary>{summary}</summary><p>{escape(text)}</p></details>"


def shortened(text: str, most_characters: int) -> str:
    return text if len(text) <= most_characters else f"{text[:most_characters]}…"


def _keyed(key: str, hint: str = "") -> str:
    if key:
        return f' data-key="{key}" title="Key: {key}"'
    return f' title="{escape(hint)}"' if hint else ""


def _numbers(about: Sequence[int]) -> str:
    return " ".join(map(str, about))
