"""Turn a set-up into live providers, a gate and an executor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.execution.executor import PipelineExecutor
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.models.calls import Client, Provider, Role
from mapro_core.models.providers import connect
from mapro_core.models.roster import Roster
from mapro_core.pipeline.checks import suggestion
from mapro_core.pipeline.graph import Pipeline
from mapro_core.practice.provider import PracticeProvider
from mapro_core.runs.setup import Model, Models, Setup


@dataclass
class Memory:
    """What a process holds and never stores: typed keys, and functions that no file name leads to."""

    keys: dict[tuple[str, str | None], str] = field(default_factory=dict, repr=False)
    functions: dict[str, Callable[..., Any]] = field(default_factory=dict)

    def remember_key(self, model: Model, key: str) -> None:
        self.keys[_endpoint(model)] = key.strip()

    def connect(self, model: Model) -> Any:
        return connect(model.spec, model.base_url, self.keys.get(_endpoint(model)) or None, model.api_key_env)


def roster_for(models: Models, pipeline: Pipeline, rows: Sequence[Row], memory: Memory) -> Roster:
    """Nothing is sent."""
    for kind, named, known in (("agent", models.agents, pipeline.names), ("role", models.roles, get_args(Role))):
        for name in named:
            if name not in known:
                raise InputError(f"A model is given for {name!r}, which is no {kind}. {suggestion(name, known)}")
    if models.simulated and len(models.distinct) > 1:
        raise InputError("The practice model cannot share a run with another. Use it for every role, or for none.")
    providers: dict[Model, Provider] = {
        model: PracticeProvider(pipeline, rows) if model.simulated else memory.connect(model)
        for model in models.distinct
    }
    return Roster(
        providers[models.default],
        {role: providers[model] for role, model in models.roles.items()},
        {agent: providers[model] for agent, model in models.agents.items()},
        {provider.identity: model.price for model, provider in providers.items() if model.price},
    )


def check_reachable(roster: Roster) -> None:
    """Find a wrong key, a wrong model name or a server that is down, free of charge."""
    for provider in roster.providers:
        if check := getattr(provider, "check", None):
            check()


def executor_for(setup: Setup, rows: Sequence[Row], client: Client, memory: Memory) -> PipelineExecutor:
    if setup.recorded:
        raise InputError("This run was opened from a file, so it makes no calls. Export it and start a new run.")
    return PipelineExecutor(setup.pipeline, make_metric(setup.metric, rows, client), client)


def _endpoint(model: Model) -> tuple[str, str | None]:
    return model.spec.partition(":")[0], model.base_url
