"""A model call as the user's code made it, whichever API it used."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

from mapro_core.errors import InputError
from mapro_core.models.calls import Effort, Message, Request, ToolSpec

Json = dict[str, Any]


@dataclass(frozen=True)
class Call:
    """A setting that is None is left to the agent in the pipeline file. `forced` is a tool that must be called."""

    system: str
    messages: tuple[Message, ...]
    model: str = ""
    tools: tuple[ToolSpec, ...] = ()
    forced: ToolSpec | None = None
    max_tokens: int | None = None
    temperature: float | None = None
    schema: Mapping[str, Any] | None = None
    effort: Effort | None = None
    stops: tuple[str, ...] = ()

    def request(self, declared: Request) -> Request:
        """`declared` holds the agent's settings. The arguments of a forced tool are asked for as a structured reply."""
        users = [place for place, message in enumerate(self.messages) if message.role == "user"]
        if not users:
            raise InputError(f"Your code sent agent {declared.agent!r} no user message. Send at least one.")
        return replace(
            declared,
            system=self.system,
            earlier=self.messages[: users[-1]],
            user=self.messages[users[-1]].text,
            later=self.messages[users[-1] + 1 :],
            tools=() if self.forced else self.tools,
            max_tokens=self.max_tokens or declared.max_tokens,
            temperature=declared.temperature if self.temperature is None else self.temperature,
            schema=self.forced.parameters if self.forced else self.schema or declared.schema,
            effort=self.effort or declared.effort,
        )


def text_of(content: str | Sequence[Json] | None) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    for part in content:
        if part["type"] != "text":
            raise unsupported(f"content of the type {part['type']!r}", "Send text only.")
    return "\n".join(part["text"] for part in content)


def forced_tool(tools: Sequence[ToolSpec], name: str | None) -> ToolSpec:
    """The tool of this name or, where any tool will do, the only one."""
    allowed = [tool for tool in tools if name in (None, tool.name)]
    if len(allowed) != 1:
        raise unsupported("a tool_choice that forces a choice among tools", "Use auto, or name one of the tools.")
    return allowed[0]


def effort_of(name: str | None) -> Effort | None:
    """The levels that lie outside ours count as the nearest."""
    nearest: dict[str, Effort] = {level: level for level in get_args(Effort)}
    nearest |= {"minimal": "low", "xhigh": "high", "max": "high"}
    return nearest[name] if name else None


def unsupported(what: str, remedy: str) -> InputError:
    return InputError(f"Your code sent {what}, which MAPRO cannot pass on. {remedy}")
