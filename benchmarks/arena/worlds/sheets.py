"""The simulated adviser's replies to the product's blamer and mutator, whose requests are sheets."""

import json
import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from benchmarks.arena.worlds.diagnosis import Case, Finding, View, diagnose, doubtful
from benchmarks.arena.worlds.rulebook import Rule, rules_in, subject_of
from benchmarks.arena.worlds.writing import GLOSSES, Line, described, finding_in, lines_for

Sheet = Mapping[str, str]
Fields = dict[str, Any]

BAD_ANCHOR = 0.06
TIDY_LOSES_RULE = 0.04
ANCHOR_WORDS = 4
FAULTS_ASKED_FOR = 12
_PLATITUDES = (
    "Read the whole message before you reply.",
    "Think about what the customer really needs.",
    "Be precise, and do not guess.",
    "Check your reply once more before you send it.",
    "Prefer the most specific reading of the message.",
    "Keep your reply short and to the point.",
)


def blame(sheet: Sheet, chance: random.Random) -> Fields:
    cases = [_case(row) for row in _lines(sheet, "failed")]
    cases += [replace(_case(row), passed=True) for row in _lines(sheet, "passed")]
    cases += [_case(row) for row in _lines(sheet, "not_run")]
    view = _view(sheet, cases)
    known = {_matter(finding_in(fault["fault"], "")): fault["number"] for fault in _lines(sheet, "open_faults")}
    faults = []
    for finding in diagnose(view, chance)[:FAULTS_ASKED_FOR]:
        fault: Fields = {"fault": described(finding), "rows": finding.rows, "agent": finding.agent}
        if finding.agent != view.last:
            fault["misleads"] = view.last
        if _matter(finding) in known:
            fault["continues"] = known[_matter(finding)]
        faults.append(fault)
    return {"faults": faults, "doubtful": sorted(doubtful(view) & {case.number for case in cases if case.failed})}


def complain(sheet: Sheet, chance: random.Random) -> Fields:
    findings = diagnose(_view(sheet, [_case(row) for row in _lines(sheet, "failed")]), chance)
    senders = _lines(sheet, "senders")
    return {"complaints": [{"agent": f.agent, "complaint": described(f)} for f in findings if f.agent in senders]}


def mutate(sheet: Sheet, chance: random.Random) -> Fields:
    """It takes the blamer's word, unless that was tried: then it goes by the rows."""
    edits = []
    for number in (int(tag.removeprefix("fault:")) for tag in sheet if tag.startswith("fault:")):
        fault, *rows = _lines(sheet, f"fault:{number}")
        finding = finding_in(fault["fault"], sheet["edit"])
        if not finding:
            continue
        tried = " ".join(fault.get("tried", ()))
        if rows and finding.rule and str(finding.rule).removesuffix(".") in tried:
            case = _case(rows[0])
            finding = replace(finding, rule=Rule(subject_of(case.facts, case.right), case.right))
        fix = _edits(number, lines_for(finding, prompts_in(sheet), chance, tried), sheet, chance)
        edits += [*(edit | {"lesson": _lesson(finding)} for edit in fix[:1]), *fix[1:]]
    return {"edits": edits}


def mutate_small(sheet: Sheet, chance: random.Random) -> Fields:
    """Rivals: what the blames and the rows show, and then general advice."""
    agent = sheet["edit"]
    entries = [entry for tag in sheet if tag.startswith("fault:") for entry in _lines(sheet, tag)]
    cases = [replace(_case(entry), number=place) for place, entry in enumerate(entries) if "input" in entry]
    findings = [finding_in(entry.get("fault", ""), agent) for entry in entries]
    findings += [replace(finding, agent=agent) for finding in diagnose(_view(sheet, cases), chance)]
    own = {agent: prompts_in(sheet)[agent]}
    fixes = [lines for finding in findings if finding and (lines := lines_for(finding, own, chance))]
    fixes += [[Line(agent, "", advice)] for advice in chance.sample(_PLATITUDES, len(_PLATITUDES))]
    numbered = enumerate(fixes[: int(sheet["count"])], 1)
    return {"edits": [edit for number, lines in numbered for edit in _edits(number, lines, sheet, chance)]}


