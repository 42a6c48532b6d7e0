"""What a metric is, and what it returns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mapro_core.data.rows import Row
from mapro_core.data.table import as_text
from mapro_core.errors import InputError
from mapro_core.execution.rollout import Turn

SCORING = 2
"""The version of the rule by which outputs are scored. Raise it when a stored output would score otherwise."""


@dataclass(frozen=True)
class Verdict:
    """With no score the rollout is unscored, and `feedback` says why.

    `answer` is what was read from the output, and `parts` the score by field or by check.
    """

    score: float | None
    feedback: str
    answer: str | None = None
    parts: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Metric:
    """`calls` is the most model calls that grading one row takes, and `agents` are those whose turns it reads."""

    name: str
    grade: Callable[[Row, str, Sequence[Turn]], Verdict]
    calls: int = 0
    agents: tuple[str, ...] = ()

    def __call__(self, row: Row, output: str, turns: Sequence[Turn] = ()) -> Verdict:
        return self.grade(row, output, turns)


Compare = Callable[[str, Any], Verdict]
"""Grades an output against a row's target."""

RIGHT = Verdict(1.0, "The output is right.")
MOST_LISTED = 8  # labels, numbers or fields in one piece of feedback


def against_target(name: str, compare: Compare) -> Metric:
    return Metric(name, lambda row, output, _turns: compare(output, row.target))


def right(answer: str) -> Verdict:
    return Verdict(RIGHT.score, RIGHT.feedback, answer)


def answers(target: Any) -> tuple[str, ...]:
    """A target's right answers as text. A list holds several, of which any one will do."""
    items = target if isinstance(target, (list, tuple)) else [target]
    return tuple(map(value_text, items))


def value_text(value: Any) -> str:
    """A value from JSON or a spreadsheet as a reply would write it, so that 51.0 is "51"."""
    is_whole = isinstance(value, float) and value.is_integer()
    return as_text(int(value) if is_whole else value)


def quoted(text: str, limit: int = 80) -> str:
    line = " ".join(text.split())
    return f'"{line}"' if len(line) <= limit else f'"{line[:limit]}..."'


def check_targets(
    metric: str, rows: Iterable[Row], suits: Callable[[Any], object] | None = None, wanted: str = "", remedy: str = ""
) -> None:
    """Refuse, before anything is spent, a row whose target the metric could not use."""
    for number, row in enumerate(rows, 1):
        place = row.place or f"row {number}"
        if row.target is None and row.is_logged:
            raise InputError(
                f"The metric {metric} needs a right answer for each row, and {place} has no approved output. "
                "Label the rows on the app's Label page, or use the metric rubric."
            )
        if row.target is None:
            raise InputError(
                f"The metric {metric} needs a right answer for each row, and {place} has none. "
                "Name the column with --target, or use the metric rubric."
            )
        if suits and not suits(row.target):
            raise InputError(
                f"The metric {metric} needs {wanted}, but the target of {place} is "
                f"{quoted(as_text(row.target))}. {remedy}"
            )
