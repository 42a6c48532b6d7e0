"""A draft pipeline from a file of traces, and the rows that fit it."""

from dataclasses import dataclass, replace
from pathlib import Path

from mapro_core.data.columns.to_rows import to_rows
from mapro_core.data.export.json_lines import as_json_lines
from mapro_core.data.read import content_of, read_traces
from mapro_core.data.rows import Row
from mapro_core.files import write_files
from mapro_core.pipeline.checks import wanted_columns
from mapro_core.pipeline.formats.source import Source
from mapro_core.pipeline.formats.traces import draft_of
from mapro_core.pipeline.formats.write import source_of, to_yaml


@dataclass(frozen=True)
class Drafted:
    source: Source
    rows: tuple[Row, ...]
    notes_on_rows: tuple[str, ...]

    def save(self, folder: Path, *, force: bool = False) -> list[Path]:
        """The rows that have a target get a file of their own too, for the metrics that need one in every row."""
        texts = {"pipeline.yaml": to_yaml(self.source.pipeline), "rows.jsonl": as_json_lines(self.rows)}
        if answered := [row for row in self.rows if row.target is not None]:
            texts["answered.jsonl"] = as_json_lines(answered)
        write_files({folder / name: text.encode() for name, text in texts.items()}, force=force)
        return [folder / name for name in texts]


def draft_from_file(path: Path, encoding: str | None = None) -> Drafted:
    return draft_from(path.name, content_of(path), encoding)


def draft_from(name: str, content: bytes, encoding: str | None = None) -> Drafted:
    traces = read_traces(name, content, encoding)
    draft = draft_of(traces)
    source = source_of(draft.pipeline)
    rows = to_rows(traces.table, wanted=wanted_columns(draft.pipeline))
    fitting = tuple(rows[place] for place in draft.fitting)
    return Drafted(replace(source, notes=(*draft.notes, *source.notes)), fitting, traces.table.notes)
