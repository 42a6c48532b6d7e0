"""How the simulated adviser puts a finding into words, the same for an anchored edit and for a whole prompt."""

import random
from collections.abc import Mapping
from typing import NamedTuple

from benchmarks.arena.worlds import rulebook
from benchmarks.arena.worlds.diagnosis import Finding
from benchmarks.arena.worlds.rulebook import flags_passed_in, rules_in

CHANGES_BOTH_ENDS = 0.75  # of a hand-off, where it is shown both and may edit both
GLOSSES = (
    ", however the customer words the request.",
    ", even when another desk seems to fit better.",
    ", whatever else the message goes on to say.",
)
_OTHER_FORMAT = {rulebook.WRITES_SENTENCE: rulebook.WRITES_FIELDS, rulebook.READS_SENTENCE: rulebook.READS_FIELDS}


class Line(NamedTuple):
    """A line for an agent's prompt. It takes the place of `old`, or with no `old` goes above the prompt's last line."""

    agent: str
    old: str
    new: str


def described(finding: Finding) -> str:
    if finding.bad_format:
        return f"The topic gets lost in a note that is loosely written. {rulebook.WRITES_FIELDS}"
    if finding.bad_call:
        return f"The account is not found. {rulebook.WITH_SIGN}"
    if finding.dropped:
        rule = f" {finding.rule}" if finding.rule else ""
        return f"The note lacks a fact that decides the desk. {rulebook.passes_on(finding.dropped)}{rule}"
    return f"These tickets end up at the wrong desk. {finding.rule}"


def finding_in(text: str, agent: str) -> Finding | None:
    """Reads what `described` wrote."""
    if rulebook.WITH_SIGN in text:
        return Finding(agent, bad_call=True)
    rules, flags, bad_format = rules_in(text), flags_passed_in(text), rulebook.WRITES_FIELDS in text
    if not (rules or flags or bad_format):
        return None
    return Finding(agent, (), rules[0] if rules else None, flags[0] if flags else "", bad_format)


def lines_for(finding: Finding, prompts: Mapping[str, str], chance: random.Random, tried: str = "") -> list[Line]:
    """`prompts` are those that it may edit. A line that says otherwise on the same subject is replaced.

    It avoids the wordings that it is told were `tried`.
    """
    agent, prompt = finding.agent, prompts[finding.agent]
    if finding.bad_format:
        ends = prompts if chance.random() < CHANGES_BOTH_ENDS else [agent]
        return [Line(end, old, new) for end in ends for old, new in _OTHER_FORMAT.items() if old in prompts[end]]
    if finding.bad_call:
        return [Line(agent, "", rulebook.WITH_SIGN)]
    lines = []
    if finding.dropped:
        old = rulebook.leaves_out(finding.dropped)
        lines.append(
            Line(agent, old if old in prompt else "", _glossed(rulebook.passes_on(finding.dropped), chance, tried))
        )
    if rule := finding.rule:
        same_subject = (line for line in prompt.splitlines() if f"end {rule.subject} tickets" in line)
        lines.append(Line(agent, next(same_subject, ""), _glossed(str(rule), chance, tried)))
    return lines


def with_line(prompt: str, line: Line) -> str:
    if line.old:
        return prompt.replace(line.old, line.new, 1)
    body, _, last = prompt.rpartition("\n")
    return f"{body}\n{line.new}\n{last}"


def _glossed(sentence: str, chance: random.Random, tried: str) -> str:
    untried = [gloss for gloss in GLOSSES if gloss.strip(", .") not in tried]
    return sentence.removesuffix(".") + chance.choice(untried or GLOSSES)
