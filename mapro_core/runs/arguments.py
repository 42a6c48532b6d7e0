"""The options that the commands and their Python twins share, and the set-up and rows that they describe."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from mapro_core.data.columns import to_rows
from mapro_core.data.read import read_file, read_table
from mapro_core.data.rows import Row, Splits
from mapro_core.data.splits import split
from mapro_core.errors import InputError
from mapro_core.execution.functions import Function, reference
from mapro_core.execution.metrics.catalog import storable
from mapro_core.models.budget import DEFAULT_CALLS
from mapro_core.models.calls import Role
from mapro_core.models.gate import DEFAULT_CONCURRENCY
from mapro_core.models.prices import parse_price
from mapro_core.pipeline.checks import wanted_columns
from mapro_core.pipeline.formats.read import parse_pipeline, read_pipeline
from mapro_core.pipeline.formats.source import Source
from mapro_core.pipeline.graph import Pipeline
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.search.task import Options

PipelineLike = str | PathLike[str] | Mapping[str, Any] | Source
Data = str | PathLike[str] | Sequence[Mapping[str, Any]] | Sequence[Row]
JUDGING: tuple[Role, ...] = ("judge", "critic", "blamer")


@dataclass(frozen=True)
class Arguments:
    """Each field is the command's option of that name, with underscores for dashes."""

    pipeline: PipelineLike
    data: Data
    metric: str | Function
    model: str | Model
    input: str | Sequence[str] | None = None
    target: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    price: str | Sequence[str] | None = None
    model_for: Mapping[str, str | Model] | Sequence[str] | None = None
    judge_model: str | Model | None = None
    mutator_model: str | Model | None = None
    executor: str | Function | None = None
    concurrency: int = DEFAULT_CONCURRENCY
    max_calls: int = DEFAULT_CALLS
    max_cost: float | None = None
    split: str | Sequence[float] = "50,25,25"
    test_data: Data | None = None
    method: str = Options.method
    seed: int = 0
    rounds: int | None = None
    pool_size: int = Options.pool_size
    patience: int | None = None
    validation_rows: int | None = None
    examples: bool = False
    always_judge: bool = False
    no_mutations: bool = False
    no_judge: bool = False
    no_handoff_effects: bool = False
    no_demonstrations: bool = False
    no_knowledge: bool = False

    @cached_property
    def source(self) -> Source:
        if isinstance(self.pipeline, Mapping):
            return parse_pipeline({"pipeline.json": _as_json(self.pipeline, "pipeline")})
        return self.pipeline if isinstance(self.pipeline, Source) else read_pipeline(Path(self.pipeline))

    def rows(self) -> tuple[Row, ...]:
        return rows_from(self.data, self.source.pipeline, self.input, self.target)

    def splits(self) -> Splits:
        try:
            shares = [float(share) for share in (self.split.split(",") if isinstance(self.split, str) else self.split)]
        except ValueError:
            raise InputError(f"The split {self.split!r} is not three numbers. Write it as 50,25,25.") from None
        if self.test_data is None:
            return split(self.rows(), shares)
        return split(self.rows(), shares, rows_from(self.test_data, self.source.pipeline, self.input, self.target))

    def setup(self) -> Setup:
        options = Options(
            method=self.method.strip().lower(),
            seed=self.seed,
            rounds=self.rounds,
            mutations=not self.no_mutations,
            pool_size=self.pool_size,
            examples=self.examples,
            always_judge=self.always_judge,
            judge=not self.no_judge,
            handoff_effects=not self.no_handoff_effects,
            demonstrations=not self.no_demonstrations,
            patience=self.patience,
            validation_rows=self.validation_rows,
        )
        return Setup(
            self.source,
            storable(self.metric),
            self._models(),
            options,
            self.max_calls,
            self.max_cost,
            self.concurrency,
            reference(self.executor) if self.executor else None,
            knowledge=not self.no_knowledge,
        )

    def _models(self) -> Models:
        roles: dict[Role, Model] = dict.fromkeys(JUDGING, self._model(self.judge_model)) if self.judge_model else {}
        if self.mutator_model:
            roles["mutator"] = self._model(self.mutator_model)
        agents = {}
        named = self.model_for if isinstance(self.model_for, Mapping) else _pairs(self.model_for)
        for name, spec in named.items():
            if not name:
                raise InputError(f"--model-for {spec} names no agent or role. Write it as NAME=SPEC.")
            role = next((role for role in get_args(Role) if role == name), None)
            if role and name not in self.source.pipeline.names:
                roles[role] = self._model(spec)
            else:
                agents[name] = self._model(spec)
        models = Models(self._model(self.model), roles, agents)
        if unused := set(_pairs(self.price)) - {"", *(model.spec for model in models.distinct)}:
            raise InputError(f"--price names {min(unused)!r}, which is not one of the models given. Check the spec.")
        return models

    def _model(self, spec: str | Model) -> Model:
        """The endpoint and key of `model` serve every model of its provider, and no other."""
        if isinstance(spec, Model):
            return spec
        main = self.model.spec if isinstance(self.model, Model) else self.model
        model, prices = Model(spec.strip()), _pairs(self.price)
        if model.provider == Model(main).provider and not model.simulated:
            model = replace(model, base_url=self.base_url, api_key_env=self.api_key_env)
        price = prices.get(model.spec) or (prices.get("") if spec == main or model.base_url else None)
        return replace(model, price=parse_price(price)) if price else model


def rows_from(
    data: Data, pipeline: Pipeline, inputs: str | Sequence[str] | None = None, target: str | None = None
) -> tuple[Row, ...]:
    """Rows from a file, a list of records or a pandas DataFrame."""
    if isinstance(data, (str, PathLike)):
        table = read_file(Path(data))
    elif to_json := getattr(data, "to_json", None):
        table = read_table("data.json", to_json(orient="records", double_precision=15).encode())
    elif ready := tuple(row for row in data if isinstance(row, Row)):
        return ready
    else:
        table = read_table("data.json", _as_json(list(data), "data").encode())
    return to_rows(table, inputs or None, target, wanted=wanted_columns(pipeline))


def _pairs(given: str | Sequence[str] | None) -> dict[str, str]:
    """NAME=VALUE options. A value with no name is under the empty name."""
    parts = (text.rpartition("=") for text in ([given] if isinstance(given, str) else given or ()))
    return {name.strip(): value.strip() for name, _, value in parts}


def _as_json(value: object, what: str) -> str:
    try:
        return json.dumps(value, indent=2)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} holds something other than text, numbers, lists and dicts: {error}.") from None
