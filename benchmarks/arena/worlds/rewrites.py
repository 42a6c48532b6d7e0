"""The simulated adviser's replies to the peers, who ask for whole prompts: gepa's reflection and the one request."""

import random
import re

from benchmarks.arena.worlds.diagnosis import Case, Finding, View, diagnose, doubtful
from benchmarks.arena.worlds.rulebook import Rule, rulebook
from benchmarks.arena.worlds.tickets import FLAG_DESKS
from benchmarks.arena.worlds.writing import Line, described, lines_for, with_line

RECORDS_PASSING_ROW = 0.5
"""gepa's request asks for every fact of the domain, so rows that passed are written down too."""

TASK_DESCRIPTION = (
    "You get one customer's message, or a colleague's note on it. Follow the bank's own policy below, even where it "
    "seems odd. For anything else, go by the most similar topic."
)
"""Added once to a prompt. On 20 rows a real model's reflections grew a prompt by 115 to 235 tokens, rules included."""

_ANALYSIS = "They share one cause, which the prompt as it stands does not deal with, so I have added a line for it."
_REFLECTION = re.compile(r"perform a task for me:\n```\n(.*?)\n```\n", re.DOTALL)
_RECORD = re.compile(
    r"## Inputs\n(.*?)\n\n## Generated Outputs\n(.*?)\n\n## Feedback\n(.*?)Right answer: (\w+)", re.DOTALL
)
_PROMPT = re.compile(r'<prompt agent="([^"]+)">\n(.*?)\n</prompt>', re.DOTALL)
_ROLLOUT = re.compile(r"^Input: ([^\n]*)\n(.*?)\nRight answer: (\w+)", re.DOTALL | re.MULTILINE)


def is_reflection(request: str) -> bool:
    return bool(_REFLECTION.search(request))


def reflect(request: str, chance: random.Random) -> str:
    """It sees one agent's prompt, inputs and replies, and what the pipeline went on to answer."""
    prompt = _REFLECTION.findall(request)[0]
    cases = [
        Case(number, read, right, [("it", wrote)], went_on or wrote)
        for number, (read, wrote, went_on, right) in enumerate(_RECORD.findall(request))
    ]
    view = View({"it": prompt}, ["it"], "it" if "is the pipeline's answer" in request else "", cases)
    for finding in diagnose(view, chance):
        prompt = _rewritten({"it": prompt}, finding, chance)["it"]
    doubted = doubtful(view)
    for case in cases:
        is_news = not case.failed and case.number not in doubted and (case.subject, "") not in rulebook(prompt).desks
        shows_its_reason = case.subject in FLAG_DESKS or case.right not in FLAG_DESKS.values()
        if is_news and shows_its_reason and chance.random() < RECORDS_PASSING_ROW:
            prompt = with_line(prompt, Line("it", "", str(Rule(case.subject, case.right))))
    if TASK_DESCRIPTION not in prompt:
        prompt = prompt.replace("\n", f"\n{TASK_DESCRIPTION}\n", 1)
    return f"```\n{prompt}\n```"


def answer_one_request(request: str, chance: random.Random) -> str:
    before = {name: prompt for name, prompt in _PROMPT.findall(request) if name != "NAME"}
    cases = []
    for number, (ticket, turns, right) in enumerate(_ROLLOUT.findall(request)):
        replies = re.findall(r"^(\w+): (.*)$", turns, re.MULTILINE)
        cases.append(Case(number, ticket, right, replies, replies[-1][1]))
    findings = diagnose(View(before, list(before), list(before)[-1], cases), chance)
    prompts = before
    for finding in findings:
        prompts = _rewritten(prompts, finding, chance)
    groups = [f"{len(finding.rows)} rows: {described(finding)} {_ANALYSIS}" for finding in findings]
    changed = [f'<prompt agent="{name}">\n{text}\n</prompt>' for name, text in prompts.items() if text != before[name]]
    return "\n\n".join([*groups, *changed])


def _rewritten(prompts: dict[str, str], finding: Finding, chance: random.Random) -> dict[str, str]:
    for line in lines_for(finding, prompts, chance):
        prompts = prompts | {line.agent: with_line(prompts[line.agent], line)}
    return prompts
