"""The simulated adviser's one skill, whoever asks: finding what is wrong from the prompts and rows in a request."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from benchmarks.arena.worlds.rulebook import NO_ACCOUNT, UNREADABLE, Rule, rulebook, subject_of
from benchmarks.arena.worlds.tickets import (
    DISPATCHER,
    FLAG_DESKS,
    PRODUCT_DESKS,
    TEAM_DESKS,
    TOOL,
    Facts,
    desk_in,
    facts_in,
    team_of,
)
from mapro_core.pipeline.tools import tool_node

NOTICES_FAILED_ROW = 0.65
NOTICES_UNRUN_ROW = 0.3
NOTICES_AT_MOST = 0.95
OVERRULES_PROMPT = 0.5  # how much less it notices where the prompt has a rule for that very topic already
GUESSES_FROM_TOPIC = 0.3  # where the reason for a desk is not in what it was shown
SLIPS_ON_ONE_ROW, SLIPS_ON_MORE = 0.24, 0.08  # Half of the slips are too broad, and half too narrow.
BLAMES_WRONG_AGENT = 0.12


@dataclass(frozen=True)
class Case:
    """A row as a request shows it. `replies` are by agent, and `answer` is the pipeline's, if the row was run."""

    number: int
    text: str
    right: str
    replies: Sequence[tuple[str, str]] = ()
    answer: str | None = None
    passed: bool = False

    @property
    def facts(self) -> Facts:
        return facts_in(self.text)

    @property
    def subject(self) -> str:
        return subject_of(self.facts, self.right)

    @property
    def failed(self) -> bool:
        return self.answer is not None and desk_in(self.answer) != self.right

    @property
    def has_desk(self) -> bool:
        """Whether it was run, and got as far as the choice of a desk."""
        return self.answer is not None and UNREADABLE not in self.answer and NO_ACCOUNT not in self.answer


@dataclass(frozen=True)
class View:
    """All that the adviser knows. `agents` are those that it may name, in order, and `last` gives the answer."""

    prompts: Mapping[str, str]
    agents: Sequence[str]
    last: str
    cases: Sequence[Case]


@dataclass(frozen=True)
class Finding:
    """An agent lacks a `rule`, or has `dropped` a flag, or both. Or it uses a `bad_format`, or makes a `bad_call`."""

    agent: str
    rows: tuple[int, ...] = ()
    rule: Rule | None = None
    dropped: str = ""
    bad_format: bool = False
    bad_call: bool = False


def diagnose(view: View, chance: random.Random) -> list[Finding]:
    """The findings with the most rows come first."""
    found = [_format_finding(view, chance), _call_finding(view, chance)]
    doubted = doubtful(view)
    groups: dict[tuple[str, str], list[Case]] = {}
    for case in view.cases:
        if case.subject and case.number not in doubted:
            groups.setdefault((case.subject, case.right), []).append(case)
    found += [_finding(view, cases, chance) for cases in groups.values()]
    findings = [_maybe_misplaced(finding, view, chance) for finding in found if finding]
    return sorted(findings, key=lambda finding: -len(finding.rows))


def doubtful(view: View) -> set[int]:
    """The rows whose label is outvoted by those like them. A wrong label that nothing contradicts is believed."""
    votes: dict[str, Counter[str]] = {}
    for case in view.cases:
        votes.setdefault(case.subject, Counter())[case.right] += 1

    def standing(case: Case, desk: str) -> tuple[int, bool]:
        return votes[case.subject][desk], desk == _stated_desk(view, case.facts)

    return {
        case.number
        for case in view.cases
        if case.right != max(votes[case.subject], key=lambda desk: standing(case, desk))
    }


def _format_finding(view: View, chance: random.Random) -> Finding | None:
    rows = tuple(case.number for case in view.cases if UNREADABLE in (case.answer or ""))
    if chance.random() < _noticing(len(rows), 0):
        return Finding(view.agents[0], rows, bad_format=True)
    return None


