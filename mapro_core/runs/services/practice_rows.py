"""Tell the practice model the right answers to a sample's inputs, so that it can play them unlabelled."""

from collections.abc import Sequence
from dataclasses import replace

from mapro_core.data.rows import Row
from mapro_core.pipeline.graph import Pipeline
from mapro_core.practice.known_rows import label_of, text_of
from mapro_core.runs.samples import samples


def with_sample_answers(pipeline: Pipeline, rows: Sequence[Row]) -> Sequence[Row]:
    """A row keeps a target that is one of the sample's labels. No metric is ever given these rows."""
    playable = (sample for sample in samples() if sample.practice)
    sample = next((found for found in playable if set(found.source.pipeline.names) == set(pipeline.names)), None)
    if sample is None:
        return rows
    labels = {label_of(row) for row in sample.rows}
    answers = {text_of(row): row.target for row in sample.rows}
    return [row if label_of(row) in labels else replace(row, target=answers.get(text_of(row))) for row in rows]
