"""One model call, its reply, and the interfaces on either side of the gate."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

Role = Literal["agent", "judge", "critic", "blamer", "mutator", "grader"]
Stop = Literal["done", "cut off", "refused"]
Fate = Literal["busy", "rejected", "lost", "unsent"]
Effort = Literal["none", "low", "medium", "high"]
Cause = Literal["provider", "rejected", "flagged", "context", "thinking", "metric"]
"""Why a row is unscored."""


@dataclass(frozen=True)
class ToolSpec:
    """`parameters` is a JSON schema."""

    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True)
class ToolCall:
    """`arguments` is what the model wrote, which should be a JSON object and may not be."""

    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class Message:
    """An assistant's turn may call tools, and a tool's turn answers the call that `call_id` names.

    `native` is the turn as JSON in the provider's own form. A model that thinks between tool calls needs it back.
    """

    role: Literal["user", "assistant", "tool"]
    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    native: str = ""


@dataclass(frozen=True)
class Request:
    """`earlier` holds the turns of a conversation that come before `user`, its last, and `later` the tool calls and
    results that have followed. `max_tokens` limits the answer, and not the thinking before it.

    `draw` tells apart requests that are the same but want independent replies; it is never sent. A new field needs a
    default, so that the replies already stored keep their keys.
    """

    role: Role
    system: str
    user: str
    max_tokens: int = 2048
    temperature: float | None = None
    schema: Mapping[str, Any] | None = None
    agent: str | None = None
    draw: int = 0
    earlier: tuple[Message, ...] = ()
    later: tuple[Message, ...] = ()
    tools: tuple[ToolSpec, ...] = ()
    effort: Effort | None = None
    room: int = 0  # The part of `max_tokens` that the gate added for thinking.

    @property
    def messages(self) -> tuple[Message, ...]:
        return (*self.earlier, Message("user", self.user), *self.later)

    @property
    def asker(self) -> str:
        """For messages: such as "agent reader" or "the judge"."""
        return f"agent {self.agent}" if self.agent else f"the {self.role}"

    @property
    def text(self) -> str:
        """All that the model reads."""
        tools = [tool.name + tool.description + json.dumps(tool.parameters, default=dict) for tool in self.tools]
        calls = [call.name + call.arguments for message in self.messages for call in message.tool_calls]
        return "".join([self.system, *tools, *(message.text for message in self.messages), *calls])


@dataclass(frozen=True)
class Reply:
    """`input_tokens` leaves out the tokens read from or written to the provider's prompt cache.

    `output_tokens` includes the `thinking_tokens`, which are 0 where the provider does not count them apart. `refusal`
    is the provider's reason for one, and `native` is as in `Message`. `seconds` is how long the call took, if known.
    """

    text: str
    stop: Stop = "done"
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    thinking: str = ""
    thinking_tokens: int = 0
    refusal: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    native: str = ""
    seconds: float | None = field(default=None, compare=False)

    @property
    def all_input_tokens(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens

    def as_message(self) -> Message:
        return Message("assistant", self.text, self.tool_calls, native=self.native)


class UnansweredError(Exception):
    """This one request has no answer that says anything about the prompt. Whatever needed it is unscored.

    `billed` is the reply that was thrown away, if there was one.
    """

    def __init__(self, message: str = "", cause: Cause = "provider", billed: Reply | None = None) -> None:
        super().__init__(message)
        self.cause = cause
        self.billed = billed


class TransientError(Exception):
    """One attempt failed in a way that another may not.

    `fate` is "busy" if the server takes no requests for now, "rejected" if it answered with another error, "lost" if
    the request went out and no answer came back, so that it may have been billed, and "unsent" if the server was never
    reached. `wait` is the server's Retry-After. `billed` is the reply that was thrown away, if there was one, and
    `brief` says what happened in a word or two.
    """

    def __init__(
        self,
        message: str,
        fate: Fate = "rejected",
        wait: float | None = None,
        *,
        billed: Reply | None = None,
        brief: str = "failing",
    ) -> None:
        super().__init__(message)
        self.fate = fate
        self.wait = wait
        self.billed = billed
        self.brief = brief


class Provider(Protocol):
    """One model at one endpoint.

    It may also have a `model` name, a `price`, a `context` in tokens, an `effort` for all its requests, and
    `likely_thinks`.
    """

    @property
    def identity(self) -> str:
        """The endpoint and model, as they enter the cache key. Never holds a key."""

    def send(self, request: Request) -> Reply:
        """Make one attempt. Raise TransientError to be retried, UnansweredError not to be, and MaproError to halt."""


class Remote(ABC):
    """A provider whose model is on a server, which may be down, reject a setting, or bill for hidden thinking."""

    effort: str | None

    @abstractmethod
    def check(self) -> None:
        """Raise MaproError if the server is down, or the address, key, headers or model are wrong. Costs nothing."""


class Client(Protocol):
    """What the rest of the product calls. Safe to call from many threads."""

    def ask(self, request: Request) -> Reply:
        """Answer from the cache or the role's model. Only UnansweredError is for the caller to catch."""


def model_name(provider: Provider) -> str:
    return str(getattr(provider, "model", provider.identity))
