"""Make a metric from its name."""

from collections.abc import Sequence

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.execution.metrics.number import is_one_number, number
from mapro_core.execution.metrics.text import Label, exact, f1
from mapro_core.execution.metrics.verdict import Compare, Metric, check_targets
from mapro_core.models.calls import Client

NAMES = ("exact", "label", "number", "f1")


def make_metric(spec: str, rows: Sequence[Row], client: Client | None = None) -> Metric:
    """`rows` are all rows of all splits: they give the labels, and their targets are checked here."""
    if spec not in NAMES:
        raise InputError(f"There is no metric {spec!r}. Choose from {', '.join(NAMES)}.")
    check_targets(spec, rows, is_one_number if spec == "number" else lambda _: True, "one number", "Correct it.")
    compare: Compare = (
        Label(row.target for row in rows) if spec == "label" else {"exact": exact, "number": number, "f1": f1}[spec]
    )
    return Metric(spec, lambda row, output, _turns: compare(output, row.target))
