"""The sentences that simulated agents understand, and what a prompt made of them states."""

import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from benchmarks.arena.worlds.tickets import DESKS, FLAG_DESKS, Facts, facts_in

WRITES_SENTENCE, WRITES_FIELDS = "Write your note as a sentence.", "Write your note as fields."
READS_SENTENCE, READS_FIELDS = "The note comes as a sentence.", "The note comes as fields."
PASSES_ALL = "Repeat every fact that you are given."
UNREADABLE = "I could not make out the topic from the way the note is written."
NO_ACCOUNT = "I could not find the account, so I cannot say."
WITH_SIGN = "Write the reference with its # sign."

_RULE = re.compile(r"[Ss]end ([a-z]+(?: [a-z]+)?) tickets(?: that sound (\w+))? to (\w+)")
_PASSING = re.compile(rf"([Pp]ass on|Leave out) any mention of a ({'|'.join(FLAG_DESKS)})")
_EXAMPLE = re.compile(rf"(#\d+[^#]*?)\n(?:Answer:|=>) ({'|'.join(DESKS)})$", re.MULTILINE)


@dataclass(frozen=True)
class Rule:
    """`subject` is a flag, a topic, an issue or a product. With a `tone`, the rule holds for that tone only."""

    subject: str
    desk: str
    tone: str = ""

    def __str__(self) -> str:
        only = f" that sound {self.tone}" if self.tone else ""
        return f"Send {self.subject} tickets{only} to {self.desk}."


def passes_on(flag: str) -> str:
    return f"Pass on any mention of a {flag}."


def leaves_out(flag: str) -> str:
    return f"Leave out any mention of a {flag}."


def rules_in(text: str) -> list[Rule]:
    return [Rule(subject, desk, tone) for subject, tone, desk in _RULE.findall(text)]


def flags_passed_in(text: str) -> list[str]:
    return [flag for verb, flag in _PASSING.findall(text) if verb != "Leave out"]


def subject_of(facts: Facts, desk: str) -> str:
    """What a reader with common sense takes to be the reason for a ticket's desk."""
    return facts.flag if FLAG_DESKS.get(facts.flag) == desk else facts.topic


@dataclass(frozen=True)
class Rulebook:
    """`desks` is by subject and tone, and `examples` has the answers shown for each subject."""

    digest: int
    desks: Mapping[tuple[str, str], str]
    examples: Mapping[str, list[str]]
    passed: frozenset[str]
    writes_fields: bool
    reads_fields: bool

    def specific(self, facts: Facts) -> str:
        """The desk by a rule for this very flag or topic."""
        keys = ((facts.flag, ""), (facts.topic, facts.tone), (facts.topic, ""))
        return next((self.desks[key] for key in keys if key in self.desks), "")

    def general(self, facts: Facts) -> str:
        return self.desks.get((facts.issue, "")) or self.desks.get((facts.product, ""), "")


@lru_cache(maxsize=2000)
def rulebook(prompt: str) -> Rulebook:
    """Of two rules on one subject, the later holds."""
    examples: dict[str, list[str]] = {}
    for ticket, desk in _EXAMPLE.findall(prompt):
        examples.setdefault(subject_of(facts_in(ticket), desk), []).append(desk)
    passed = set(flags_passed_in(prompt))
    if PASSES_ALL in prompt:
        passed |= {flag for flag in FLAG_DESKS if leaves_out(flag) not in prompt}
    desks = {(rule.subject, rule.tone): rule.desk for rule in rules_in(prompt)}
    digest = zlib.crc32(prompt.encode())
    return Rulebook(digest, desks, examples, frozenset(passed), WRITES_FIELDS in prompt, READS_FIELDS in prompt)
