"""Put the user's own function under a run's cap, even when it calls models without the gate."""

import json
import secrets
import threading
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mapro_core.execution import functions
from mapro_core.execution.agent_client import AgentClient
from mapro_core.execution.metrics.verdict import Metric
from mapro_core.execution.own_code import OwnCodeExecutor
from mapro_core.execution.rollout import REDRAW, Turn
from mapro_core.execution.tools.toolbox import Toolbox
from mapro_core.models.budget import BudgetError
from mapro_core.models.cache_key import cache_key
from mapro_core.models.calls import Reply, Request
from mapro_core.models.cost import Cost, charge
from mapro_core.models.gate import Gate
from mapro_core.models.stop_signal import CancelledError
from mapro_core.pipeline.graph import Pipeline

WHOLE_PIPELINE = ""  # No agent can have this name.
NOTE = (
    "Calls that your function makes without the client it is offered cannot be counted or priced. Such a run is "
    "capped in rollouts: each run of the function that makes no call through the client counts as one call."
)


class _UnreadableError(Exception):
    """Carries an UnreadableError past the gate, which would take it for a reason to halt the run."""


class FunctionProvider:
    """A `Provider` for which one rollout is one call, so that the gate caps it, and keeps its result for a resume.

    The function may be rewritten between runs, so `scope` keeps one run's results from another.
    """

    def __init__(self, function: functions.Function, scope: str) -> None:
        self._function = function
        self.identity = f"own function in {scope}"

    def send(self, request: Request) -> Reply:
        try:
            result = functions.call(self._function, *json.loads(request.user))
        except functions.UnreadableError as error:
            raise _UnreadableError(error) from None
        return Reply(json.dumps(result, default=_plain))


def metered_executor(
    pipeline: Pipeline,
    metric: Metric,
    gate: Gate,
    function: functions.Function,
    scope: str,
    toolbox: Toolbox | None = None,
) -> OwnCodeExecutor:
    takes_client = functions.takes(function, (3, 2), "f(prompts, inputs) or f(prompts, inputs, client)") == 3
    # A function that takes the client is run here. The provider then only counts the rollouts that made no call by it.
    provider = FunctionProvider((lambda: None) if takes_client else function, scope)
    gate.roster = replace(gate.roster, agents={**gate.roster.agents, WHOLE_PIPELINE: provider})
    bypassed_client = threading.Event()

    def metered(prompts: dict[str, str], inputs: dict[str, str], client: AgentClient) -> Any:
        try:
            if not takes_client:
                return _one_call(gate, provider, [prompts, inputs], REDRAW if client.redrawn else 0)
            if bypassed_client.is_set() and gate.sent >= gate.caps.calls:
                raise BudgetError(f"The cap of {gate.caps.calls:,} calls and rollouts is spent.")
            try:
                return functions.call(function, prompts, inputs, client)
            finally:
                if not client.turns and not client.errors:
                    bypassed_client.set()
                    _one_call(gate, provider, [], draw=secrets.randbits(64))
        except (BudgetError, CancelledError) as error:
            client.errors.append(error)  # So that the executor does not take it for a fault of the function.
            raise

    metered.__name__ = functions.name_of(function)
    executor = OwnCodeExecutor(pipeline, metric, gate, metered, toolbox)
    executor.uses_client = takes_client
    if not takes_client:
        executor.probe_calls, executor.rollout_calls = 1, 1 + metric.calls
    return executor


def _one_call(gate: Gate, provider: FunctionProvider, arguments: list[dict[str, str]], draw: int) -> Any:
    request = Request("agent", "", json.dumps(arguments), agent=WHOLE_PIPELINE, draw=draw)
    try:
        return json.loads(gate.ask(request).text)
    except _UnreadableError as carried:
        # It counts as a call, but is not cached, so that a resumed run gets the function as it is by then.
        charge(cache_key(provider, request), request.role, Cost(calls=1))
        error = carried.args[0]
        raise error from error.__cause__


def _plain(value: object) -> object:
    """Anything else becomes null, which the executor refuses by name."""
    if isinstance(value, Turn):
        return value.agent, value.input, value.output
    return dict(value) if isinstance(value, Mapping) else None
