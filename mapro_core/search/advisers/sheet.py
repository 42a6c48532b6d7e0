"""The layout of what an adviser is shown: an instruction from its text file, and a sheet of tagged sections."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

Section = tuple[str, str]

CLIP = 1200
"""The characters shown of one input, output or prompt: about 300 tokens."""


@cache
def instruction(name: str) -> str:
    return (files("mapro_core.search.advisers") / "instructions" / f"{name}.txt").read_text(encoding="utf-8").strip()


def clip(text: str, limit: int = CLIP) -> str:
    """Shorten a long text in the middle, because a task is stated first and an answer given last."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]} [... {len(text) - limit} characters left out ...] {text[-(limit // 2) :]}"


def write_sheet(sections: Iterable[Section]) -> str:
    """Tag each section that has text. No text can close its own tag."""
    closed = ((tag, text.replace(f"</{tag}>", f"<\\/{tag}>")) for tag, text in sections if text)
    return "\n".join(f"<{tag}>{text}</{tag}>" for tag, text in closed)


def read_sheet(text: str) -> dict[str, str]:
    return dict(re.findall(r"<(\w+)>(.*?)</\1>", text, flags=re.DOTALL))
