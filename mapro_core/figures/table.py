"""Tables as HTML. Streamlit's own takes half a second to load, with pandas, on its first use."""

from collections.abc import Iterable, Sequence
from html import escape


def table(headings: Iterable[str], rows: Iterable[Sequence[str]], kind: str = "") -> str:
    """The headings and the cells are HTML. `kind` has the table's classes, such as those of table.css."""
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f'<table class="{kind}"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'


def text_table(headings: Iterable[str], rows: Iterable[Sequence[str]], kind: str = "") -> str:
    """The headings and the cells are text."""
    return table(map(escape, headings), ([escape(cell) for cell in row] for row in rows), kind)


def row_opener(text: str, opens: str, is_open: bool = False) -> str:
    """A cell that makes a click on its row send `opens` as the text of the act "open"."""
    classes = "opener inspected" if is_open else "opener"
    return f'<button class="{classes}" data-act="open" data-text="{escape(opens)}">{escape(text)}</button>'
