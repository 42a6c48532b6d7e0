"""Find a setting that a model rejects before any other agent's calls are paid for."""

from collections.abc import Iterable
from dataclasses import replace
from typing import get_args

from mapro_core.errors import InputError
from mapro_core.models.calls import Remote, Request, Role, UnansweredError
from mapro_core.models.gate import Gate
from mapro_core.models.roster import Roster

QUESTION = "Say OK."
SHORT_REPLY = 16  # The fewest tokens that every API allows.
SAFE_LIMIT = 4096  # Every model may write this many, so only a higher limit needs trying.


def check_settings(gate: Gate, agents: Iterable[Request]) -> None:
    """`agents` has a request with each agent's own settings. One that is accepted costs a few tokens."""
    for trial in _trials(gate.roster, agents):
        provider = gate.roster.provider(trial)
        has_settings = trial != Request(trial.role, "", QUESTION, SHORT_REPLY, agent=trial.agent)
        if isinstance(provider, Remote) and (provider.effort or has_settings):
            try:
                gate.try_out(trial)
            except UnansweredError as error:
                raise InputError(f"The model does not take the settings of {trial.asker}. {error}") from None


def _trials(roster: Roster, agents: Iterable[Request]) -> list[Request]:
    """A short request for each set of settings that agents use on a model, and for each model that no agent uses."""
    of_agents: dict[tuple[str, str], Request] = {}
    for request in agents:
        limit = request.max_tokens if request.max_tokens > SAFE_LIMIT else SHORT_REPLY
        trial = replace(request, system="", user=QUESTION, max_tokens=limit)
        settings = repr(replace(trial, agent=None))
        of_agents.setdefault((roster.provider(trial).identity, settings), trial)
    # With one set of settings, the run's first call finds it out as cheaply.
    trials = list(of_agents.values()) if len(of_agents) > 1 else []
    models = {model for model, _ in of_agents}
    for role in get_args(Role):
        model = roster.playing(role).identity
        if role != "agent" and model not in models:
            models.add(model)
            trials.append(Request(role, "", QUESTION, SHORT_REPLY))
    return trials
