"""Read the options that say which model plays each role and agent, where it is, and how hard it thinks."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import get_args

from mapro_core.errors import InputError
from mapro_core.models.calls import Effort, Role
from mapro_core.models.prices import parse_price
from mapro_core.pipeline.checks import suggestion
from mapro_core.pipeline.graph import Pipeline
from mapro_core.runs.setup import Model, Models

Named = str | Sequence[str] | Mapping[str, str] | None
"""An option that is repeated as NAME=VALUE, or in Python a dict."""

UNNAMED = ""  # the name of a value that is given without one
JUDGING: tuple[Role, ...] = ("judge", "critic", "blamer")
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """Each field is the command's option of that name, with underscores for dashes."""

    base_url: str | None = None
    api_key_env: str | None = None
    header: Named = None
    price: Named = None
    effort: Named = None
    model_for: Mapping[str, str | Model] | Sequence[str] | None = None
    judge_model: str | Model | None = None
    mutator_model: str | Model | None = None

    def models(
        self, main: str | Model, pipeline: Pipeline, others: Sequence[Model] = (), to_try: Sequence[str | Model] = ()
    ) -> Models:
        """`others` are models that the command uses besides, for which a price may be given too."""
        # A price that names no model is that of today's, and not of the models to try.
        named_prices = replace(self, price={spec: price for spec, price in _pairs(self.price).items() if spec})
        choices = tuple(dict.fromkeys(named_prices.placed(spec, main) for spec in to_try))
        return self._with_named_models(Models(self.placed(main, main), choices=choices), main, pipeline, others)

    def changed(self, models: Models, pipeline: Pipeline) -> Models:
        """A run's models, with each option that is given in place of what the run had."""
        main, prices, efforts = models.default, _pairs(self.price), _pairs(self.effort)
        merged = replace(
            self,
            base_url=self.base_url or main.base_url,
            api_key_env=self.api_key_env or main.api_key_env,
            header=self.header or main.headers,
        )

        def change(model: Model) -> Model:
            if (model.provider, model.base_url) == (main.provider, main.base_url):
                model = replace(
                    model,
                    base_url=merged.base_url,
                    api_key_env=self.api_key_env or model.api_key_env,
                    headers=_headers(self.header) or model.headers,
                )
            if price := prices.get(model.spec) or (prices.get(UNNAMED) if model.spec == main.spec else None):
                model = replace(model, price=parse_price(price))
            return replace(model, effort=None) if UNNAMED in efforts else model  # The new one for all replaces it.

        return merged._with_named_models(models.mapped(change), main, pipeline)

    def placed(self, spec: str | Model, main: str | Model) -> Model:
        """The endpoint, key and headers of the `main` model serve every model of its provider, and no other."""
        if isinstance(spec, Model):
            return spec
        main = main.spec if isinstance(main, Model) else main
        model, prices = Model(spec.strip()), _pairs(self.price)
        if model.provider == Model(main).provider and not model.simulated:
            model = replace(model, base_url=self.base_url, api_key_env=self.api_key_env, headers=_headers(self.header))
        price = prices.get(model.spec) or (prices.get(UNNAMED) if spec == main or model.base_url else None)
        return replace(model, price=parse_price(price)) if price else model

    def _with_named_models(
        self, base: Models, main: str | Model, pipeline: Pipeline, others: Sequence[Model] = ()
    ) -> Models:
        placed = partial(self.placed, main=main)
        roles, agents = dict(base.roles), dict(base.agents)
        if self.judge_model:
            roles.update(dict.fromkeys(JUDGING, placed(self.judge_model)))
        if self.mutator_model:
            roles["mutator"] = placed(self.mutator_model)
        named = self.model_for if isinstance(self.model_for, Mapping) else _pairs(self.model_for)
        for name, spec in named.items():
            if not name:
                raise InputError(f"--model-for {spec} names no agent or role. Write it as NAME=SPEC.")
            if role := _role(name, pipeline):
                roles[role] = placed(spec)
            else:
                agents[name] = placed(spec)
        models = replace(base, roles=roles, agents=agents)
        specs = {model.spec for model in (*models.distinct, *others)}
        if unused := set(_pairs(self.price)) - specs - {UNNAMED}:
            raise InputError(f"--price names {min(unused)!r}, which is not one of the models given. Check the spec.")
        return _with_efforts(models, _pairs(self.effort), pipeline)


def _headers(given: Named) -> dict[str, str]:
    """Header names, and the variables that hold their values. A mistake may be the secret itself, so is not quoted."""
    found = _pairs(given)
    if not all(_HEADER.fullmatch(name) and _VARIABLE.fullmatch(variable) for name, variable in found.items()):
        raise InputError(
            "--header takes a header's name and the environment variable that holds its value, such as "
            "X-Team=MY_TEAM. Put the value in a variable, so that it is never stored."
        )
    return found


def _with_efforts(models: Models, given: Mapping[str, str], pipeline: Pipeline) -> Models:
    """An agent's effort outranks its role's, and a role's outranks the one for all."""
    efforts = {name: _effort(level) for name, level in given.items()}
    if for_all := efforts.pop(UNNAMED, None):
        models = models.mapped(lambda model: replace(model, effort=model.effort or for_all))
    roles, agents = dict(models.roles), dict(models.agents)
    for name, effort in efforts.items():
        if role := _role(name, pipeline):
            roles[role] = replace(models.playing(role), effort=effort)
            if role == "agent":
                agents = {agent: replace(model, effort=effort) for agent, model in agents.items()}
        elif name not in pipeline.names:
            known = (*pipeline.names, *get_args(Role))
            raise InputError(f"An effort is given for {name!r}, which is no agent or role. {suggestion(name, known)}")
    for agent in pipeline.agents:
        if own := efforts.get(agent.name):
            if agent.effort not in (None, own):
                raise InputError(
                    f"The pipeline file sets the effort of {agent.name} to {agent.effort}. Change it there."
                )
            agents[agent.name] = replace(models.playing("agent", agent.name), effort=own)
    choices = tuple(replace(model, effort=efforts.get("agent", model.effort)) for model in models.choices)
    return Models(models.default, roles, agents, choices)


def _effort(level: str) -> Effort:
    levels: tuple[Effort, ...] = get_args(Effort)
    for known in levels:
        if known == level.lower():
            return known
    raise InputError(f"There is no effort {level!r}. Choose from {', '.join(levels)}.")


def _role(name: str, pipeline: Pipeline) -> Role | None:
    """An agent with the name of a role is the agent."""
    return next((role for role in get_args(Role) if role == name and name not in pipeline.names), None)


def _pairs(given: Named) -> dict[str, str]:
    if isinstance(given, Mapping):
        return {str(name): str(value) for name, value in given.items()}
    texts = [given] if isinstance(given, str) else given
    parts = (text.rpartition("=") for text in texts or ())
    return {name.strip(): value.strip() for name, _, value in parts}