def recast(sheet: Sheet, chance: random.Random) -> Fields:
    """The agents of a world follow a rule in any form, so this call is paid for and changes nothing."""
    return {"edits": []}


def tidy(sheet: Sheet, chance: random.Random) -> Fields:
    """It cuts the glosses, and now and then a whole rule."""
    edits = []
    for line in (line for passage in _lines(sheet, "added") for line in passage.splitlines()):
        if (rules := rules_in(line)) and line.endswith(GLOSSES):
            shorter = "" if chance.random() < TIDY_LOSES_RULE else str(rules[0])
            edits.append({"fix": 1, "find": line, "put": "instead", "text": shorter})
    if edits and chance.random() < BAD_ANCHOR:
        edits[0]["find"] = _misquoted(str(edits[0]["find"]))
    return {"edits": edits}


def reword(sheet: Sheet, chance: random.Random) -> Fields:
    first, *middle, last = prompts_in(sheet)[sheet["edit"]].splitlines()
    orders = (chance.sample(middle, len(middle)) for _ in range(int(sheet["count"])))
    return {"prompts": ["\n".join([first, *order, last]) for order in orders]}


def degrade(sheet: Sheet, chance: random.Random) -> Fields:
    last = prompts_in(sheet)[sheet["edit"]].splitlines()[-1]
    return {"edits": _edits(1, [Line(sheet["edit"], last, "Reply as you see fit.")], sheet, chance)}


def only_refused(reply: Fields, complaint: str) -> Fields:
    """A retry sends only the fixes that the complaint names."""
    refused = {int(number) for number in re.findall(r"^Fix (\d+) was refused", complaint, re.MULTILINE)}
    return {"edits": [edit for edit in reply["edits"] if edit["fix"] in refused]} if refused else reply


def prompts_in(sheet: Sheet) -> dict[str, str]:
    return {tag.removeprefix("prompt:"): text for tag, text in sheet.items() if tag.startswith("prompt:")}


def _lines(sheet: Sheet, tag: str) -> list[Any]:
    return [json.loads(line) for line in sheet.get(tag, "").splitlines()]


def _case(row: Fields | list[Any]) -> Case:
    if isinstance(row, list):
        return Case(*row)
    replies = [(name, text) for name, text, *_ in row["replies"]]
    return Case(row.get("row", 0), row["input"], row["right"], replies, replies[-1][1])


def _view(sheet: Sheet, cases: Sequence[Case]) -> View:
    names = [line.split()[0] for line in sheet["agents"].splitlines()]
    locked = sheet.get("locked", "").split(", ")
    return View(prompts_in(sheet), [name for name in names if name not in locked], names[-1], cases)


def _matter(finding: Finding | None) -> str:
    """Two findings on one matter are the same fault."""
    if not finding:
        return ""
    if finding.bad_call:
        return "call"
    return finding.dropped or (finding.rule.subject if finding.rule else "format")


def _lesson(finding: Finding) -> str:
    """Its name for what a fix teaches, which is always the same for the same rule."""
    if finding.dropped:
        return f"{finding.dropped} -> pass on"
    if rule := finding.rule:
        return f"{rule.tone} {rule.subject} -> {rule.desk}".strip()
    return "bare reference -> with its sign" if finding.bad_call else "loose note -> fields"


def _edits(number: int, lines: Sequence[Line], sheet: Sheet, chance: random.Random) -> list[Fields]:
    edits = []
    for line in lines:
        edit: Fields = {"fix": number, "find": line.old, "put": "instead", "text": line.new}
        if not line.old:
            last = prompts_in(sheet)[line.agent].splitlines()[-1]
            edit |= {"find": " ".join(last.split()[:ANCHOR_WORDS]), "put": "above"}
        if line.agent != sheet["edit"]:
            edit["agent"] = line.agent
        if chance.random() < BAD_ANCHOR:
            edit["find"] = _misquoted(edit["find"])
        edits.append(edit)
    return edits


def _misquoted(anchor: str) -> str:
    return anchor.replace(" ", " all ", 1)
