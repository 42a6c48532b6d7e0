"""Which model plays each role and agent, and at what price."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from mapro_core.errors import InputError
from mapro_core.models.budget import DEFAULT_CALLS, DEFAULT_COST, Caps
from mapro_core.models.calls import Provider, Request, Role
from mapro_core.models.prices import Price


@dataclass(frozen=True)
class Roster:
    """`default` plays whatever `roles` and `agents` leave out.

    `prices` is by provider identity, and overrides the `price` attribute that a provider may have.
    """

    default: Provider
    roles: Mapping[Role, Provider] = field(default_factory=dict)
    agents: Mapping[str, Provider] = field(default_factory=dict)
    prices: Mapping[str, Price] = field(default_factory=dict)

    @property
    def providers(self) -> tuple[Provider, ...]:
        everyone = (self.default, *self.roles.values(), *self.agents.values())
        return tuple({provider.identity: provider for provider in everyone}.values())

    @property
    def unpriced(self) -> tuple[str, ...]:
        return tuple(provider.identity for provider in self.providers if self.price(provider) is None)

    def provider(self, request: Request) -> Provider:
        if request.role == "agent" and request.agent is not None and request.agent in self.agents:
            return self.agents[request.agent]
        return self.roles.get(request.role, self.default)

    def price(self, provider: Provider) -> Price | None:
        return self.prices.get(provider.identity) or getattr(provider, "price", None)

    def most(self, provider: Provider, request: Request) -> float:
        """The most that the request can cost, or 0 if the price is not known."""
        price = self.price(provider)
        limit = provider.output_limit(request) if hasattr(provider, "output_limit") else request.max_tokens
        return price.most(request, limit) if price else 0.0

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
