"""A model call and its answer, and their forms in the Chat Completions API."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

ADVISER = "large"
"""The model name under which every optimizer asks for advice. A call to any other model is an agent's."""


class Message(NamedTuple):
    role: str
    content: str


@dataclass(frozen=True)
class Call:
    """`response_format` is JSON text. The meter sets `seed`, which differs wherever a reply is to be drawn afresh."""

    model: str
    messages: tuple[Message, ...]
    max_tokens: int | None = None
    response_format: str | None = None
    temperature: float | None = None
    seed: int = 0


@dataclass(frozen=True)
class Answer:
    text: str
    input_tokens: int
    output_tokens: int
    finish_reason: str = "stop"


Backend = Callable[[Call], Answer]
"""A real or simulated model. It is called from many threads."""


class Client(Protocol):
    def ask(self, call: Call) -> Answer: ...


def call_from_body(body: dict[str, Any]) -> Call:
    response_format = body.get("response_format")
    return Call(
        model=body["model"],
        messages=tuple(Message(message["role"], _text(message["content"])) for message in body["messages"]),
        max_tokens=body.get("max_tokens") or body.get("max_completion_tokens"),
        response_format=json.dumps(response_format) if response_format else None,
        temperature=body.get("temperature"),
    )


def body_from_call(call: Call) -> dict[str, Any]:
    body = {
        "model": call.model,
        "messages": [message._asdict() for message in call.messages],
        "max_tokens": call.max_tokens,
        "response_format": json.loads(call.response_format) if call.response_format else None,
        "temperature": call.temperature,
        "seed": call.seed,
    }
    return {name: value for name, value in body.items() if value is not None}


def answer_from_body(body: dict[str, Any]) -> Answer:
    """Tokens that the server read from its prompt cache count in full, so a bill never depends on what ran before."""
    choice, usage = body["choices"][0], body["usage"]
    text = choice["message"]["content"] or ""
    return Answer(text, usage["prompt_tokens"], usage["completion_tokens"], choice["finish_reason"])


def body_from_answer(model: str, answer: Answer) -> dict[str, Any]:
    message = {"role": "assistant", "content": answer.text}
    return {
        "id": "arena",
        "object": "chat.completion",
        "created": 0,
        "model": model,
        "choices": [{"index": 0, "finish_reason": answer.finish_reason, "message": message}],
        "usage": {
            "prompt_tokens": answer.input_tokens,
            "completion_tokens": answer.output_tokens,
            "total_tokens": answer.input_tokens + answer.output_tokens,
        },
    }


def _text(content: str | list[dict[str, str]]) -> str:
    return content if isinstance(content, str) else "".join(part["text"] for part in content)
