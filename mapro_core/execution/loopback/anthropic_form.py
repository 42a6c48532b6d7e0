"""Requests and replies in the form of Anthropic's Messages API."""

import json
import secrets
from collections.abc import Iterator

from mapro_core.execution.loopback.call import Call, Json, effort_of, forced_tool, text_of, unsupported
from mapro_core.models.calls import Message, Reply, ToolCall, ToolSpec

_STOP = {"done": "end_turn", "cut off": "max_tokens", "refused": "refusal"}
_NOT_TEXT = ("tool_use", "tool_result", "thinking", "redacted_thinking")


def read_call(body: Json) -> Call:
    choice = body.get("tool_choice") or {"type": "auto"}
    output = body.get("output_config") or {}
    tools = tuple(map(_tool, body.get("tools") or ())) if choice["type"] != "none" else ()
    no_thinking = (body.get("thinking") or {}).get("type") == "disabled"
    return Call(
        text_of(body.get("system")),
        tuple(turn for message in body["messages"] for turn in _turns(message)),
        model=body.get("model") or "",
        tools=tools,
        forced=forced_tool(tools, choice.get("name")) if choice["type"] in ("any", "tool") else None,
        max_tokens=body.get("max_tokens"),
        temperature=body.get("temperature"),
        schema=(output.get("format") or {}).get("schema"),
        effort="none" if no_thinking else effort_of(output.get("effort")),
        stops=tuple(body.get("stop_sequences") or ()),
    )


def answer(call: Call, reply: Reply) -> Json:
    content: list[Json] = [{"type": "text", "text": reply.text}] if reply.text or not reply.tool_calls else []
    content += [
        {"type": "tool_use", "id": made.id, "name": made.name, "input": _input(made)} for made in reply.tool_calls
    ]
    return {
        "id": f"msg_{secrets.token_hex(12)}",
        "type": "message",
        "role": "assistant",
        "model": call.model,
        "content": content,
        "stop_reason": "tool_use" if reply.tool_calls and reply.stop == "done" else _STOP[reply.stop],
        "stop_sequence": None,
        "usage": {"input_tokens": reply.all_input_tokens, "output_tokens": reply.output_tokens},
    }


def events(call: Call, reply: Reply) -> Iterator[str]:
    """Each block of the reply as one piece of a stream."""
    whole = answer(call, reply)
    yield _event("message_start", message=whole | {"content": [], "stop_reason": None})
    for index, block in enumerate(whole["content"]):
        if block["type"] == "text":
            empty = block | {"text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        else:
            empty = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield _event("content_block_start", index=index, content_block=empty)
        yield _event("content_block_delta", index=index, delta=delta)
        yield _event("content_block_stop", index=index)
    ending = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    yield _event("message_delta", delta=ending, usage={"output_tokens": reply.output_tokens})
    yield _event("message_stop")


def _turns(message: Json) -> Iterator[Message]:
    """This API puts the results of tools inside a user's turn."""
    role, content = message["role"], message["content"]
    if role not in ("user", "assistant"):
        raise unsupported(f"a message with the role {role!r}", "Use user or assistant.")
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    results = [block for block in blocks if block["type"] == "tool_result"]
    calls = tuple(
        ToolCall(block["id"], block["name"], json.dumps(block["input"], ensure_ascii=False))
        for block in blocks
        if block["type"] == "tool_use"
    )
    text = text_of([block for block in blocks if block["type"] not in _NOT_TEXT])
    yield from (Message("tool", text_of(block.get("content")), call_id=block["tool_use_id"]) for block in results)
    if text or not results:
        yield Message(role, text, calls)


def _tool(tool: Json) -> ToolSpec:
    if "input_schema" not in tool:
        raise unsupported(f"a tool of the type {tool.get('type')!r}", "Use tools that your own code runs.")
    return ToolSpec(tool["name"], tool.get("description") or "", tool["input_schema"])


def _input(call: ToolCall) -> Json:
    """This API has no way to show arguments that are not a JSON object."""
    try:
        arguments = json.loads(call.arguments)
    except ValueError:
        return {}
    return arguments if isinstance(arguments, dict) else {}


def _event(kind: str, **fields: object) -> str:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"
