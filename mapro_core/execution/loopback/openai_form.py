"""Requests and replies in the form of OpenAI's Chat Completions API."""

import json
import secrets
import time
from collections.abc import Iterable, Iterator
from typing import Any

from mapro_core.execution.loopback.call import Call, Json, effort_of, forced_tool, text_of, unsupported
from mapro_core.models.calls import Message, Reply, ToolCall, ToolSpec

_FINISH = {"done": "stop", "cut off": "length", "refused": "content_filter"}


def read_call(body: Json) -> Call:
    if (body.get("n") or 1) != 1:
        raise unsupported(f"n={body['n']}", "Make one call for each reply.")
    if body.get("functions"):
        raise unsupported("`functions`", "Send them as `tools`.")
    choice: Any = body.get("tool_choice") or "auto"
    stops = body.get("stop") or ()
    tools = tuple(map(_tool, body.get("tools") or ())) if choice != "none" else ()
    forced = None
    if choice not in ("auto", "none"):
        forced = forced_tool(tools, None if choice == "required" else choice["function"]["name"])
    return Call(
        *read_messages(body["messages"]),
        model=body.get("model") or "",
        tools=tools,
        forced=forced,
        max_tokens=body.get("max_completion_tokens") or body.get("max_tokens"),
        temperature=body.get("temperature"),
        schema=_schema(body.get("response_format") or {"type": "text"}),
        effort=effort_of(body.get("reasoning_effort")),
        stops=(stops,) if isinstance(stops, str) else tuple(stops),
    )


def read_messages(messages: Iterable[Json]) -> tuple[str, tuple[Message, ...]]:
    """The system message, and the others."""
    system, turns = [], []
    for message in messages:
        role, text = message["role"], text_of(message.get("content"))
        if role in ("system", "developer"):
            system.append(text)
        elif role in ("user", "assistant", "tool"):
            calls = tuple(
                ToolCall(call["id"], call["function"]["name"], call["function"]["arguments"])
                for call in message.get("tool_calls") or ()
            )
            turns.append(Message(role, text, calls, message.get("tool_call_id") or ""))
        else:
            raise unsupported(f"a message with the role {role!r}", "Use system, user, assistant or tool.")
    return "\n\n".join(system), tuple(turns)


def answer(call: Call, reply: Reply) -> Json:
    message: Json = {"role": "assistant", "content": reply.text or (None if reply.tool_calls else "")}
    if reply.tool_calls:
        message["tool_calls"] = [
            {"id": made.id, "type": "function", "function": {"name": made.name, "arguments": made.arguments}}
            for made in reply.tool_calls
        ]
    if reply.stop == "refused":
        message["refusal"] = reply.refusal or reply.text
    finish = "tool_calls" if reply.tool_calls and reply.stop == "done" else _FINISH[reply.stop]
    return {
        "id": f"chatcmpl-{secrets.token_hex(12)}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": call.model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": reply.all_input_tokens,
            "completion_tokens": reply.output_tokens,
            "total_tokens": reply.all_input_tokens + reply.output_tokens,
        },
    }


def events(call: Call, reply: Reply) -> Iterator[str]:
    """The whole reply as one piece of a stream."""
    whole: Json = answer(call, reply) | {"object": "chat.completion.chunk"}
    [choice], usage = whole.pop("choices"), whole.pop("usage")
    for index, made in enumerate(choice["message"].get("tool_calls", ())):
        made["index"] = index
    for chunk in (
        {"choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}], "usage": usage},
    ):
        yield f"data: {json.dumps(whole | chunk)}\n\n"
    yield "data: [DONE]\n\n"


def _tool(tool: Json) -> ToolSpec:
    if tool["type"] != "function":
        raise unsupported(f"a tool of the type {tool['type']!r}", "Use tools that your own code runs.")
    function = tool["function"]
    return ToolSpec(
        function["name"], function.get("description") or "", function.get("parameters") or {"type": "object"}
    )


def _schema(form: Json) -> Json | None:
    if form["type"] == "json_schema":
        return dict(form["json_schema"]["schema"])
    return {"type": "object"} if form["type"] == "json_object" else None
