"""Find the words in a logged request and response, in the forms of the common SDKs."""

from typing import Any

from mapro_core.data.chat import Chat, is_chat, is_message, read_chat
from mapro_core.data.table import RowError, as_text
from mapro_core.data.traces.spans import parsed

_REPLY_FIELDS = ("output", "answer", "response", "result", "completion", "text", "content")


def chat_in(request: Any) -> Chat | None:
    """The messages of a call to a model. Raises RowError for those that are not whole, or not text."""
    value, system = parsed(request), None
    if isinstance(value, dict):
        system = value.get("system") or value.get("instructions")
        fields = ("messages", "contents", "input", "prompt", "prompts")
        value = next((value[field] for field in fields if value.get(field)), value if is_message(value) else None)
    if isinstance(value, list) and len(value) == 1 and not is_chat(value):
        value = value[0]  # LangChain logs a batch of one.
    if not value:
        return None
    if isinstance(value, str) and not value.startswith('[{"'):
        value = {"role": "user", "content": value}
    messages = [value] if isinstance(value, dict) else value
    if not isinstance(messages, list):
        raise RowError("its messages are cut short")
    return read_chat([*([{"role": "system", "content": system}] if system else []), *_spoken(messages)])


def reply_in(response: Any, levels: int = 5) -> str:
    """The reply's text, which is empty if the model only called tools."""
    value = parsed(response)
    match value:
        case {"choices": [{"message": inner}, *_]} | {"choices": [{"text": inner}, *_]} if levels:
            return inner if isinstance(inner, str) else reply_in(inner, levels - 1)
        case {"generations": [[inner, *_], *_]} | {"generations": [inner, *_]} if levels and isinstance(inner, dict):
            return reply_in(inner["message"], levels - 1) if inner.get("message") else as_text(inner.get("text"))
        case {"messages": [*_, inner]} if levels and is_chat([inner]):
            return reply_in(inner, levels - 1)
        case {"candidates": [{"content": {"parts": _} as inner}, *_]}:
            value = inner
        case {"output": list(items)} if is_chat(_spoken(items)):
            value = items
    messages = _spoken(value if isinstance(value, list) else [value])
    if is_chat(messages) or (messages and isinstance(messages[0], dict) and messages[0].get("role") == "assistant"):
        return _last_reply(messages)
    if isinstance(response, dict) and levels:
        if len(response) == 1 and (field := next(iter(response))) in _REPLY_FIELDS:
            return reply_in(response[field], levels - 1)
    elif isinstance(value, str) and value.startswith('[{"role"'):
        raise RowError("its messages are cut short")
    return as_text(response)


def root_reply_in(response: Any) -> str:
    """A function's result may hold the reply among other fields."""
    value = parsed(response)
    if isinstance(value, dict) and not is_message(value):
        response = next((value[field] for field in _REPLY_FIELDS if isinstance(value.get(field), str)), response)
    return reply_in(response)


def arguments_in(request: Any) -> dict[str, str]:
    """What the traced function was given, by name."""
    value = parsed(request)
    if isinstance(value, dict) and value.keys() == {"args", "kwargs"}:
        args = value["args"] if isinstance(value["args"], list) else []
        named = value["kwargs"] if isinstance(value["kwargs"], dict) else {}
        value = {f"input_{place + 1}" if place else "input": item for place, item in enumerate(args)} | named
    if isinstance(value, dict):
        return {name: text for name, item in value.items() if (text := as_text(item)).strip()}
    return {"input": request} if isinstance(request, str) and request.strip() else {}


def messages_among(request: Any) -> Any:
    """The conversation that the traced function was given, if any."""
    value = parsed(request)
    items = (value, *value.values()) if isinstance(value, dict) else (value,)
    return next((item for item in items if isinstance(item, list) and is_chat(item)), None)


def _spoken(messages: list[Any]) -> list[Any]:
    return [item for item in messages if not (isinstance(item, dict) and item.get("type") == "reasoning")]


def _last_reply(messages: list[Any]) -> str:
    """Several messages that each say why they ended are rival choices, of which the first counts."""
    are_rivals = isinstance(messages[0], dict) and "finish_reason" in messages[0]
    chat = read_chat(messages[:1] if are_rivals else messages)
    return chat.turns[-1].text if chat.ends_with_reply else ""
