"""Claude, and any server that speaks Anthropic's Messages API."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import httpx2

from mapro_core.errors import InputError
from mapro_core.models.calls import Message, Reply, Request, Stop, ToolCall, TransientError, UnansweredError
from mapro_core.models.cost import tokens_in
from mapro_core.models.remote import RemoteProvider, count
from mapro_core.models.settings import Settings

CACHED_CHARACTERS = 4096  # About 1,024 tokens, the shortest prefix that the API caches.
STOPS: dict[str, Stop] = {"max_tokens": "cut off", "pause_turn": "cut off", "refusal": "refused"}
COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
THOUGHTS = ("thinking", "redacted_thinking")


class AnthropicProvider(RemoteProvider):
    sdk_name = "anthropic"

    def _connect(self, **options: Any) -> Any:
        return self.sdk.Anthropic(**options, open_telemetry=False)

    def _create(self, request: Request, settings: Settings, timeout: httpx2.Timeout) -> httpx2.Response:
        # Given as extras, the turns are sent without the SDK's slow walk through each.
        body: dict[str, Any] = {"messages": _turns(request.messages)}
        if len(request.system) >= CACHED_CHARACTERS:
            body["system"] = [{"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}]
        elif request.system:
            body["system"] = request.system
        if settings.temperature is not None:
            body["temperature"] = settings.temperature
        if settings.effort == "none":
            body["thinking"] = {"type": "disabled"}
        elif settings.effort:
            body["output_config"] = {"effort": settings.effort}
        if settings.schema:
            body.setdefault("output_config", {})["format"] = {"type": "json_schema", "schema": _schema(request)}
        if request.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": dict(tool.parameters)}
                for tool in request.tools
            ]
        response: httpx2.Response = self._client.messages.with_raw_response.create(
            model=self.model, max_tokens=request.max_tokens, messages=[], extra_body=body, timeout=timeout
        ).http_response
        return response

    def _read(self, answer: dict[str, Any]) -> Reply:
        usage, ending = answer.get("usage"), answer.get("stop_reason")
        given, written, cache_read, cache_written = (count(usage, name) for name in COUNTS)
        billed = Reply("", "done", given, written, cache_read, cache_written)
        if answer.get("error"):
            raise self._failure_in_reply(answer["error"], billed)
        if ending == "schema_enforcement_failed":
            raise TransientError(f"{self.identity} failed to keep its reply to the schema.", billed=billed)
        if ending == "model_context_window_exceeded":
            raise UnansweredError(f"The reply ran past the context of {self.identity}.", "context", billed)
        blocks = answer["content"]
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        thinking = "".join(block.get("thinking") or "" for block in blocks if block["type"] in THOUGHTS)
        thinking_tokens = count(usage, "output_tokens_details", "thinking_tokens")
        if not (thinking or thinking_tokens) and any(block["type"] in THOUGHTS for block in blocks):
            thinking_tokens = max(1, written - tokens_in(text))  # It thought, and does not show what.
        calls = tuple(
            ToolCall(block["id"], block["name"], json.dumps(block["input"], ensure_ascii=False))
            for block in blocks
            if block["type"] == "tool_use"
        )
        return replace(
            billed,
            text=text,
            stop=STOPS.get(ending or "", "done"),
            thinking=thinking,
            thinking_tokens=thinking_tokens,
            refusal=_refusal(answer.get("stop_details") or {}) if ending == "refusal" else "",
            tool_calls=calls,
            native=json.dumps(blocks) if calls else "",
        )


def _schema(request: Request) -> dict[str, Any]:
    """Claude takes only part of JSON Schema. The SDK closes each object, and moves limits into the descriptions."""
    from anthropic import transform_schema

    try:
        if _has_free_keys(request.schema):
            raise ValueError("it takes no object whose keys are free. List its properties, or make it a list of pairs.")
        return transform_schema(dict(request.schema or {}))
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"Anthropic's API cannot take the schema of agent {request.agent}: {error}") from None


def _has_free_keys(schema: Any) -> bool:
    """Closing such an object would leave the model nothing to write in it."""
    if isinstance(schema, list):
        return any(map(_has_free_keys, schema))
    if not isinstance(schema, Mapping):
        return False
    extra = schema.get("additionalProperties")
    is_open = (
        schema.get("type") == "object"
        and extra is not False
        and (isinstance(extra, Mapping) or not schema.get("properties"))
    )
    return is_open or any(map(_has_free_keys, schema.values()))


def _refusal(details: dict[str, Any]) -> str:
    category = details.get("category")
    reason = f"The provider's category is {category}." if category else ""
    if category == "reasoning_extraction":
        reason += " The prompt asks the model to write out its own reasoning."
    return f"{reason} {details.get('explanation') or ''}".strip()


def _turns(messages: Iterable[Message]) -> list[dict[str, Any]]:
    """The results of one turn's tool calls go back together, as one turn of the user's."""
    turns: list[dict[str, Any]] = []
    for role, run in groupby(messages, key=lambda message: message.role):
        if role == "tool":
            results = [{"type": "tool_result", "tool_use_id": said.call_id, "content": said.text} for said in run]
            turns.append({"role": "user", "content": results})
        else:
            turns += [{"role": role, "content": _content(said)} for said in run]
    return turns


def _content(message: Message) -> Any:
    if not message.tool_calls:
        return message.text
    if isinstance(native := json.loads(message.native or "{}"), list):
        return native
    text = [{"type": "text", "text": message.text}] if message.text else []
    calls = message.tool_calls
    return text + [{"type": "tool_use", "id": call.id, "name": call.name, "input": _input(call)} for call in calls]


def _input(call: ToolCall) -> Any:
    try:
        return json.loads(call.arguments)
    except ValueError:
        return {}
