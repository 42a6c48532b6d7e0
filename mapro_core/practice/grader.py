"""The simulated grader. It can tell only whether an output is right, and whether it is a bare label."""

import json
import random
import re
from collections import Counter

from mapro_core.execution.metrics.answer import json_in
from mapro_core.execution.metrics.label import Label
from mapro_core.models.calls import Request
from mapro_core.practice.briefing import Briefing, Fields
from mapro_core.practice.script import Script
from mapro_core.search.advisers.sheet import read_sheet

MISJUDGED = 0.08  # the share of outputs that it gets the wrong way round, so that there are disagreements to read
MOST_COMMENTS = 3
_CRITERION = re.compile(r"^(\d+)\. (.*)$", re.MULTILINE)
_BREVITY = re.compile(r"(one|single|1)[ -](word|label)|nothing else|no explanation", re.IGNORECASE)


def draft_rubric(briefing: Briefing) -> Fields:
    """One criterion from the goal, and one for each of the commonest comments."""
    comments = Counter(row["comment"] for row in briefing.lines("rejected") if "comment" in row)
    goal = briefing.sheet.get("goal", "answer the input")
    heeded = [f"The output does not deserve this comment: {text}" for text, _ in comments.most_common(MOST_COMMENTS)]
    return {"criteria": [f"The output is right for the goal: {goal}", *heeded]}


def grade(script: Script, request: Request, label: str) -> str:
    """`label` is the right answer to the row in the request."""
    output = read_sheet(request.user).get("output", "")
    fields = json_in(output)
    answer = str(fields.get("action")) if isinstance(fields, dict) else output
    is_right = Label(script.labels).read(answer) == [label]
    if random.Random(request.user).random() < MISJUDGED:
        is_right = not is_right
    findings = {}
    for number, criterion in _CRITERION.findall(request.system):
        if _BREVITY.search(criterion):
            met = answer.strip(" .\n").lower() in script.labels
            reason = "It is one label." if met else "It says more than the label."
        else:
            met, reason = is_right, "The answer fits the task." if is_right else "The answer does not fit the task."
        findings[number] = {"reason": reason, "met": met}
    return json.dumps(findings)
