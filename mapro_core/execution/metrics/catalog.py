"""Make a metric from what the user typed: a name, a rubric, a list of checks, or a function."""

import re
from collections.abc import Sequence
from pathlib import Path

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.execution import functions
from mapro_core.execution.metrics.code import Code, check_sandbox_suits, tests_of
from mapro_core.execution.metrics.equivalence import Equivalence
from mapro_core.execution.metrics.fields import fields, is_object
from mapro_core.execution.metrics.label import Label
from mapro_core.execution.metrics.number import is_one_number, number
from mapro_core.execution.metrics.own_metric import own_metric
from mapro_core.execution.metrics.rubric import rubric
from mapro_core.execution.metrics.sets import Sets
from mapro_core.execution.metrics.text import exact, f1
from mapro_core.execution.metrics.verdict import Compare, Metric, check_targets
from mapro_core.execution.metrics.weighted import Check, read_checks, weighted
from mapro_core.files import decode
from mapro_core.models.calls import Client

SUMMARIES = {
    "exact": "The output's answer is the target, but for letter case, spacing, Markdown and quotes.",
    "label": "The output commits to the right label and no other.",
    "number": "The output commits to the right number.",
    "set": "The overlap of the items that the output and the target list, in any order.",
    "json": "The share of the target's fields that the output's JSON object has right.",
    "f1": "The overlap of words between the output's answer and the target.",
    "math": "The output's answer is mathematically equivalent to the target.",
    "code": "The output is Python that passes the target's tests, in a sandbox.",
    "rubric": "A model grades the output by your own criteria. It needs no target.",
}
NAMES = tuple(SUMMARIES)

Spec = str | functions.Function

_RUBRIC = re.compile(r"rubric\s*:", re.IGNORECASE)
_HAS_CHECKS = re.compile(r"[\n:\[]")
_CHECKS_FILE = re.compile(r".*\.(?:ya?ml|json)", re.IGNORECASE)


def make_metric(spec: Spec, rows: Sequence[Row], client: Client | None = None) -> Metric:
    """`rows` are all rows of all splits: they give the labels, and their targets are checked here."""
    if not isinstance(spec, str):
        return own_metric(spec)
    text = storable(spec)
    if named := _RUBRIC.match(text):
        return rubric(text[named.end() :], client)
    if functions.is_reference(text):
        return own_metric(functions.load(text))
    if _HAS_CHECKS.search(text):
        return weighted(read_checks(text), rows, lambda check, narrowed: _named(check, narrowed, client))
    return _named(Check(metric=text), rows, client)


def rubric_checks(spec: str) -> list[Check]:
    """The checks of a stored metric that a model grades."""
    text = spec.strip()
    if named := _RUBRIC.match(text):
        return [Check(metric="rubric", criteria=text[named.end() :])]
    if functions.is_reference(text) or not _HAS_CHECKS.search(text):
        return []
    return [check for check in read_checks(spec) if check.metric.lower() == "rubric"]


def storable(spec: Spec) -> str:
    """The spec as text that means the same in any folder: a file of checks is read, and a path made absolute."""
    if not isinstance(spec, str):
        return functions.reference(spec)
    text = spec.strip()
    if _RUBRIC.match(text):
        return text
    if functions.is_reference(text):
        return functions.reference(text)
    if _CHECKS_FILE.fullmatch(text):
        try:
            return decode(Path(text).expanduser().read_bytes(), text) + "\n"
        except OSError as error:
            raise InputError(f"Cannot read the checks in {text}: {error.strerror}. Check the path.") from error
    return spec if "\n" in text else text


def _named(check: Check, rows: Sequence[Row], client: Client | None) -> Metric:
    name = check.metric.lower()
    if name == "rubric":
        return rubric(check.criteria, client)
    if name not in NAMES:
        raise InputError(
            f"There is no metric {check.metric[:40]!r}. Choose from {', '.join(NAMES)}, "
            "or give a .yaml file of checks, or a function as file.py:name."
        )
    if name == "number":
        check_targets(name, rows, is_one_number, "one number as each target", "Correct it, or use the metric math.")
        return Metric(name, lambda row, output, _turns: number(row, output))
    compare = _comparison(name, rows)
    return Metric(name, lambda row, output, _turns: compare(output, row.target))


def _comparison(name: str, rows: Sequence[Row]) -> Compare:
    if name == "code":
        check_targets(name, rows, tests_of, "tests as each target", "Write them as lines that start with assert.")
        check_sandbox_suits(row.target for row in rows)
        return Code()
    if name == "json":
        check_targets(name, rows, is_object, "a JSON object as each target", 'Write it like {"team": "billing"}.')
        return fields
    if name == "set":
        if all(row.target is None for row in rows):  # An empty cell among full ones is an empty set.
            check_targets(name, rows)
        check_targets(name, [row for row in rows if row.is_logged])
        return Sets(row.target for row in rows)
    check_targets(name, rows)
    if name == "label":
        return Label(row.target for row in rows)
    if name == "math":
        return Equivalence()
    return f1 if name == "f1" else exact
