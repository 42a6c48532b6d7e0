"""The pipelines, rows and recorded runs that ship with the workbench."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from ruamel.yaml import YAML

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.pipeline.checks import suggestion, wanted_columns
from mapro_core.pipeline.formats.source import Source
from mapro_core.runs.shipped_files import SAMPLE_FOLDER


@dataclass(frozen=True)
class Sample:
    """`name` is the folder under sample_graphs. `practice` says whether the practice model can play it.

    `tools` is the file of its tools' functions. Only a sample that ships with the workbench brings code with it.
    """

    name: str
    title: str
    about: str
    metric: str
    practice: bool
    pipeline_path: Path
    rows_path: Path
    tools: Path | None = None

    @cached_property
    def source(self) -> Source:
        from mapro_core.pipeline.formats.read import read_pipeline  # Most commands need no reader.

        return read_pipeline(self.pipeline_path)

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        from mapro_core.data.read import read_rows

        return read_rows(self.rows_path, wanted=wanted_columns(self.source.pipeline))


@cache
def samples() -> tuple[Sample, ...]:
    """Those that need no key come first."""
    found = map(_read, SAMPLE_FOLDER.rglob("sample.yaml"))
    return tuple(sorted(found, key=lambda sample: (not sample.practice, sample.name)))


def sample(name: str) -> Sample:
    by_name = {found.name: found for found in samples()}
    if name not in by_name:
        raise InputError(f"There is no sample {name!r}. {suggestion(name, by_name)}")
    return by_name[name]


def recorded() -> tuple[Path, ...]:
    """Finished runs on a real model, for `archive.load`."""
    return tuple(sorted(SAMPLE_FOLDER.glob("recorded/*.json.gz")))


def _read(path: Path) -> Sample:
    facts, folder = YAML(typ="safe").load(path.read_text(encoding="utf-8")), path.parent
    tools = folder / "tools.py"
    return Sample(
        name=folder.relative_to(SAMPLE_FOLDER).as_posix(),
        title=facts["title"],
        about=facts["about"],
        metric=facts["metric"],
        practice=facts["practice"],
        pipeline_path=folder / "pipeline.yaml",
        rows_path=SAMPLE_FOLDER / facts["rows"] if "rows" in facts else folder / "rows.csv",
        tools=tools if tools.exists() else None,
    )
