"""Find the words in a logged request and response, in the forms of the common SDKs."""

from typing import Any

from mapro_core.data.cells.messages import Chat, is_chat, is_message, read_chat
from mapro_core.data.table import RowError, as_list, as_text
from mapro_core.data.traces.spans import parsed

_CUT_SHORT = "its messages are cut short"
_REQUEST_FIELDS = ("messages", "contents", "input", "prompt", "prompts")
_REPLY_FIELDS = ("output", "answer", "response", "result", "completion", "text", "content")


def chat_in(request: Any) -> Chat | None:
    """The messages of a call to a model. Raises RowError for those that are not whole, or not text."""
    value, system = parsed(request), None
    if isinstance(value, dict):
        system = value.get("system") or value.get("instructions")
        itself = value if is_message(value) else None
        value = next((value[field] for field in _REQUEST_FIELDS if value.get(field)), itself)
    if isinstance(value, list) and len(value) == 1 and not is_chat(value):
        value = value[0]  # LangChain logs a batch of one.
    if not value:
        return None
    if isinstance(value, str) and not value.startswith('[{"'):
        value = {"role": "user", "content": value}
    messages = [value] if isinstance(value, dict) else value
    if not isinstance(messages, list):
        raise RowError(_CUT_SHORT)
    if system:
        messages = [{"role": "system", "content": system}, *messages]
    return read_chat(_without_reasoning(messages))


def reply_in(response: Any) -> str:
    """The reply's text, which is empty if the model only called tools."""
    value = parsed(response)
    match value:
        case {"choices": [{"message": inner}, *_]} | {"choices": [{"text": inner}, *_]}:  # OpenAI's chat completions
            return inner if isinstance(inner, str) else reply_in(inner)
        case {"generations": [[dict(inner), *_], *_]} | {"generations": [dict(inner), *_]}:  # LangChain
            return reply_in(inner["message"]) if inner.get("message") else as_text(inner.get("text"))
        case {"messages": [*_, inner]} if is_chat([inner]):  # LangGraph
            return reply_in(inner)
        case {"candidates": [{"content": {"parts": _} as inner}, *_]}:  # Gemini
            value = inner
        case {"output": list(items)} if is_chat(_without_reasoning(items)):  # OpenAI's responses
            value = items
    messages = _without_reasoning(as_list(value))
    if is_chat(messages) or (messages and isinstance(messages[0], dict) and messages[0].get("role") == "assistant"):
        return _last_reply(messages)
    if isinstance(value, str) and value.startswith('[{"role"'):
        raise RowError(_CUT_SHORT)
    if isinstance(response, dict) and len(response) == 1:
        [(field, inner)] = response.items()
        if field in _REPLY_FIELDS:
            return reply_in(inner)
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
        value = {"input" if number == 1 else f"input_{number}": item for number, item in enumerate(args, 1)} | named
    if isinstance(value, dict):
        return {name: text for name, item in value.items() if (text := as_text(item)).strip()}
    return {"input": request} if isinstance(request, str) and request.strip() else {}


def messages_among(request: Any) -> Any:
    """The conversation that the traced function was given, if any."""
    value = parsed(request)
    items = (value, *value.values()) if isinstance(value, dict) else (value,)
    return next((item for item in items if isinstance(item, list) and is_chat(item)), None)


def _without_reasoning(messages: list[Any]) -> list[Any]:
    return [item for item in messages if not (isinstance(item, dict) and item.get("type") == "reasoning")]


def _last_reply(messages: list[Any]) -> str:
    """Several messages that each say why they ended are rival choices, of which the first counts."""
    are_rivals = isinstance(messages[0], dict) and "finish_reason" in messages[0]
    chat = read_chat(messages[:1] if are_rivals else messages)
    return chat.turns[-1].text if chat.ends_with_reply else ""
