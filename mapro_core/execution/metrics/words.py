"""Split text into words in any script, and make two spellings of one text equal."""

import unicodedata

import regex

from mapro_core.execution.metrics.prose import bare

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
"""Scripts that put no space after a word, or none before its ending. Each of their characters counts as a word."""

_IN_WORD = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
WORD = regex.compile(
    rf"(?V1)(?:(?<![\p{{Latin}}\d])[-\u2212])?\d+(?:[.,/:]\d+)*(?!{_IN_WORD})|[{UNSPACED}]"
    rf"|{_IN_WORD}+(?:['\u2019]{_IN_WORD}+|[+#]+)?|\p{{So}}"
)


def normal(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def folded(word: str) -> str:
    """In one letter case, and with ASCII's digits, minus and apostrophe."""
    text = word.casefold().replace("\u2212", "-").replace("\u2019", "'")
    return text if text.isascii() else "".join(str(unicodedata.decimal(sign, sign)) for sign in text)


def words(text: str) -> tuple[str, ...]:
    return tuple(map(folded, WORD.findall(normal(text))))


def plain(text: str) -> str:
    """Without letter case, extra spaces, and what `bare` takes off, unless that is all there is."""
    return " ".join(folded(unicodedata.normalize("NFC", bare(text) or text)).split())
