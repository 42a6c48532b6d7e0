"""The inputs of a new label set, from a data file, from traces or from a sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mapro_core.data.columns.choose import NO_TARGET, choose_columns
from mapro_core.data.columns.to_rows import to_rows
from mapro_core.data.columns.unused import notes_on
from mapro_core.data.feedback.log_columns import RECORDED
from mapro_core.data.labels import Label, first_labels
from mapro_core.data.read import read_table
from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.pipeline.checks import wanted_columns
from mapro_core.pipeline.graph import Pipeline
from mapro_core.runs.samples import Sample


@dataclass(frozen=True)
class Inputs:
    name: str
    labels: Sequence[Label]
    notes: Sequence[str] = ()

    @property
    def waiting(self) -> list[Row]:
        """The rows that the pipeline has to be run on."""
        return [label.row for label in self.labels if label.output is None]

    @property
    def recorded(self) -> int:
        return len(self.labels) - len(self.waiting)

    def without_outputs(self) -> "Inputs":
        return replace(self, labels=first_labels(label.row for label in self.labels))


class InputsFile:
    def __init__(self, name: str, content: bytes, encoding: str | None = None) -> None:
        self._table = read_table(name, content, encoding)
        self.columns = self._table.columns
        # Only beside a recorded output is a target somebody's word on that output.
        self._target = "target" if {"target", RECORDED} <= set(self.columns) else NO_TARGET

    def usual_inputs(self, pipeline: Pipeline) -> list[str]:
        """Empty where the columns' names leave it open."""
        try:
            return list(choose_columns(self._table, wanted=wanted_columns(pipeline))[0])
        except InputError:
            return []

    def inputs(self, columns: Sequence[str], pipeline: Pipeline) -> Inputs:
        wanted = wanted_columns(pipeline)
        rows = to_rows(self._table, columns, self._target, wanted=wanted)
        return Inputs(self._table.name, first_labels(rows), notes_on(self._table, columns, self._target, wanted=wanted))


def sample_inputs(sample: Sample) -> Inputs:
    """Without their right answers."""
    return Inputs("the sample's inputs", first_labels(sample.rows))
