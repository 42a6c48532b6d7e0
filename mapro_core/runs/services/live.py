"""Turn a set-up into live providers and an executor."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, get_args

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.execution import functions
from mapro_core.execution.executor import PipelineExecutor
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.execution.metrics.verdict import Metric, Verdict
from mapro_core.execution.own_code import OwnCodeExecutor
from mapro_core.models.calls import Provider, Remote, Role
from mapro_core.models.gate import Gate
from mapro_core.models.providers import connect
from mapro_core.models.roster import Roster
from mapro_core.pipeline.checks import suggestion
from mapro_core.pipeline.graph import Pipeline
from mapro_core.practice.provider import PracticeProvider
from mapro_core.runs.services.metering import metered_executor
from mapro_core.runs.services.practice_rows import with_sample_answers
from mapro_core.runs.services.tools import MCP, toolbox_for, tools_reference
from mapro_core.runs.setup import SMALL_PRACTICE, Model, Models, Setup
from mapro_core.store.database import Database

if TYPE_CHECKING:
    from mapro_core.models.remote import RemoteProvider

NO_METRIC = Metric("none", lambda *_: Verdict(None, "No metric was chosen."))

loading_own_code = ContextVar("loading_own_code", default=False)
"""True while a file of the user's is imported, so that one which starts MAPRO as it loads can be refused."""


@dataclass
class Memory:
    """What a process holds and never stores: typed keys, and the functions that Python passed in."""

    keys: dict[tuple[str, str | None], str] = field(default_factory=dict, repr=False)
    executor: functions.Function | None = None
    metric: functions.Function | None = None
    tools: Mapping[str, functions.Function] = field(default_factory=dict)

    def remember_key(self, model: Model, key: str) -> None:
        self.keys[model.provider, model.base_url or None] = key.strip()

    def connect(self, model: Model) -> "RemoteProvider":
        typed = self.keys.get((model.provider, model.base_url or None))
        return connect(model.spec, model.base_url, typed, model.api_key_env, headers=model.headers, effort=model.effort)


def roster_for(models: Models, pipeline: Pipeline, rows: Sequence[Row], memory: Memory | None = None) -> Roster:
    """Nothing is sent. With no `memory` the roster is only good for its prices, and needs no key."""
    for kind, named, known in (("agent", models.agents, pipeline.names), ("role", models.roles, get_args(Role))):
        for name in named:
            if name not in known:
                raise InputError(f"A model is given for {name!r}, which is no {kind}. {suggestion(name, known)}")
    if models.simulated and not all(model.simulated for model in models.distinct):
        raise InputError("The practice model cannot share a run with another. Use it for every role, or for none.")

    def provider(model: Model) -> Provider:
        if model.simulated:
            is_small = model.spec.strip().lower() == SMALL_PRACTICE
            return PracticeProvider(pipeline, with_sample_answers(pipeline, rows), is_small, bool(models.choices))
        if memory:
            return memory.connect(model)
        return connect(model.spec, model.base_url, "never-sent", effort=model.effort)

    providers = {model: provider(model) for model in models.distinct}
    return Roster(
        default=providers[models.default],
        roles={role: providers[model] for role, model in models.roles.items()},
        agents={agent: providers[model] for agent, model in models.agents.items()},
        prices={found.identity: model.price for model, found in providers.items() if model.price},
        choices={model.spec: providers[model] for model in models.choices},
    )


def check_reachable(roster: Roster) -> None:
    """Find a wrong key, a wrong model name or a server that is down, free of charge."""
    for provider in roster.providers:
        if isinstance(provider, Remote):
            provider.check()


def check_tools(setup: Setup, memory: Memory) -> None:
    """Find a tool that an MCP server lacks, or a server that does not start. No tool is called."""
    if not setup.executor and any(source.startswith(MCP) for source in map(tools_reference, setup.tools)):
        with _loading():
            toolbox_for(setup, memory.tools).check()


def executor_for(
    setup: Setup,
    rows: Sequence[Row],
    gate: Gate,
    memory: Memory,
    run: str | None = None,
    database: Database | None = None,
) -> PipelineExecutor | OwnCodeExecutor:
    if setup.recorded:
        raise InputError("This run was opened from a file, so it makes no calls. Export it and start a new run.")
    with _loading():
        metric = make_metric(memory.metric or setup.metric, rows, gate) if setup.metric else NO_METRIC
        toolbox = toolbox_for(setup, memory.tools, gate.check, database, run)
        if not setup.executor:
            return PipelineExecutor(setup.pipeline, metric, gate, toolbox)
        function = functions.load(memory.executor or setup.executor)
        return metered_executor(setup.pipeline, metric, gate, function, run or secrets.token_hex(8), toolbox)


@contextmanager
def _loading() -> Iterator[None]:
    outside = loading_own_code.set(True)
    try:
        yield
    finally:
        loading_own_code.reset(outside)
