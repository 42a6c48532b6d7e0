"""A label set as rows for a run: a data file, or New run's draft filled in."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mapro_core.data.columns.choose import NO_TARGET
from mapro_core.data.export.json_lines import as_json_lines
from mapro_core.data.export.workbook import as_workbook, check_fits_workbook
from mapro_core.data.labels import labelled_rows
from mapro_core.data.rows import Row
from mapro_core.data.splits import split
from mapro_core.execution.metrics.fields import is_object
from mapro_core.execution.metrics.label import Label as LabelMetric
from mapro_core.execution.metrics.number import is_one_number
from mapro_core.execution.metrics.rubric import read_criteria
from mapro_core.pipeline.formats.source import Source
from mapro_core.runs.estimate import expectation
from mapro_core.runs.labelling.sets import LabelSet
from mapro_core.runs.samples import samples
from mapro_core.runs.setting_up.run_draft import RunDraft

FILE_NAME = "labels.jsonl"
LABEL_WORDS = 3  # A longer text is a reply that may name a label, and not a label.
ROWS_PER_LABEL = 3


@dataclass(frozen=True)
class Export:
    """Rows, and the metric that suits them. `criteria` are those of the metric rubric."""

    rows: tuple[Row, ...]
    metric: str
    criteria: str = ""

    @property
    def answers(self) -> Counter[str]:
        return Counter(row.target for row in self.rows if row.target is not None)

    def json_lines(self) -> bytes:
        return as_json_lines(self.rows).encode()

    def workbook(self) -> bytes:
        return as_workbook(self.rows)

    def check_workbook(self) -> None:
        check_fits_workbook(self.rows)

    def promise(self) -> str:
        """What gain a run could show. Rows too few for one, or a rubric with no criteria, are an InputError."""
        if self.metric == "rubric":
            read_criteria(self.criteria)
        return expectation(len(split(self.rows).test))


def every_mark(labels: LabelSet) -> Export:
    """The marked rows as they were marked. A wrong one with no correction has no target."""
    everything = labels.labels()
    rows = (row for label, row in zip(everything, labelled_rows(everything), strict=True) if label.mark)
    return Export(tuple(rows), "")


def with_answers(labels: LabelSet) -> Export:
    """The rows that have a right answer."""
    rows = [row for row in labelled_rows(labels.labels()) if row.target is not None]
    if rows and all(_is_short(row.target) and is_one_number(row.target) for row in rows):
        return Export(tuple(rows), "number")
    if rows and all(is_object(row.target) for row in rows):
        return Export(tuple(rows), "json")
    if as_labels := _as_labels(rows):
        return Export(as_labels, "label")
    return Export(tuple(rows), "exact" if all(_is_short(row.target) for row in rows) else "f1")


def for_rubric(labels: LabelSet) -> Export:
    """Every input, marked or not. None has a target, since the grader was measured with no reference."""
    rows = tuple(replace(row, target=None) for row in labelled_rows(labels.labels()))
    return Export(rows, "rubric", labels.criteria)


def fill_new_run(draft: RunDraft, labels: LabelSet, export: Export, drawn: Source | None) -> None:
    """Set the pipeline, rows, split and metric, and leave the models and the budget. `drawn` is the Pipeline page's."""
    export.promise()
    for prefix in ("rows", "test", "training-share", "validation-share", "metric-name"):
        draft.forget(prefix)
    draft.add_file("rows", FILE_NAME, export.json_lines())
    draft.set("metric-name", export.metric)
    if export.criteria:
        draft.set(f"rows-{draft.files('rows')[0].digest}-target", NO_TARGET)
        draft.set("metric-criteria", export.criteria)
    pipeline = labels.pipeline
    if sample := next((each for each in samples() if each.source.pipeline == pipeline), None):
        draft.set("origin", "Sample")
        draft.set("sample", sample.name)
    elif drawn and drawn.pipeline == pipeline:
        draft.set("origin", "Drawn")
    else:
        draft.set("origin", "Upload")
        draft.forget("pipeline")
        for name, text in labels.subject.source.files.items():
            draft.add_file("pipeline", name, text.encode(), keep_others=True)


def _as_labels(rows: Sequence[Row]) -> tuple[Row, ...]:
    """With one label as each target, if the answers are labels: an approved "It is spam, I think" stands for "spam"."""
    names = {row.target for row in rows if _is_short(row.target)}
    if not names:
        return ()
    metric, relabelled = LabelMetric(names), []
    for row in rows:
        named = [metric.spelling(row.target)] if row.target in names else metric.read(row.target)
        if len(named) != 1:
            return ()
        relabelled.append(replace(row, target=named[0]))
    are_repeated = ROWS_PER_LABEL * len({row.target for row in relabelled}) <= len(rows)
    return tuple(relabelled) if are_repeated else ()


def _is_short(text: str) -> bool:
    """A text such as "Answer: spam" is a reply too."""
    return len(text.split()) <= LABEL_WORDS and ": " not in text
