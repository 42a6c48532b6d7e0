"""Sentences, Markdown and negation in a reply."""

import re

NEAR = 60  # The characters before a word that can bear on it. Looking no further keeps the cost linear.

_SENTENCE_END = re.compile(r"(?<=[.!?])[*_\"')\]]*\s+|(?<=[。\uff01\uff1f।])|\n")
_WRAPPING = " \t\r\n*_`\"'\u201c\u201d\u2018\u2019\u201e«»「」『』"
_FENCED = re.compile(r"```\w*\n(.*)```", re.DOTALL)
_HEADING_OR_QUOTE = re.compile(r"(?:#+|>) (.*)", re.DOTALL)
_LATEX_TEXT = re.compile(r"\\text(?:bf)?\{([^{}]*)\}")
_FULL_STOPS = (".", "!", "。", "\uff01", "।")

HEDGE = r"\b(?:or|maybe|perhaps|possibly|(?:could|might|may)(?: also)? be|oder|ou|o|или)\b|或者?|还是"

_NEGATORS = (
    "not|cannot|never|neither|nor|nothing|without|hardly|unlikely|rather than|instead of|far from"
    "|no(?! doubt| question)|nicht|kein\\w*|pas|não|niet|nie|inte|ikke|tidak|bukan|không|не|ليس|ليست|غير|לא"
)
# As in "not really a", "more than" and "whether it is".
_NEGATION_BEFORE = re.compile(
    rf"(?:\b(?:{_NEGATORS})|n['\u2019]t)(?! (?:only|just)\b)"
    r"""(?:[ *_"']+(?!(?:but|so|because|and|sondern|mais|sino)\b)\w+){0,6}[ *_"'$-]+\Z"""
    r"""|(?:\bnon|\b(?:more|less|greater|fewer) than|\b(?:if|whether) (?:it|this) is)[ *_"'$-]+\Z"""
    r"|(?:不[是算太够很]?|没有|[并並]?非|≠ ?)[*]*\Z",
    re.IGNORECASE,
)
# As in "is wrong" and ": no", and in languages that put the negation last.
_NEGATION_AFTER = re.compile(
    r"的?(?:では|じゃ)(?:な|あり)|적?[이가]? ?아[니닙닌]| नहीं| değil"
    r"""|[*"')]* (?:is|are) (?:not|wrong|incorrect)\b|[*"]*[:?][* ]*(?:no|false)\b(?! \w)""",
    re.IGNORECASE,
)


def bare(text: str) -> str:
    """Without the Markdown, quotes and final full stop around it."""
    text = _inside(_FENCED, text.strip()).strip(_WRAPPING)
    text = _inside(_HEADING_OR_QUOTE, text).strip(_WRAPPING)
    text = _inside(_LATEX_TEXT, text)
    if text.endswith(_FULL_STOPS) and not text[:-1].endswith("."):  # An ellipsis stays.
        text = text[:-1]
    return text.strip(_WRAPPING)


def _inside(wrapper: re.Pattern[str], text: str) -> str:
    wrapped = wrapper.fullmatch(text)
    return wrapped[1] if wrapped else text


def first_sentence(text: str) -> str:
    return next(filter(bare, _SENTENCE_END.split(text)), "")


def last_sentence(text: str) -> str:
    return next(filter(bare, reversed(_SENTENCE_END.split(text))), "")


def before(text: str, start: int) -> str:
    return text[max(0, start - NEAR) : start]


def is_negated(text: str, start: int, end: int) -> bool:
    return bool(_NEGATION_BEFORE.search(text, max(0, start - NEAR), start) or _NEGATION_AFTER.match(text, end))
