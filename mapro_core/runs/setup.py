"""The one typed record of how a run is set up. It never holds a key."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import PureWindowsPath

from pydantic import TypeAdapter
from pydantic_core import PydanticSerializationError

from mapro_core.data.rows import Splits
from mapro_core.errors import InputError
from mapro_core.execution.functions import is_reference
from mapro_core.execution.tools.toolbox import TIMEOUT_SECONDS
from mapro_core.models.budget import DEFAULT_CALLS
from mapro_core.models.calls import Role
from mapro_core.models.concurrency import DEFAULT_CONCURRENCY
from mapro_core.models.cost import Cost
from mapro_core.models.ledger import Spend
from mapro_core.models.prices import Price
from mapro_core.pipeline.formats.source import Source
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.tools import with_tool_nodes
from mapro_core.search.fitted_refinements import FittedRefinement
from mapro_core.search.task import Options, Task

SMALL_PRACTICE = "practice:small"


@dataclass(frozen=True)
class Model:
    """A model and where to reach it. `price` is for a model whose price is not listed.

    `headers` maps a header's name to the environment variable that holds its value. `effort` is how hard it thinks.
    """

    spec: str
    base_url: str | None = None
    api_key_env: str | None = None
    price: Price | None = None
    headers: Mapping[str, str] = field(default_factory=dict, hash=False)
    effort: str | None = None

    @property
    def provider(self) -> str:
        return self.spec.partition(":")[0].strip().lower()

    @property
    def simulated(self) -> bool:
        return self.spec.strip().lower() in ("practice", SMALL_PRACTICE)


@dataclass(frozen=True)
class Models:
    """`default` plays every role and agent that is not given a model of its own. A search may move an agent to any of
    the `choices`.
    """

    default: Model
    roles: Mapping[Role, Model] = field(default_factory=dict)
    agents: Mapping[str, Model] = field(default_factory=dict)
    choices: tuple[Model, ...] = ()

    @property
    def distinct(self) -> tuple[Model, ...]:
        return tuple(dict.fromkeys((self.default, *self.roles.values(), *self.agents.values(), *self.choices)))

    @property
    def simulated(self) -> bool:
        return any(model.simulated for model in self.distinct)

    def playing(self, role: Role, agent: str | None = None) -> Model:
        own = self.agents.get(agent or "") if role == "agent" else None
        return own or self.roles.get(role, self.default)

    def mapped(self, change: Callable[[Model], Model]) -> "Models":
        """The same roles and agents, with `change` applied to every model."""
        return Models(
            change(self.default),
            {role: change(model) for role, model in self.roles.items()},
            {agent: change(model) for agent, model in self.agents.items()},
            tuple(map(change, self.choices)),
        )


@dataclass(frozen=True)
class Setup:
    """What to optimize, with which models, and under which caps at the start.

    With no `max_cost` the cap is $5 where a price is known. `executor` names the user's own function.
    Each of `tools` is the path of a Python file, or an MCP server: its URL, or "mcp:" and the command that starts it.
    """

    source: Source
    metric: str
    models: Models
    options: Options = field(default_factory=Options)
    max_calls: int = DEFAULT_CALLS
    max_cost: float | None = None
    concurrency: int = DEFAULT_CONCURRENCY
    executor: str | None = None
    knowledge: bool = True
    tools: tuple[str, ...] = ()
    tool_timeout: float = TIMEOUT_SECONDS

    # The workspace fills in the rest.
    refinements: tuple[FittedRefinement, ...] = ()  # the knowledge base's entries that the run had
    scoring: int = 1  # the version of the scoring rule under which the run began
    earlier_steps: int | None = None  # how many steps the run had when that rule was replaced
    rollout_calls: int = 1
    probe_calls: int = 1
    inherited: int = 0  # the steps that a branch took over from another run
    recorded: bool = False  # opened from a file, so it can be read but makes no calls
    recorded_spend: Mapping[Role, Spend] = field(default_factory=dict)
    recorded_grader_notes: tuple[str, ...] = ()  # how far its grader had been measured when it was saved
    reference: Cost | None = None  # what it took to get the outputs that serve as targets, if the rows had none

    @property
    def pipeline(self) -> Pipeline:
        return self.source.pipeline

    @property
    def simulated(self) -> bool:
        return self.models.simulated

    @property
    def agent_models(self) -> dict[str, str]:
        """By agent that has a prompt, the spec of the model that it was given."""
        return {name: self.models.playing("agent", name).spec for name, text in self.pipeline.prompts.items() if text}

    @property
    def moves(self) -> dict[str, tuple[str, ...]]:
        """By agent that may move, the specs of the models to try."""
        own = self.agent_models
        others = {name: tuple(m.spec for m in self.models.choices if m.spec != spec) for name, spec in own.items()}
        return {name: specs for name, specs in others.items() if specs}

    def task(self, splits: Splits) -> Task:
        searched = with_tool_nodes(self.pipeline)
        return Task(searched, splits, self.options, self.rollout_calls, self.probe_calls, self.refinements, self.moves)

    def portable(self) -> "Setup":
        """For a file that others get: with no endpoint, header, source of tools or folder of this machine."""
        models = self.models.mapped(lambda model: Model(model.spec, effort=model.effort))
        return replace(
            self,
            models=models,
            metric=_without_folder(self.metric),
            executor=self.executor and _without_folder(self.executor),
            tools=(),
        )

    def to_json(self) -> str:
        try:
            return _codec().dump_json(self).decode()
        except PydanticSerializationError as error:
            named = [self.metric, self.executor or "", *self.tools, *self.source.files]
            odd = next((text for text in named if not text.isprintable() and "\n" not in text), "The set-up")
            raise InputError(f"{odd} cannot be stored with a run, since it is not UTF-8 text. Rename it.") from error

    @staticmethod
    def from_json(text: str) -> "Setup":
        return _codec().validate_json(text)


def _without_folder(spec: str) -> str:
    return PureWindowsPath(spec).name if is_reference(spec) else spec  # This path type knows both separators.


@cache
def _codec() -> TypeAdapter[Setup]:
    return TypeAdapter(Setup)
