"""The words of the simulated help desk, and the facts that a ticket or a note states."""

import hashlib
import random
import re
from dataclasses import dataclass
from functools import lru_cache

PRODUCT_DESKS = {
    "card": "payments",
    "transfer": "payments",
    "loan": "lending",
    "mortgage": "lending",
    "savings": "deposits",
    "pension": "investments",
    "cheque": "branch",
    "wallet": "digital",
}
ISSUES = ("fee", "delay", "limit", "error", "refund", "closure")
TOPICS = tuple(f"{product} {issue}" for product in PRODUCT_DESKS for issue in ISSUES)
TONES = ("calm", "worried", "angry")
FLAG_DESKS = {"gold plan": "priority", "trip abroad": "overseas", "lawyer": "legal"}
"""A flag is a fact that decides the desk whatever the topic. Common sense links each to its desk."""

TOPIC_DESKS = (*dict.fromkeys(PRODUCT_DESKS.values()), "billing", "security")
DESKS = (*TOPIC_DESKS, *FLAG_DESKS.values())

DISPATCHER, TOOL = "dispatcher", "account"
TEAM_DESKS = {
    "everyday": ("payments", "billing", "branch"),
    "wealth": ("lending", "deposits", "investments"),
    "online": ("digital", "security"),
}
"""In the routed world, where a dispatcher chooses the team and the team chooses the desk."""

_OPENINGS = ("Hello, I am writing about a", "Could somebody look into a", "I need some help with a", "There is a")
_CLOSINGS = (
    "I noticed it earlier this week.",
    "Nobody answered when I rang.",
    "Please tell me what happens next.",
    "It has not happened before.",
)
_REFERENCE = re.compile(r"#(\d+)")
_TOPIC = re.compile(rf"\b(?:{'|'.join(PRODUCT_DESKS)}) (?:{'|'.join(ISSUES)})\b")
_TONE = re.compile(rf"\b(?:{'|'.join(TONES)})\b")
_SUGGESTION = re.compile(r"Suggested desk: (\w+)")


@dataclass(frozen=True)
class Facts:
    """What a text does not state is empty."""

    reference: str
    topic: str
    tone: str
    flag: str
    suggestion: str = ""

    @property
    def product(self) -> str:
        return self.topic.partition(" ")[0]

    @property
    def issue(self) -> str:
        return self.topic.partition(" ")[2]


def write_ticket(facts: Facts, chance: random.Random) -> str:
    aside = f" I should mention my {facts.flag}." if facts.flag else ""
    opening, closing = chance.choice(_OPENINGS), chance.choice(_CLOSINGS)
    return f"#{facts.reference} {opening} {facts.topic}. I am {facts.tone} about it.{aside} {closing}"


@lru_cache(maxsize=50_000)
def facts_in(text: str) -> Facts:
    reference, topic, tone = _REFERENCE.search(text), _TOPIC.search(text), _TONE.search(text)
    suggestions = _SUGGESTION.findall(text)
    return Facts(
        reference[1] if reference else "",
        topic[0] if topic else "",
        tone[0] if tone else "",
        next((flag for flag in FLAG_DESKS if flag in text), ""),
        suggestions[-1] if suggestions else "",
    )


def desk_in(reply: str) -> str:
    return next((desk for desk in DESKS if desk in reply), "")


def team_of(desk: str) -> str:
    return next((team for team, desks in TEAM_DESKS.items() if desk in desks), "")


def luck(*causes: object) -> float:
    """A number in [0, 1) that depends on the causes alone."""
    return int.from_bytes(hashlib.blake2b(repr(causes).encode(), digest_size=6).digest(), "big") / 2**48
