"""What a model costs. An unknown price is None, never 0."""

import json
import math
from dataclasses import dataclass

from mapro_core.errors import InputError
from mapro_core.models.calls import Reply, Request

MILLION = 1_000_000
FRAMING_TOKENS = 300  # What a provider may add around the messages, such as its own words about a schema.


@dataclass(frozen=True)
class Price:
    """Dollars per million tokens. Unless given, a cache read costs as input does, and a cache write a quarter more."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None

    def __post_init__(self) -> None:
        if not all(rate is None or 0 <= rate < math.inf for rate in vars(self).values()):
            raise InputError("A price must be a number of dollars per million tokens, 0 or more.")

    def cost(self, reply: Reply) -> float:
        read = self.input if self.cache_read is None else self.cache_read
        written = self.input * 1.25 if self.cache_write is None else self.cache_write
        cached = reply.cache_read_tokens * read + reply.cache_write_tokens * written
        return (reply.input_tokens * self.input + reply.output_tokens * self.output + cached) / MILLION

    def most(self, request: Request) -> float:
        """A bound on the request's cost: no token is shorter than a byte."""
        text = request.system + request.user + (json.dumps(request.schema, default=dict) if request.schema else "")
        tokens = len(text.encode(errors="replace")) + FRAMING_TOKENS
        plain = Reply("", input_tokens=tokens, output_tokens=request.max_tokens)
        written = Reply("", cache_write_tokens=tokens, output_tokens=request.max_tokens)
        return max(self.cost(plain), self.cost(written))


FREE = Price(0, 0)


def parse_price(text: str) -> Price:
    """Read "INPUT,OUTPUT", or "INPUT,OUTPUT,CACHE_READ,CACHE_WRITE"."""
    try:
        return Price(*(float(rate.strip().removeprefix("$")) for rate in text.split(",")))
    except (TypeError, ValueError):
        raise InputError(
            f"The price {text!r} cannot be read. Give dollars per million input and output tokens, such as 3,15."
        ) from None


def listed_price(provider: str, model: str) -> Price | None:
    """The price in the `genai-prices` table, which is read offline, for prompts of ordinary length."""
    from genai_prices import Usage, calc_price

    def rate(**tokens: int) -> float:
        return float(calc_price(Usage(**tokens), model, provider_id=provider).total_price) * 1000

    try:
        price = Price(
            rate(input_tokens=1000),
            rate(output_tokens=1000),
            rate(input_tokens=1000, cache_read_tokens=1000),
            rate(input_tokens=1000, cache_write_tokens=1000),
        )
    except LookupError:
        return None
    return price if price.input and price.output else None
