"""OpenAI, Ollama, and any other server that speaks the Chat Completions API."""

import json
from dataclasses import replace
from typing import Any

import httpx2

from mapro_core.models.calls import Message, Reply, Request, Stop, ToolCall
from mapro_core.models.remote import RemoteProvider, count
from mapro_core.models.settings import Settings

STOPS: dict[str, Stop] = {"length": "cut off", "model_length": "cut off", "max_tokens": "cut off"}
FILTERED = ("content_filter", "safety", "prohibited_content", "recitation", "blocklist", "sensitive")
FAILED = ("error", "abort", "insufficient_system_resource")  # OpenRouter's, vLLM's and DeepSeek's.
HANDED_BACK = ("reasoning_content", "reasoning_details")  # What thinking models want again after a tool call.


class OpenAIProvider(RemoteProvider):
    sdk_name = "openai"

    def _connect(self, **options: Any) -> Any:
        return self.sdk.OpenAI(**options)

    def _create(self, request: Request, settings: Settings, timeout: httpx2.Timeout) -> httpx2.Response:
        system = [{"role": "system", "content": request.system}] if request.system else []
        limit_name = "max_tokens" if "old limit name" in settings.ours else "max_completion_tokens"
        body: dict[str, Any] = {
            # Given as extras, they are sent without the SDK's slow walk through every turn.
            "messages": [*system, *map(_turn, request.messages)],
            limit_name: settings.limit,
            "temperature": settings.temperature,
            "reasoning_effort": settings.effort,
        }
        if settings.schema:
            schema = {"name": "reply", "schema": dict(settings.schema), "strict": "schema" in settings.ours}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if request.tools:
            described = ({**vars(tool), "parameters": dict(tool.parameters)} for tool in request.tools)
            body["tools"] = [{"type": "function", "function": function} for function in described]
        extras = {name: value for name, value in body.items() if value is not None}
        create = self._client.chat.completions.with_raw_response.create
        response: httpx2.Response = create(
            model=self.model, messages=[], extra_body=extras, timeout=timeout
        ).http_response
        return response

    def _read(self, answer: dict[str, Any]) -> Reply:
        billed = _usage(answer.get("usage"))
        if answer.get("error"):
            raise self._failure_in_reply(answer["error"], billed)
        choice = answer["choices"][0]
        ending = str(choice.get("finish_reason")).lower()
        if choice.get("error") or ending in FAILED:
            raise self._failure_in_reply(choice.get("error") or {"message": f"It stopped with {ending}"}, billed)
        message = choice["message"]
        content = message.get("content")
        calls = tuple(_tool_call(call, number) for number, call in enumerate(message.get("tool_calls") or ()))
        return replace(
            billed,
            text=_text(content) or message.get("refusal") or "",
            stop="refused" if message.get("refusal") or ending.startswith(FILTERED) else STOPS.get(ending, "done"),
            thinking=_text(message.get("reasoning_content") or message.get("reasoning")) or _thinking(content),
            tool_calls=calls,
            native=json.dumps(message) if calls else "",
        )


def _usage(usage: Any) -> Reply:
    """Gemini and Grok leave thinking out of `completion_tokens`, and count it only in the total."""
    prompt, completion = count(usage, "prompt_tokens"), count(usage, "completion_tokens")
    read, written = (count(usage, "prompt_tokens_details", name) for name in ("cached_tokens", "cache_write_tokens"))
    uncounted = max(0, count(usage, "total_tokens") - prompt - completion)
    thinking = count(usage, "completion_tokens_details", "reasoning_tokens") or uncounted
    plain = max(0, prompt - read - written)
    return Reply("", "done", plain, completion + uncounted, read, written, thinking_tokens=thinking)


def _text(content: Any) -> str:
    """Mistral's content is a list of parts."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    if content and not isinstance(content, str):
        raise TypeError("The content is no text.")
    return content or ""


def _thinking(content: Any) -> str:
    parts = content if isinstance(content, list) else []
    return "".join(_text(part["thinking"]) for part in parts if part["type"] == "thinking")


def _tool_call(call: dict[str, Any], number: int) -> ToolCall:
    arguments = call["function"].get("arguments") or "{}"
    written = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return ToolCall(call.get("id") or f"call_{number}", call["function"]["name"], written)


def _turn(message: Message) -> dict[str, Any]:
    turn: dict[str, Any] = {"role": message.role, "content": message.text}
    if message.role == "tool":
        turn["tool_call_id"] = message.call_id
    if message.tool_calls:
        turn["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.tool_calls
        ]
    native = json.loads(message.native or "{}")
    if isinstance(native, dict) and native:
        turn |= {name: native[name] for name in HANDED_BACK if native.get(name)}
        for sent, got in zip(turn["tool_calls"], native["tool_calls"], strict=False):
            if "extra_content" in got:  # Gemini signs its thinking there.
                sent["extra_content"] = got["extra_content"]
    return turn
