"""The options that the commands and their Python twins share, and the set-up and rows that they describe."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from mapro_core.data.columns.to_rows import to_rows
from mapro_core.data.columns.unused import notes_on
from mapro_core.data.read import read_file, read_table
from mapro_core.data.rows import Row, Splits
from mapro_core.data.splits import split
from mapro_core.errors import InputError
from mapro_core.execution.functions import Function, reference
from mapro_core.execution.metrics.catalog import storable
from mapro_core.execution.tools.toolbox import TIMEOUT_SECONDS
from mapro_core.files import EncodingError
from mapro_core.models.budget import DEFAULT_CALLS
from mapro_core.models.concurrency import DEFAULT_CONCURRENCY
from mapro_core.pipeline.checks import wanted_columns
from mapro_core.pipeline.formats.read import parse_pipeline, read_pipeline
from mapro_core.pipeline.formats.source import Source
from mapro_core.pipeline.graph import Pipeline
from mapro_core.runs.news import news
from mapro_core.runs.services.tools import MCP, tools_reference
from mapro_core.runs.setting_up.model_options import ModelOptions
from mapro_core.runs.setup import Model, Setup
from mapro_core.search.task import CommandOptions, Options

PathText = str | PathLike[str]
PipelineLike = PathText | Mapping[str, Any] | Source
Data = PathText | Sequence[Mapping[str, Any]] | Sequence[Row]
Tools = PathText | Sequence[PathText] | Mapping[str, Function] | None


@dataclass(frozen=True, kw_only=True)
class Arguments(ModelOptions, CommandOptions):
    """Each field is the command's option of that name, with underscores for dashes."""

    pipeline: PipelineLike
    data: Data
    metric: str | Function
    model: str | Model
    input: str | Sequence[str] | None = None
    target: str | None = None
    encoding: str | None = None
    pipeline_encoding: str | None = None
    tools: Tools = None
    mcp: str | Sequence[str] | None = None
    tool_timeout: float = TIMEOUT_SECONDS
    executor: str | Function | None = None
    concurrency: int = DEFAULT_CONCURRENCY
    max_calls: int = DEFAULT_CALLS
    max_cost: float | None = None
    split: str | Sequence[float] = "50,25,25"
    test_data: Data | None = None
    no_mutations: bool = False
    no_judge: bool = False
    no_handoff_effects: bool = False
    no_demonstrations: bool = False
    no_knowledge: bool = False
    try_model: str | Model | Sequence[str | Model] | None = None

    @cached_property
    def source(self) -> Source:
        return source_from(self.pipeline, self.pipeline_encoding)

    def rows(self, data: Data | None = None) -> tuple[Row, ...]:
        given = self.data if data is None else data
        return rows_from(given, self.source.pipeline, self.input, self.target, self.encoding)

    def splits(self) -> Splits:
        try:
            shares = [float(share) for share in (self.split.split(",") if isinstance(self.split, str) else self.split)]
        except ValueError:
            raise InputError(f"The split {self.split!r} is not three numbers. Write it as 50,25,25.") from None
        if self.test_data is None:
            return split(self.rows(), shares)
        return split(self.rows(), shares, self.rows(self.test_data))

    def setup(self, other_models: Sequence[Model] = ()) -> Setup:
        as_given = {field.name: getattr(self, field.name) for field in fields(CommandOptions)}
        as_given["method"] = self.method.strip().lower()
        options = Options(
            **as_given,
            mutations=not self.no_mutations,
            judge=not self.no_judge,
            handoff_effects=not self.no_handoff_effects,
            demonstrations=not self.no_demonstrations,
        )
        to_try = [self.try_model] if isinstance(self.try_model, (str, Model)) else self.try_model or ()
        return Setup(
            source=self.source,
            metric=storable(self.metric),
            models=self.models(self.model, self.source.pipeline, other_models, to_try),
            options=options,
            max_calls=self.max_calls,
            max_cost=self.max_cost,
            concurrency=self.concurrency,
            executor=reference(self.executor) if self.executor else None,
            knowledge=not self.no_knowledge,
            tools=self._tool_sources(),
            tool_timeout=self.tool_timeout,
        )

    def _tool_sources(self) -> tuple[str, ...]:
        """Functions that are passed in have no source, and are held in the workspace's memory."""
        files = () if isinstance(self.tools, Mapping) else _several(self.tools)
        return tuple(map(tools_reference, [*files, *(MCP + server.strip() for server in _several(self.mcp))]))


def source_from(pipeline: PipelineLike, encoding: str | None = None) -> Source:
    if isinstance(pipeline, Mapping):
        return parse_pipeline({"pipeline.json": _as_json(pipeline, "pipeline")})
    if isinstance(pipeline, Source):
        return pipeline
    try:
        return read_pipeline(Path(pipeline), encoding)
    except EncodingError as error:  # Beside a data file, --encoding is that file's.
        raise EncodingError(str(error).replace("--encoding", "--pipeline-encoding")) from None


def rows_from(
    data: Data,
    pipeline: Pipeline,
    inputs: str | Sequence[str] | None = None,
    target: str | None = None,
    encoding: str | None = None,
) -> tuple[Row, ...]:
    """Rows from a file, a list of records or a pandas DataFrame."""
    if isinstance(data, (str, PathLike)):
        table = read_file(Path(data), encoding)
    elif to_json := getattr(data, "to_json", None):
        table = read_table("data.json", to_json(orient="records", double_precision=15).encode())
    elif ready := tuple(row for row in data if isinstance(row, Row)):
        return ready
    else:
        table = read_table("data.json", _as_json(list(data), "data").encode())
    rows = to_rows(table, inputs or None, target, wanted=wanted_columns(pipeline))
    for note in notes_on(table, inputs or None, target, wanted=wanted_columns(pipeline)):
        news.warning(note)
    return rows


def _several(given: PathText | Sequence[PathText] | None) -> list[str]:
    return [fspath(item) for item in ([given] if isinstance(given, (str, PathLike)) else given or ())]


def _as_json(value: object, what: str) -> str:
    try:
        return json.dumps(value, indent=2)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} holds something other than text, numbers, lists and dicts: {error}.") from None
