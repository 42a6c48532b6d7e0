"""How often a rubric's grader agreed with a person's marks, and what a result that rests on it has to say."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from pydantic import TypeAdapter

from mapro_core.data.rows import Row
from mapro_core.execution.metrics.catalog import rubric_checks
from mapro_core.execution.metrics.rubric import read_criteria
from mapro_core.runs.run import Run
from mapro_core.runs.setup import Model, Setup
from mapro_core.search.statistics import mean_band
from mapro_core.store.database import Database
from mapro_core.store.labels import LabelStore

MODEL_GRADED = "These scores rest on a model's grades."
REMEDY = "Measure it on the Label page."


@dataclass(frozen=True)
class Agreement:
    """The grader passes an output that meets every criterion. `right` and `wrong` count the marks of the graded rows.

    `rows` are those rows' ids. `wordings` counts the rubrics that have been measured on the set, this one included.
    """

    pipeline: str
    criteria: tuple[str, ...]
    grader: str
    rows: tuple[str, ...]
    right: int
    wrong: int
    failed_right: int
    passed_wrong: int
    ungraded: int = 0
    wordings: int = 1

    @property
    def graded(self) -> int:
        return self.right + self.wrong

    @property
    def agreed(self) -> int:
        return self.graded - self.failed_right - self.passed_wrong

    @property
    def band(self) -> tuple[float, float, float]:
        return mean_band([1.0] * self.agreed + [0.0] * (self.graded - self.agreed))

    @property
    def beats_guessing(self) -> bool:
        """Whether it is reliably better than giving every output the commoner mark."""
        return self.band[1] > max(self.right, self.wrong) / self.graded

    @property
    def text(self) -> str:
        share, low, high = self.band
        said = [
            f"The {'simulated ' if Model(self.grader).simulated else ''}grader "
            f"agrees with your marks on {self.agreed} of {self.graded} rows that the draft did not use "
            f"({share:.0%}; 95% interval {low:.0%} to {high:.0%}).",
            f"It passed {self.passed_wrong} of {self.wrong} that you marked wrong, "
            f"and failed {self.failed_right} of {self.right} that you marked right.",
        ]
        if self.ungraded:
            said.append(f"Another {self.ungraded} got no grade.")
        if not self.beats_guessing:
            commoner = "right" if self.right >= self.wrong else "wrong"
            said.append(f"That is not reliably better than calling every output {commoner}.")
        if self.wordings > 1:
            said.append(f"{self.wordings} rubrics have been tried on these rows, so the figure may flatter this one.")
        return " ".join(said)

    def differs_from(self, criteria: Iterable[str], grader: Model) -> str:
        """Why the figure is not about this rubric and grader. Empty if it is."""
        if sorted(criteria) != sorted(self.criteria):
            return "The criteria were edited since the grader was measured."
        if grader_name(grader) != self.grader:
            return f"The grader is {grader_name(grader)}, but the one that was measured is {self.grader}."
        return ""

    def to_json(self) -> str:
        return _codec().dump_json(self).decode()

    @staticmethod
    def from_json(text: str) -> "Agreement":
        return _codec().validate_json(text)


def grader_name(model: Model) -> str:
    return f"{model.spec} (effort {model.effort})" if model.effort else model.spec


def run_grader_notes(run: Run) -> list[str]:
    return grader_notes(run.workspace.database, run.setup, run.rows.values())


def grader_notes(database: Database, setup: Setup, rows: Iterable[Row]) -> list[str]:
    """A note for each rubric in the metric. A figure counts if it is from this pipeline, or from any of these rows."""
    checks = rubric_checks(setup.metric)
    if not checks:
        return []
    if setup.recorded:
        return list(setup.recorded_grader_notes) or [f"{MODEL_GRADED} The saved run has no figure for that grader."]
    rows = list(rows)
    ids, grader = {row.id for row in rows}, setup.models.playing("grader")
    measured = map(Agreement.from_json, LabelStore(database).figures())
    related = [each for each in measured if each.pipeline == setup.pipeline.name or not ids.isdisjoint(each.rows)]
    has_targets = any(row.target is not None for row in rows)
    notes = []
    for check in checks:
        if check.agent or check.field:
            notes.append(f"{MODEL_GRADED} Its agreement with a person's marks on {check.subject} was never measured.")
        else:
            notes.append(f"{MODEL_GRADED} {_figure_for(read_criteria(check.criteria), grader, related, has_targets)}")
    return list(dict.fromkeys(notes))


def _figure_for(criteria: Sequence[str], grader: Model, figures: Sequence[Agreement], has_targets: bool) -> str:
    """The latest figure for this rubric and grader, or why there is none."""
    if not figures:
        return f"Its agreement with a person's marks was never measured. {REMEDY}"
    if same := next((each for each in figures if not each.differs_from(criteria, grader)), None):
        aside = " It was measured without the right answers, which it is shown here." if has_targets else ""
        return same.text + aside
    closest = next((each for each in figures if sorted(each.criteria) == sorted(criteria)), figures[0])
    return (
        f"{closest.differs_from(criteria, grader)} So the earlier figure, agreement on "
        f"{closest.agreed} of {closest.graded} rows, does not hold here. {REMEDY}"
    )


@cache
def _codec() -> TypeAdapter[Agreement]:
    return TypeAdapter(Agreement)
