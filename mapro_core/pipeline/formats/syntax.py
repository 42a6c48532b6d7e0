"""Tell a pipeline file's syntax from its name or its text, and load the syntaxes that are documents."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

from mapro_core.document import load
from mapro_core.errors import InputError
from mapro_core.pipeline.formats.diagrams import dot, mermaid
from mapro_core.pipeline.formats.jsonc import load_jsonc

SUFFIXES = {
    **dict.fromkeys((".yaml", ".yml"), "yaml"),
    **dict.fromkeys((".mmd", ".mermaid", ".md"), "mermaid"),
    **dict.fromkeys((".dot", ".gv"), "dot"),
    **dict.fromkeys((".graphml", ".xml"), "graphml"),
    ".json": "json",
    ".jsonc": "jsonc",
}
DOCUMENT_SYNTAXES = ("yaml", "json", "jsonc")


def document_of(name: str, text: str) -> Any:
    syntax = syntax_of(name, text)
    with errors_naming(name):
        return load_jsonc(text) if syntax == "jsonc" else load(text, as_json=syntax == "json")


def syntax_of(name: str, text: str) -> str:
    if PurePath(name).name.lower() == "crew.json":  # CrewAI allows comments under this name too.
        return "jsonc"
    if known := SUFFIXES.get(PurePath(name).suffix.lower()):
        return known
    if re.match(r"\s*\{\s*/[/*]", text):
        return "jsonc"
    if re.match(r'\s*(\{\s*"|\[)', text):
        return "json"
    if text.lstrip().startswith("<"):
        return "graphml"
    if dot.HEADER.match(text):
        return "dot"
    if mermaid.HEADER.match(with_unix_line_ends(text)) or re.search(r"^```\s?mermaid", text, re.MULTILINE):
        return "mermaid"
    return "yaml"


def with_unix_line_ends(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text)


@contextmanager
def errors_naming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"{name}: {error}") from None
