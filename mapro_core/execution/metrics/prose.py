"""Sentences, Markdown and negation in a reply."""

import re

_SENTENCE_END = re.compile(r"(?<=[.!?])[*_\"')\]]*\s+|(?<=[。\uff01\uff1f।])|\n")
_WRAPPING = " \t\r\n*_`\"'\u201c\u201d\u2018\u2019\u201e«»「」『』"

HEDGE = r"\b(?:or|maybe|perhaps|possibly|(?:could|might|may)(?: also)? be|oder|ou|o|или)\b|或者?|还是"

_NEGATORS = (
    "not|cannot|never|neither|nor|nothing|without|hardly|unlikely|rather than|instead of|far from"
    "|no(?! doubt| question)|nicht|kein\\w*|pas|não|niet|nie|inte|ikke|tidak|bukan|không|не|ليس|ليست|غير|לא"
)
_NEGATION_BEFORE = re.compile(
    rf"(?:\b(?:{_NEGATORS})|n['\u2019]t)(?! (?:only|just)\b)"
    r"""(?:[ *_"']+(?!(?:but|so|because|and|sondern|mais|sino)\b)\w+){0,6}[ *_"'$-]+\Z"""
    r"""|(?:\bnon|\b(?:more|less|greater|fewer) than|\b(?:if|whether) (?:it|this) is)[ *_"'$-]+\Z"""
    r"|(?:不[是算太够很]?|没有|[并並]?非|≠ ?)[*]*\Z",
    re.IGNORECASE,
)
_NEGATION_AFTER = re.compile(
    r"的?(?:では|じゃ)(?:な|あり)|적?[이가]? ?아[니닙닌]| नहीं| değil"
    r"""|[*"')]* (?:is|are) (?:not|wrong|incorrect)\b|[*"]*[:?][* ]*(?:no|false)\b(?! \w)""",
    re.IGNORECASE,
)


def bare(text: str) -> str:
    """Without the Markdown, quotes and final full stop around it."""
    fenced = re.fullmatch(r"```\w*\n(.*)```", text.strip(), re.DOTALL)
    inner = re.sub(r"\A(?:#+|>) ", "", (fenced[1] if fenced else text).strip(_WRAPPING)).strip(_WRAPPING)
    inner = re.sub(r"\A\\text(?:bf)?\{([^{}]*)\}\Z", r"\1", inner)
    return re.sub(r"(?<!\.)[.!。\uff01।]\Z", "", inner).strip(_WRAPPING)


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if bare(sentence)] or [""]


def first_sentence(text: str) -> str:
    return sentences(text)[0]


def is_negated(text: str, start: int, end: int) -> bool:
    return bool(_NEGATION_BEFORE.search(text, max(0, start - 60), start) or _NEGATION_AFTER.match(text, end))
