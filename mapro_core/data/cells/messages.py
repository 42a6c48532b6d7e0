"""Read a list of chat messages, as the common APIs, trainers and tracing tools write them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from mapro_core.data.rows import ChatTurn
from mapro_core.data.table import Record, RowError, as_text, structured

ROLES = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "gpt", "model", "bot", "chatbot", "agent"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function", "functioncall", "functioncalloutput", "observation"), "tool"),
}
_ROLE_FIELDS = ("role", "from", "speaker", "sender", "author", "type")
_TEXT_FIELDS = ("content", "value", "text", "parts", "message")
_ROLE_AND_TEXT_FIELDS = frozenset({*_ROLE_FIELDS, *_TEXT_FIELDS})
_TOOL_PARTS = frozenset(
    {
        "tool_use",
        "tool_result",
        "tool_call",
        "tool_call_response",
        "server_tool_call",
        "server_tool_call_response",
        "functionCall",
        "functionResponse",
    }
)
_THINKING_PARTS = frozenset({"thinking", "redacted_thinking", "reasoning"})
_SPELLED_CHAT = re.compile(r"""\[\s*\{.*?["'](?:role|from)["']\s*:\s*["'](?:user|human|system)["']""", re.DOTALL)


@dataclass(frozen=True)
class Chat:
    """`turns` are what the user and the assistant said. `last_fields` are the last message's other fields."""

    system: str
    turns: tuple[ChatTurn, ...]
    last_fields: Record
    uses_tools: bool
    ends_with_reply: bool
    ends_with_user: bool


class _Message(NamedTuple):
    role: str
    text: str
    is_tool_step: bool
    fields: Record

    @property
    def turn(self) -> ChatTurn | None:
        """None unless the user or the assistant said something in words."""
        if self.role not in ("user", "assistant") or not self.text.strip():
            return None
        return ChatTurn("user" if self.role == "user" else "assistant", self.text)


def is_chat(cell: Any) -> bool:
    """Whether the cell is a list of messages, or spells one."""
    value = structured(cell)
    if isinstance(value, str):
        return bool(_SPELLED_CHAT.match(value))
    return isinstance(value, list) and bool(value) and is_message(_unwrapped(value[0]))


def is_message(value: Any) -> bool:
    if not isinstance(value, dict) or not any(field in value for field in _TEXT_FIELDS):
        return False
    return _role(value) is not None or value.keys() == {"role", "content"}


def read_chat(cell: Any) -> Chat:
    value = structured(cell)
    if not isinstance(value, list) or not value:
        raise RowError('the messages are not valid JSON. Write them as [{"role": "user", "content": "..."}].')
    messages = [_message(number, _unwrapped(written)) for number, written in enumerate(value, 1)]
    last = messages[-1]
    return Chat(
        system="\n\n".join(message.text for message in messages if message.role == "system"),
        turns=tuple(turn for message in messages if (turn := message.turn)),
        last_fields={name: field for name, field in last.fields.items() if name not in _ROLE_AND_TEXT_FIELDS},
        uses_tools=any(message.is_tool_step for message in messages),
        ends_with_reply=last.role == "assistant" and last.turn is not None and not last.is_tool_step,
        ends_with_user=last.role == "user" and last.turn is not None,
    )


def last_user_turn(turns: Sequence[ChatTurn]) -> int | None:
    return max((index for index, turn in enumerate(turns) if turn.role == "user"), default=None)


def as_messages(earlier: Iterable[ChatTurn], question: str) -> list[dict[str, str]]:
    """A conversation in the form that `read_chat` reads."""
    return [{"role": turn.role, "content": turn.text} for turn in (*earlier, ChatTurn("user", question))]


def _message(number: int, fields: Any) -> _Message:
    role = _role(fields) if isinstance(fields, dict) else None
    if role is None:
        raise RowError(f"message {number} has no known role. Use user, assistant, system or tool.")
    if role == "tool":
        return _Message(role, "", True, fields)
    parts = _parts(fields)
    return _Message(role, _text(parts), _calls_tools(fields, parts), fields)


def _unwrapped(message: Any) -> Any:
    """LangChain writes a message as a pair, or puts its fields under `data` or `kwargs`."""
    if isinstance(message, list) and len(message) == 2 and message[0] in ("system", "user", "human", "assistant", "ai"):
        return {"role": message[0], "content": message[1]}
    if isinstance(message, dict):
        if isinstance(message.get("data"), dict):
            return {**message["data"], **message}
        if isinstance(message.get("kwargs"), dict) and isinstance(message.get("id"), list) and message["id"]:
            return {**message["kwargs"], "role": str(message["id"][-1]).removesuffix("Message")}
    return message


def _role(message: Record) -> str | None:
    named = next((message[field] for field in _ROLE_FIELDS if message.get(field)), "")
    return ROLES.get(named.strip().lower().replace("_", "")) if isinstance(named, str) else None


def _parts(message: Record) -> list[Any]:
    content: Any = next((message[field] for field in _TEXT_FIELDS if message.get(field) is not None), [])
    return content if isinstance(content, list) else [as_text(content)]


def _kinds(part: Any) -> set[str]:
    """A part's type, or the names of its fields where it states none."""
    if not isinstance(part, dict):
        return set()
    return {str(part["type"])} if "type" in part else {field for field in part if part[field] is not None}


def _text(parts: list[Any]) -> str:
    texts = []
    for part in parts:
        if isinstance(part, str):
            texts.append(part)
        elif _kinds(part) & (_TOOL_PARTS | _THINKING_PARTS):
            continue
        elif isinstance(part, dict) and isinstance(part.get("text"), str):
            texts.append(part["text"])
        elif isinstance(part, dict) and part.get("type") == "text" and isinstance(part.get("content"), str):
            texts.append(part["content"])
        else:
            raise RowError("a message holds an image or another part that is not text. Agents read text: remove it.")
    return "\n".join(texts)


def _calls_tools(message: Record, parts: list[Any]) -> bool:
    has_calls = bool(message.get("tool_calls") or message.get("function_call"))
    return has_calls or any(_kinds(part) & _TOOL_PARTS for part in parts)
