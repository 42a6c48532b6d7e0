"""What a model costs. An unknown price is None, never 0."""

import json
import math
from dataclasses import dataclass, field, replace
from typing import Any

from mapro_core.errors import InputError
from mapro_core.models.calls import Reply, Request

MILLION = 1_000_000
CACHE_WRITE_FACTOR = 1.25  # Anthropic's
FRAMING_TOKENS = 300  # What a provider may add around the messages, such as its own words about a schema.


@dataclass(frozen=True)
class Price:
    """Dollars per million tokens. Unless given, a cache read costs as input does, and a cache write a quarter more.

    `long` is the price that applies instead to a prompt of more than so many tokens.
    """

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None
    long: "tuple[int, Price] | None" = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        rates = (self.input, self.output, self.cache_read, self.cache_write)
        if not all(rate is None or 0 <= rate < math.inf for rate in rates):
            raise InputError("A price must be a number of dollars per million tokens, 0 or more.")

    def cost(self, reply: Reply) -> float:
        if self.long:
            threshold, dearer = self.long
            if reply.all_input_tokens > threshold:
                return dearer.cost(reply)
        read = self.input if self.cache_read is None else self.cache_read
        written = self.input * CACHE_WRITE_FACTOR if self.cache_write is None else self.cache_write
        cached = reply.cache_read_tokens * read + reply.cache_write_tokens * written
        return (reply.input_tokens * self.input + reply.output_tokens * self.output + cached) / MILLION

    def most(self, request: Request, output_limit: int) -> float:
        """A bound on the request's cost: no token is shorter than a byte."""
        text = request.text + (json.dumps(request.schema, default=dict) if request.schema else "")
        tokens = len(text.encode(errors="replace")) + FRAMING_TOKENS
        plain = Reply("", input_tokens=tokens, output_tokens=output_limit)
        written = Reply("", cache_write_tokens=tokens, output_tokens=output_limit)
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
    """The price in the `genai-prices` table, which is read offline."""
    from genai_prices import Usage, calc_price

    try:
        listed = calc_price(Usage(), model, provider_id=provider).model_price
    except LookupError:
        return None
    rates = [getattr(listed, f"{kind}_mtok", None) for kind in ("input", "output", "cache_read", "cache_write")]
    if None in rates[:2]:
        return None
    # A rate is a number, or a base with dearer tiers for long prompts.
    tiers = [getattr(rate, "tiers", None) for rate in rates]
    base: list[Any] = [None if rate is None else float(getattr(rate, "base", rate)) for rate in rates]
    top: list[Any] = [float(steps[-1].price) if steps else rate for steps, rate in zip(tiers, base, strict=True)]
    starts = [steps[0].start for steps in tiers if steps]
    return replace(Price(*base), long=(min(starts), Price(*top)) if starts else None)
