"""Make a metric from what the user typed: a name, a rubric, a list of checks, or a function."""

import re
from collections.abc import Sequence
from pathlib import Path

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.execution import functions
from mapro_core.execution.metrics.code import Code, check_sandbox_suits, tests_of
from mapro_core.execution.metrics.equivalence import Equivalence
from mapro_core.execution.metrics.number import is_one_number, number
from mapro_core.execution.metrics.own_metric import own_metric
from mapro_core.execution.metrics.rubric import rubric
from mapro_core.execution.metrics.text import Label, exact, f1
from mapro_core.execution.metrics.verdict import Compare, Metric, check_targets
from mapro_core.execution.metrics.weighted import Check, read_checks, weighted
from mapro_core.models.calls import Client
from mapro_core.pipeline.formats.read import decode

SUMMARIES = {
    "exact": "The output is the target, but for letter case, spacing and a final full stop.",
    "label": "The output names the right label and no other.",
    "number": "The last number of the output is the target.",
    "f1": "The overlap of words between the output and the target.",
    "math": "The output's final answer is mathematically equivalent to the target.",
    "code": "The output is Python that passes the target's tests, in a sandbox.",
    "rubric": "A model grades the output by your own criteria. It needs no target.",
}
NAMES = tuple(SUMMARIES)

Spec = str | functions.Function

_RUBRIC = re.compile(r"rubric\s*:", re.IGNORECASE)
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
    if re.search(r"[\n:\[]", text):
        return weighted(read_checks(text), rows, lambda check, narrowed: _named(check, narrowed, client))
    return _named(Check(metric=text), rows, client)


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
            return decode(text, Path(text).expanduser().read_bytes()) + "\n"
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
    compare = _comparison(name, rows)
    return Metric(name, lambda row, output, _turns: compare(output, row.target))


def _comparison(name: str, rows: Sequence[Row]) -> Compare:
    if name == "number":
        remedy = "Write it with a decimal point and no other number, or use the metric math."
        check_targets(name, rows, is_one_number, "one number as each target", remedy)
        return number
    if name == "code":
        check_targets(name, rows, tests_of, "tests as each target", "Write them as lines that start with assert.")
        check_sandbox_suits(row.target for row in rows)
        return Code()
    check_targets(name, rows)
    if name == "label":
        return Label(row.target for row in rows)
    return Equivalence() if name == "math" else f1 if name == "f1" else exact
