"""A metric that weights several checks, each on the final output, a JSON field or one agent's output."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from mapro_core import document
from mapro_core.data.rows import Row
from mapro_core.data.table import as_text, structured
from mapro_core.errors import InputError
from mapro_core.execution.metrics.answer import json_in
from mapro_core.execution.metrics.fields import MISSING, value_at
from mapro_core.execution.metrics.verdict import Metric, Verdict, quoted, right, value_text
from mapro_core.execution.rollout import Turn


class Check(BaseModel):
    """`field` is a dotted path into the output's JSON, and `target` one into the target's. It defaults to `field`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    metric: str
    weight: float = Field(default=1, gt=0, allow_inf_nan=False)
    agent: str | None = None
    field: str | None = None
    target: str | None = None
    criteria: str | list[str] = ""

    @property
    def is_rubric(self) -> bool:
        return self.metric.lower() == "rubric"

    @property
    def subject(self) -> str:
        output = f"the output of {self.agent}" if self.agent else "the final output"
        return f"the field {self.field} of {output}" if self.field else output

    @property
    def name(self) -> str:
        place = ".".join(filter(None, [self.agent, self.field]))
        return f"{place}: {self.metric}" if place else self.metric


def read_checks(text: str) -> list[Check]:
    """YAML or JSON: a list of checks, on its own or under `checks`."""
    loaded = document.plain(document.load(text))
    entries = loaded["checks"] if isinstance(loaded, dict) and list(loaded) == ["checks"] else loaded
    if not isinstance(entries, list) or not entries:
        raise InputError("The metric lists no checks. Write them as: checks: [{metric: label, weight: 2}, ...].")
    checks = []
    for number, entry in enumerate(entries, 1):
        try:
            checks.append(Check.model_validate({"metric": entry} if isinstance(entry, str) else entry))
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(
                f"Check {number} of the metric, {'.'.join(map(str, fault['loc'][:1])) or 'its form'}: {fault['msg']}. "
                f"A check takes {', '.join(Check.model_fields)}."
            ) from error
    return checks


def weighted(checks: Sequence[Check], rows: Sequence[Row], make: Callable[[Check, Sequence[Row]], Metric]) -> Metric:
    """A check on an agent that did not run is left out of the mean, and one that is unscored leaves the row so."""
    metrics = [make(check, _graded_rows(check, rows)) for check in checks]
    names = _distinct_names(checks)

    def grade(row: Row, output: str, turns: Sequence[Turn]) -> Verdict:
        outputs = {None: output} | {turn.agent: turn.output for turn in turns}
        earned = total = 0.0
        faults, read, parts = [], [], {}
        for name, check, metric in zip(names, checks, metrics, strict=True):
            if check.agent not in outputs:
                continue
            verdict = _grade(check, metric, row, outputs[check.agent])
            if verdict.score is None:
                return verdict
            earned += check.weight * verdict.score
            total += check.weight
            parts[name] = verdict.score
            if verdict.answer is not None:
                read.append(f"{name} = {verdict.answer}")
            if verdict.score < 1:
                faults.append(f"In {check.subject}: {verdict.feedback}")
        if not total:
            return Verdict(None, "None of the agents that the checks grade ran on this row.")
        feedback = " ".join(faults) or "The output passes every check."
        return Verdict(earned / total, feedback, "; ".join(read) or None, parts)

    agents = tuple(check.agent for check in checks if check.agent)
    return Metric("checks", grade, sum(metric.calls for metric in metrics), agents)


def _distinct_names(checks: Sequence[Check]) -> list[str]:
    uses = Counter(check.name for check in checks)
    return [check.name if uses[check.name] == 1 else f"{check.name} ({n})" for n, check in enumerate(checks, 1)]


def _grade(check: Check, metric: Metric, row: Row, output: str) -> Verdict:
    narrowed = _narrowed(check, row)
    if not check.field:
        return metric(narrowed, output)
    value = value_at(json_in(output), tuple(check.field.split(".")))
    if value is MISSING:
        return Verdict(0.0, f"The output must be a JSON object with the field {check.field}.")
    if _should_be_null(check, row, narrowed):
        return right("null") if value is None else Verdict(0.0, "It should be null.", as_text(value))
    if value is None:
        return Verdict(0.0, f"It is null, but should be {quoted(as_text(narrowed.target))}.", "null")
    return metric(narrowed, value_text(value))


def _narrowed(check: Check, row: Row) -> Row:
    """The row with only the part of its target that this check compares with."""
    target = structured(row.target) if isinstance(row.target, str) and row.target.startswith("{") else row.target
    path = check.target
    if not path and isinstance(target, dict) and not check.is_rubric:
        path = check.field
    if not path:
        return row
    part = value_at(target, tuple(path.split(".")))
    if part is MISSING:
        place = f" of {row.place}" if row.place else ""
        raise InputError(
            f"The target{place}, {quoted(as_text(row.target))}, has no {path}. Add it, or correct the check."
        )
    if isinstance(part, list) and check.field:
        part = as_text(part)  # It is the field's value, not a choice of right answers.
    return replace(row, target=part)


def _should_be_null(check: Check, row: Row, narrowed: Row) -> bool:
    """Whether the row has a target, and that says null for the check's field."""
    return bool(check.field) and not check.is_rubric and row.target is not None and narrowed.target is None


def _graded_rows(check: Check, rows: Sequence[Row]) -> list[Row]:
    """A field that should be null is compared by no metric, so it need not suit this one."""
    pairs = ((row, _narrowed(check, row)) for row in rows)
    return [narrowed for row, narrowed in pairs if not _should_be_null(check, row, narrowed)]
