"""Read a list of chat messages, as the common APIs, trainers and tracing tools write them."""

import re
from dataclasses import dataclass
from typing import Any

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
    """`turns` are what the user and the assistant said. `last` is the final message, as the file has it."""

    system: str
    turns: tuple[ChatTurn, ...]
    last: Record
    uses_tools: bool
    ends_with_reply: bool
    ends_with_user: bool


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
    if not isinstance(value, list):
        raise RowError('the messages are not valid JSON. Write them as [{"role": "user", "content": "..."}].')
    messages = [_unwrapped(message) for message in value]
    system, turns = [], []
    uses_tools = is_reply = is_question = False
    for number, message in enumerate(messages, 1):
        role = _role(message) if isinstance(message, dict) else None
        if role is None:
            raise RowError(f"message {number} has no known role. Use user, assistant, system or tool.")
        parts = [] if role == "tool" else _parts(message)
        text = _text(parts)
        is_tool_step = role == "tool" or _calls_tools(message, parts)
        is_question = role == "user" and bool(text.strip())
        is_spoken = role == "assistant" and bool(text.strip())
        is_reply = is_spoken and not is_tool_step
        uses_tools = uses_tools or is_tool_step
        if role == "system":
            system.append(text)
        elif is_question or is_spoken:
            turns.append(ChatTurn("user" if is_question else "assistant", text))
    return Chat("\n\n".join(system), tuple(turns), messages[-1], uses_tools, is_reply, is_question)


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
    return content if isinstance(content, list) else [content if isinstance(content, str) else as_text(content)]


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
    return bool(message.get("tool_calls") or message.get("function_call")) or any(
        _kinds(part) & _TOOL_PARTS for part in parts
    )
