"""Which model plays each role and agent, and at what price."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from mapro_core.errors import InputError
from mapro_core.models.budget import DEFAULT_CALLS, DEFAULT_COST, Caps
from mapro_core.models.calls import Provider, Reply, Request, Role
from mapro_core.models.cost import Cost
from mapro_core.models.moved_agents import moved_to
from mapro_core.models.prices import Price

USUAL_CONTEXT = 32_000  # tokens: what nearly every served model takes, for a provider that does not say


@dataclass(frozen=True)
class Roster:
    """`default` plays whatever `roles` and `agents` leave out.

    `prices` is by provider identity, and overrides the `price` attribute that a provider may have. `choices` are
    the models to which a search may move an agent, by spec.
    """

    default: Provider
    roles: Mapping[Role, Provider] = field(default_factory=dict)
    agents: Mapping[str, Provider] = field(default_factory=dict)
    prices: Mapping[str, Price] = field(default_factory=dict)
    choices: Mapping[str, Provider] = field(default_factory=dict)

    @property
    def providers(self) -> tuple[Provider, ...]:
        everyone = (self.default, *self.roles.values(), *self.agents.values(), *self.choices.values())
        return tuple({provider.identity: provider for provider in everyone}.values())

    @property
    def unpriced(self) -> tuple[str, ...]:
        return tuple(provider.identity for provider in self.providers if self.price(provider) is None)

    def provider(self, request: Request) -> Provider:
        return self.playing(request.role, request.agent)

    def playing(self, role: Role, agent: str | None = None) -> Provider:
        if role == "agent" and agent is not None:
            if spec := moved_to(agent):
                return self.choices[spec]
            if agent in self.agents:
                return self.agents[agent]
        return self.roles.get(role, self.default)

    def price(self, provider: Provider) -> Price | None:
        return self.prices.get(provider.identity) or getattr(provider, "price", None)

    def most(self, provider: Provider, request: Request) -> float:
        """The most that the request can cost, or 0 if the price is not known."""
        price = self.price(provider)
        return price.most(request, request.max_tokens) if price else 0.0

    def cost(self, provider: Provider, reply: Reply) -> Cost:
        price = self.price(provider)
        return Cost(1, reply.all_input_tokens + reply.output_tokens, price.cost(reply) if price else 0.0)

    def expected(self, role: Role, read: int, written: int, agent: str | None = None) -> Cost:
        """The cost of one call that reads and writes so many tokens."""
        return self.cost(self.playing(role, agent), Reply("", input_tokens=read, output_tokens=written))

    def model_name(self, agent: str) -> str:
        """Without its address, since advisers are told it."""
        return str(getattr(self.playing("agent", agent), "model", ""))

    def context(self, role: Role) -> int:
        return getattr(self.playing(role), "context", None) or USUAL_CONTEXT

    def caps(self, calls: int | None = None, cost: float | None = None) -> Caps:
        """The caps with their defaults. A cap on cost is refused unless every price is known."""
        if cost is not None and self.unpriced:
            raise InputError(
                f"A cap on cost needs the price of {', '.join(self.unpriced)}, which is not known. "
                "Give it in dollars per million input and output tokens (--price 3,15), or cap only the calls."
            )
        if cost is None and any(self.price(provider) for provider in self.providers):
            cost = DEFAULT_COST
        return Caps(DEFAULT_CALLS if calls is None else calls, cost)
