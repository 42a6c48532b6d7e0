"""The parts that cards are made of. A card is escaped HTML whose buttons name an act and the number it is about."""

from collections.abc import Sequence
from html import escape

from mapro_core.pipeline.tools import is_tool_node

Block = tuple[str, str]
"""A key that stays the same while the page changes, and the HTML."""


def button(words: str, act: str, *about: int, key: str = "", primary: bool = False) -> str:
    shortcut = f' data-key="{key}" title="Key: {key}"' if key else ""
    style = ' class="primary"' * primary
    return f'<button data-act="{act}" data-about="{_numbers(about)}"{style}{shortcut}>{words}</button>'


def asking(words: str, act: str, *about: int, key: str, field: str, confirm: str) -> tuple[str, str]:
    """A button, and the form that it opens. The act is sent with the text of the form's field."""
    return (
        f'<button data-opens="{act}" data-key="{key}" title="Key: {key}">{words}</button>',
        f'<form hidden data-act="{act}" data-about="{_numbers(about)}">{field}'
        f'<button class="primary">{confirm}</button><button type="reset">Cancel</button></form>',
    )


def footer(buttons: Sequence[str], asks: Sequence[tuple[str, str]], aside: str = "") -> str:
    row = "".join((*buttons, *(opener for opener, _ in asks)))
    return f"<footer>{row}<span>{aside}</span></footer>{''.join(form for _, form in asks)}"


def prompt_field(text: str) -> str:
    # A browser drops the first line break after this tag, so it is given one to drop.
    return f'<textarea aria-label="The whole prompt">\n{escape(text)}</textarea>'


def agent_name(name: str, colour: str) -> str:
    kind = " <small>description</small>" if is_tool_node(name) else ""
    return f'<b class="agent" style="--agent:{colour}">{escape(name)}{kind}</b>'


def tag(words: str, tone: str = "") -> str:
    return f'<span class="tag {tone}">{escape(words)}</span>'


def note(title: str, text: str) -> str:
    return f'<p class="note" title="{escape(text)}"><b>{title}</b> {escape(text)}</p>'


def folded(summary: str, text: str) -> str:
    return f"<details><summary>{summary}</summary><p>{escape(text)}</p></details>"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _numbers(about: Sequence[int]) -> str:
    return " ".join(map(str, about))
