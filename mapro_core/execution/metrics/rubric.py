"""The metric `rubric`: a model grades the output by the user's own criteria."""

import re
from collections.abc import Sequence
from importlib.resources import files
from string import Template

from pydantic import BaseModel, TypeAdapter, ValidationError

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.execution.metrics.answer import json_in, without_thinking
from mapro_core.execution.metrics.verdict import Metric, Verdict, answers, quoted
from mapro_core.execution.rollout import Turn
from mapro_core.models.calls import Client, Request
from mapro_core.pipeline.conversations import whole_text

ATTEMPTS = 2
MAX_CRITERIA = 12
LONGEST_REASON = 200  # characters

_LIST_MARKER = re.compile(r"^(?:[-*]|\d+[.)])\s+")


class Finding(BaseModel):
    reason: str = ""
    met: bool


_FINDINGS = TypeAdapter(dict[str, Finding])
_FINDING_SCHEMA = {
    "type": "object",
    "properties": {"reason": {"type": "string"}, "met": {"type": "boolean"}},
    "required": ["reason", "met"],
    "additionalProperties": False,
}


def read_criteria(text: str | list[str]) -> tuple[str, ...]:
    """`text` has one on each line, or between semicolons."""
    if isinstance(text, str):
        text = text.splitlines() if "\n" in text.strip() else text.split(";")
    criteria = tuple(filter(None, (_LIST_MARKER.sub("", part.strip()) for part in text)))
    if not 0 < len(criteria) <= MAX_CRITERIA:
        raise InputError(
            f"The metric rubric needs 1 to {MAX_CRITERIA} criteria, and has {len(criteria)}. "
            'Write them after its name, as in "rubric: is polite; offers a next step".'
        )
    return criteria


def rubric(text: str | list[str], client: Client | None) -> Metric:
    """The score is the share of criteria met."""
    criteria = {str(number): criterion for number, criterion in enumerate(read_criteria(text), 1)}
    instructions = Template(files(__package__).joinpath("rubric.txt").read_text(encoding="utf-8"))
    system = instructions.substitute(criteria="\n".join(f"{number}. {line}" for number, line in criteria.items()))
    schema = {
        "type": "object",
        "properties": dict.fromkeys(criteria, _FINDING_SCHEMA),
        "required": list(criteria),
        "additionalProperties": False,
    }

    def grade(row: Row, output: str, _turns: Sequence[Turn]) -> Verdict:
        if client is None:
            raise InputError("The metric rubric is graded by a model. Choose one first.")
        reference = "" if row.target is None else f"<reference>\n{answers(row.target)[0]}\n</reference>\n"
        user = f"<task>\n{whole_text(row)}\n</task>\n{reference}<output>\n{without_thinking(output)}\n</output>"
        for attempt in range(ATTEMPTS):
            findings = _findings(client.ask(Request("grader", system, user, schema=schema, draw=attempt)).text)
            if findings.keys() == criteria.keys():
                return _verdict(criteria, findings)
        return Verdict(None, "The grader did not answer in the form asked for. Choose a stronger model for it.")

    return Metric("rubric", grade, ATTEMPTS)


def _findings(reply: str) -> dict[str, Finding]:
    try:
        return _FINDINGS.validate_python(json_in(reply))
    except ValidationError:
        return {}


def _verdict(criteria: dict[str, str], findings: dict[str, Finding]) -> Verdict:
    missed = []
    for number, criterion in criteria.items():
        if not findings[number].met:
            reason = " ".join(findings[number].reason.split())[:LONGEST_REASON].rstrip(".")
            missed.append(f"{quoted(criterion)} ({reason or 'no reason given'})")
    feedback = f"The output does not meet {' or '.join(missed)}." if missed else "The output meets every criterion."
    parts = {criterion: 1.0 if findings[number].met else 0.0 for number, criterion in criteria.items()}
    return Verdict(1 - len(missed) / len(criteria), feedback, parts=parts)
