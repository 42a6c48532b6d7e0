"""Small trials before a run: a model, one row, a metric."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mapro_core.data.rows import Row
from mapro_core.errors import InputError, MaproError
from mapro_core.execution.rollout import Rollout
from mapro_core.models.calls import Reply, Request, UnansweredError
from mapro_core.models.gate import Gate, Retries
from mapro_core.models.prices import Price
from mapro_core.runs.evaluation import Bench, Evaluation, evaluate_on
from mapro_core.runs.setup import Model, Setup
from mapro_core.runs.workspace import Workspace

GREETING = Request("agent", "Answer in one word.", "Say hello.", max_tokens=16)


@dataclass(frozen=True)
class ModelCheck:
    """`seconds` and `reply` are those of the one short call, if it was asked for."""

    identity: str
    price: Price | None
    seconds: float | None = None
    reply: str | None = None


class Exchange(NamedTuple):
    request: Request
    reply: Reply | None


@dataclass(frozen=True)
class Tryout:
    exchanges: tuple[Exchange, ...]
    rollout: Rollout


def check_model(workspace: Workspace, model: Model, ask: bool = False) -> ModelCheck:
    """Raise MaproError if the server, the key or the name is wrong. This is free, unless `ask` adds one short call."""
    if model.simulated:
        return ModelCheck("practice (simulated)", None)
    provider = workspace.memory.connect(model)
    provider.check()
    price = model.price or provider.price
    if not ask:
        return ModelCheck(provider.identity, price)
    began = time.monotonic()
    try:
        reply = Gate(provider, retries=Retries(attempts=2, unsent_attempts=1)).ask(GREETING)
    except UnansweredError as error:
        raise MaproError(str(error)) from None
    return ModelCheck(provider.identity, price, time.monotonic() - began, reply.text)


def try_row(workspace: Workspace, setup: Setup, row: Row, rows: Sequence[Row] = ()) -> Tryout:
    """One rollout and its exact requests. `rows` give the metric its labels. With no metric it is unscored."""
    exchanges: list[Exchange] = []

    class RecordingGate(Gate):
        def ask(self, request: Request) -> Reply:
            reply = None
            try:
                reply = super().ask(request)
            finally:
                exchanges.append(Exchange(request, reply))
            return reply

    bench = Bench(workspace, setup, rows if row in rows else (*rows, row), RecordingGate)
    for (rollout,) in bench.roll_out([setup.pipeline.prompts], [row]):
        return Tryout(tuple(exchanges), rollout)
    raise InputError(f"One row takes {bench.executor.rollout_calls} calls, which the cap does not allow. Raise it.")


def preview_metric(workspace: Workspace, setup: Setup, rows: Sequence[Row], count: int = 3) -> Evaluation:
    """The starting prompts on a few rows, with the metric's verdicts. Give it training rows only."""
    return evaluate_on(workspace, setup, rows, count)
