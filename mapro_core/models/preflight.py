"""Find a setting that a model rejects before any other agent's calls are paid for."""

from collections.abc import Iterable
from dataclasses import replace
from typing import get_args

from mapro_core.errors import InputError
from mapro_core.models.calls import Request, Role, UnansweredError
from mapro_core.models.gate import Gate

SHORT_REPLY = 16  # The fewest tokens that every API allows.
SAFE_LIMIT = 4096  # Every model may write this many, so only a higher limit needs trying.


def check_settings(gate: Gate, agents: Iterable[Request]) -> None:
    """`agents` has a request with each agent's own settings. One that is accepted costs a few tokens."""
    trials: dict[tuple[str, str], Request] = {}
    for request in agents:
        limit = request.max_tokens if request.max_tokens > SAFE_LIMIT else SHORT_REPLY
        trial = replace(request, system="", user="Say OK.", max_tokens=limit)
        trials.setdefault((gate.roster.provider(trial).identity, repr(replace(trial, agent=None))), trial)
    agents_models = {identity for identity, _ in trials}
    if len(trials) == 1:  # The run's first call finds it out as cheaply.
        trials.clear()
    for role in get_args(Role):
        trial = Request(role, "", "Say OK.", SHORT_REPLY)
        if role != "agent" and (identity := gate.roster.provider(trial).identity) not in agents_models:
            trials.setdefault((identity, ""), trial)
    for trial in trials.values():
        provider = gate.roster.provider(trial)
        is_plain = trial == Request(trial.role, "", trial.user, SHORT_REPLY, agent=trial.agent)
        if hasattr(provider, "check") and (getattr(provider, "effort", None) or not is_plain):
            try:
                gate.try_out(trial)
            except UnansweredError as error:
                whose = f"agent {trial.agent}" if trial.agent else f"the {trial.role}"
                raise InputError(f"The model does not take the settings of {whose}. {error}") from None