def _call_finding(view: View, chance: random.Random) -> Finding | None:
    rows = tuple(case.number for case in view.cases if NO_ACCOUNT in (case.answer or ""))
    if rows and chance.random() < _noticing(len(rows), 0):
        return Finding(tool_node(TOOL) if tool_node(TOOL) in view.agents else view.agents[0], rows, bad_call=True)
    return None


def _finding(view: View, cases: Sequence[Case], chance: random.Random) -> Finding | None:
    """From rows of one subject and one right answer."""
    first = cases[0]
    failed = [case for case in cases if case.failed and case.has_desk]
    unrun = [case for case in cases if not case.passed and not case.has_desk]
    # An unrun row tells something only to one who can read what the last agent would do with it.
    telling = [case for case in unrun if view.last in view.prompts and _stated_desk(view, case.facts) != case.right]
    is_flag = first.subject in FLAG_DESKS
    noticing = _noticing(len(failed), len(telling))
    if not is_flag and any((first.subject, "") in rulebook(prompt).desks for prompt in view.prompts.values()):
        noticing *= OVERRULES_PROMPT
    if not is_flag and first.right in FLAG_DESKS.values():
        noticing *= GUESSES_FROM_TOPIC
    if chance.random() >= noticing:
        return None

    rows, rule = tuple(case.number for case in (*failed, *unrun)), Rule(first.subject, first.right)
    if is_flag:
        dropper = _dropper(failed[0], view.last) if failed else None
        if dropper:
            is_stated = _stated_desk(view, first.facts) == first.right
            return Finding(dropper, rows, None if is_stated else rule, dropped=first.subject)
        return Finding(_last_named(view), rows, rule)
    misleading = (
        name for case in failed for name, text in case.replies if facts_in(text).suggestion not in ("", rule.desk)
    )
    return Finding(next(misleading, _decider(view, (*failed, first)[0])), rows, _as_worded(rule, cases, view, chance))


def _noticing(failed: int, unrun: int) -> float:
    return min(NOTICES_AT_MOST, 1 - (1 - NOTICES_FAILED_ROW) ** failed * (1 - NOTICES_UNRUN_ROW) ** unrun)


def _as_worded(rule: Rule, cases: Sequence[Case], view: View, chance: random.Random) -> Rule:
    """It makes no slip that a row in the request contradicts."""
    if chance.random() >= (SLIPS_ON_ONE_ROW if len(cases) == 1 else SLIPS_ON_MORE):
        return rule
    facts = cases[0].facts
    if chance.random() < 0.5:
        is_contradicted = any(case.facts.issue == facts.issue and case.right != rule.desk for case in view.cases)
        return rule if is_contradicted else replace(rule, subject=facts.issue)
    is_contradicted = any(case.facts.tone != facts.tone for case in cases)
    return rule if is_contradicted else replace(rule, tone=facts.tone)


def _dropper(case: Case, last: str) -> str | None:
    return next((name for name, text in case.replies if name != last and case.facts.flag not in text), None)


def _decider(view: View, case: Case) -> str:
    """Among teams: the dispatcher if the ticket goes to a team that lacks the right desk, and else that team."""
    if not {DISPATCHER, *TEAM_DESKS}.issubset(view.agents):
        return _last_named(view)
    team = case.replies[-1][0] if case.replies else team_of(PRODUCT_DESKS[case.facts.product])
    return team if team == team_of(case.right) else DISPATCHER


def _last_named(view: View) -> str:
    return view.last if view.last in view.agents else view.agents[-1]


def _stated_desk(view: View, facts: Facts) -> str:
    """Where the prompts that are shown would send a ticket."""
    books = [rulebook(prompt) for prompt in reversed(list(view.prompts.values()))]
    desks = [*(book.specific(facts) for book in books), *(book.general(facts) for book in books)]
    return next(filter(None, desks), "")


def _maybe_misplaced(finding: Finding, view: View, chance: random.Random) -> Finding:
    others = [name for name in view.agents if name != finding.agent]
    if others and chance.random() < BLAMES_WRONG_AGENT:
        return replace(finding, agent=chance.choice(others))
    return finding
