"""A text as sentences and words, by which refinements are told apart."""

import re

_SENTENCE = re.compile(r"""\S.*?(?:(?<!\be\.g)(?<!\bi\.e)(?<!^\d)[.!?]+["')\]]*(?=\s)|(?=[^\S\n]*$))""", re.MULTILINE)
_WORD = re.compile(r"\w+")


def sentences(text: str) -> list[str]:
    """The text's sentences. A line break always ends one."""
    return _SENTENCE.findall(text)


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())
