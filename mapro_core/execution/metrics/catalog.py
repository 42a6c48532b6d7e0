"""Make a metric from what the user typed: a name, a rubric, a list of checks, or a function."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.execution import functions
from mapro_core.execution.metrics.code import code_metric
from mapro_core.execution.metrics.equivalence import math_metric
from mapro_core.execution.metrics.fields import json_metric
from mapro_core.execution.metrics.label import label_metric
from mapro_core.execution.metrics.number import number_metric
from mapro_core.execution.metrics.own_metric import own_metric
from mapro_core.execution.metrics.rubric import rubric
from mapro_core.execution.metrics.sets import set_metric
from mapro_core.execution.metrics.text import exact_metric, f1_metric
from mapro_core.execution.metrics.verdict import Metric
from mapro_core.execution.metrics.weighted import Check, read_checks, weighted
from mapro_core.files import decode
from mapro_core.models.calls import Client


class BuiltIn(NamedTuple):
    """`make` is given all rows, and refuses targets that it cannot use. The app and the command show `summary`."""

    make: Callable[[Sequence[Row]], Metric]
    summary: str


# To add a metric, write its `make` in a file beside this one and list it here.
METRICS = {
    "exact": BuiltIn(exact_metric, "The answer is the target, but for letter case, spacing, Markdown and quotes."),
    "label": BuiltIn(label_metric, "The output commits to the right label and no other."),
    "number": BuiltIn(number_metric, "The output commits to the right number."),
    "set": BuiltIn(set_metric, "The overlap of the items that the output and the target list, in any order."),
    "json": BuiltIn(json_metric, "The share of the target's fields that the output's JSON object has right."),
    "f1": BuiltIn(f1_metric, "The overlap of words between the output's answer and the target."),
    "math": BuiltIn(math_metric, "The output's answer is mathematically equivalent to the target."),
    "code": BuiltIn(code_metric, "The output is Python that passes the target's tests, in a sandbox."),
}
SUMMARIES = {name: metric.summary for name, metric in METRICS.items()}
SUMMARIES["rubric"] = "A model grades the output by your own criteria. It needs no target."

Spec = str | functions.Function

_RUBRIC = re.compile(r"rubric\s*:", re.IGNORECASE)
_IS_YAML = re.compile(r"[\n:\[]|^- ")
_CHECKS_FILE = re.compile(r".*\.(?:ya?ml|json)", re.IGNORECASE)


def make_metric(spec: Spec, rows: Sequence[Row], client: Client | None = None) -> Metric:
    """`rows` are all rows of all splits: they give the labels, and their targets are checked here."""
    if not isinstance(spec, str):
        return own_metric(spec)
    match _parsed(storable(spec)):
        case Check() as check:
            return _named(check, rows, client)
        case list() as checks:
            return weighted(checks, rows, lambda check, narrowed: _named(check, narrowed, client))
        case reference:
            return own_metric(functions.load(reference))


def rubric_checks(spec: str) -> list[Check]:
    """The checks of a stored metric that a model grades."""
    parsed = _parsed(spec)
    checks = parsed if isinstance(parsed, list) else [parsed]
    return [check for check in checks if isinstance(check, Check) and check.is_rubric]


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


def _parsed(spec: str) -> Check | list[Check] | str:
    """A `storable` spec as one metric, a list of weighted checks, or the reference to a function."""
    text = spec.strip()
    if named := _RUBRIC.match(text):
        return Check(metric="rubric", criteria=text[named.end() :])
    if functions.is_reference(text):
        return text
    return read_checks(spec) if _IS_YAML.search(text) else Check(metric=text)


def _named(check: Check, rows: Sequence[Row], client: Client | None) -> Metric:
    if check.is_rubric:
        return rubric(check.criteria, client)
    metric = METRICS.get(check.metric.lower())
    if metric is None:
        raise InputError(
            f"There is no metric {check.metric[:40]!r}. Choose from {', '.join(SUMMARIES)}, "
            "or give a .yaml file of checks, or a function as file.py:name."
        )
    return metric.make(rows)
