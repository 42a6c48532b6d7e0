"""A label set: inputs, a pipeline's outputs for them, and a person's marks on those."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count
from typing import get_args

from pydantic import TypeAdapter

from mapro_core.data.labels import Label, Mark, real_correction
from mapro_core.errors import InputError
from mapro_core.execution.rollout import Rollout
from mapro_core.pipeline.formats.source import Source
from mapro_core.runs.estimate import expectation
from mapro_core.runs.labelling.inputs import Inputs
from mapro_core.runs.workspace import Workspace
from mapro_core.search.statistics import detectable_gain
from mapro_core.store.labels import Glance, LabelStore

ROWS_PER_TEST_ROW = 4  # The usual split holds a quarter out for the test.
USEFUL_GAIN = 0.1


@dataclass(frozen=True)
class Subject:
    """The pipeline as it was when the set was made. `sample` names the sample that it started from, if any.

    `simulated` says that the practice model wrote the first outputs.
    """

    source: Source
    sample: str | None = None
    simulated: bool = False


@dataclass(frozen=True)
class Tally:
    """`glances` has an entry for each row, by place."""

    glances: Sequence[Glance]

    @property
    def waiting(self) -> list[int]:
        """The places of the rows with no output."""
        return [place for place, row in enumerate(self.glances) if not row.has_output]

    @property
    def ready(self) -> list[int]:
        return [place for place, row in enumerate(self.glances) if row.has_output]

    @cached_property
    def right(self) -> int:
        return sum(row.mark == "right" for row in self.glances)

    @cached_property
    def wrong(self) -> int:
        return sum(row.mark == "wrong" for row in self.glances)

    @property
    def marked(self) -> int:
        return self.right + self.wrong

    @property
    def uncorrected(self) -> int:
        return sum(row.mark == "wrong" and not row.is_corrected for row in self.glances)

    @property
    def promise(self) -> str:
        """What gain a run on the marked rows could show."""
        test_rows = self.marked // ROWS_PER_TEST_ROW
        said = [f"A run on the marked rows would test on a quarter of them. {expectation(test_rows)}"]
        least = detectable_gain(test_rows)
        if least is not None:
            room = self.wrong / self.marked
            too_few = ", which is less than that" if room < least else ""
            said.append(f"Fixing every wrong row would gain {100 * room:.0f} points{too_few}.")
        if least is None or least > USEFUL_GAIN:
            enough = next(rows for rows in count(1) if (detectable_gain(rows) or 1) <= USEFUL_GAIN)
            said.append(f"A gain of {100 * USEFUL_GAIN:.0f} points shows from {ROWS_PER_TEST_ROW * enough} rows on.")
        return " ".join(said)


class LabelSet:
    """Every change is stored at once."""

    def __init__(self, workspace: Workspace, label_set: str) -> None:
        self.workspace = workspace
        self.id = label_set
        self.store = LabelStore(workspace.database)
        self.subject = _codec().validate_json(self.store.pipeline(label_set))
        self.pipeline = self.subject.source.pipeline

    def tally(self) -> Tally:
        return Tally(self.store.glances(self.id))

    def labels(self, places: Sequence[int] | None = None) -> list[Label]:
        return self.store.labels(self.id, places)

    def rollouts(self, places: Sequence[int]) -> dict[int, Rollout]:
        """An output that came from a log has none."""
        return self.store.rollouts(self.id, places)

    def label(
        self, place: int, mark: str | None = None, correction: str | None = None, comment: str | None = None
    ) -> None:
        """None leaves a field as it is, and an empty text clears it."""
        if mark is not None and mark not in get_args(Mark):
            raise InputError(f"There is no mark {mark!r}. Give right or wrong, or an empty text to take a mark back.")
        found = self.labels([place])
        if not found or found[0].output is None:
            raise InputError(f"Row {place + 1} has no output to mark. Run the pipeline on it first.")
        if correction is not None:
            correction = real_correction(correction, found[0].output)
        self.store.update(self.id, place, mark, correction, comment and comment.strip())

    @property
    def criteria(self) -> str:
        return self.store.criteria(self.id)

    def set_criteria(self, text: str) -> None:
        self.store.set_criteria(self.id, text)

    def delete(self) -> None:
        self.store.delete(self.id)


def label_set_names(workspace: Workspace) -> dict[str, str]:
    """By id, newest first."""
    return LabelStore(workspace.database).names()


def create_label_set(workspace: Workspace, subject: Subject, inputs: Inputs) -> LabelSet:
    name, pipeline = f"{subject.source.pipeline.name}, {inputs.name}", _codec().dump_json(subject).decode()
    return LabelSet(workspace, LabelStore(workspace.database).create(name, pipeline, inputs.labels))


@cache
def _codec() -> TypeAdapter[Subject]:
    return TypeAdapter(Subject)
