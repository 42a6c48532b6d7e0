"""A loopback server that speaks both model APIs and does what a test's script says.

    with ModelServer(lambda call: "positive" if "good" in call.user else "negative") as server:
        connect("openai:test-model", server.base_url("openai"))    # or server.options("openai") on the command line
        server.calls                                               # every completion request that arrived

A script takes a Call and returns text, an Answer, a Status, a reply's whole JSON, DROP or HANG. `server.script` may be
replaced at any time. tests/played_providers.py has scripts that play real providers.
"""

import json
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from mapro_core.models.calls import Message, ToolCall

MODEL = "test-model"
DROP = object()  # Close the connection without an answer.
HANG = object()  # Say nothing until the server is closed.


@dataclass(frozen=True)
class Call:
    """`number` counts from 1, in order of arrival."""

    number: int
    api: str
    body: dict
    headers: dict

    @property
    def model(self):
        return self.body["model"]

    @property
    def system(self):
        said = [message["content"] for message in self.body["messages"] if message["role"] == "system"]
        system = self.body.get("system") or "".join(said)
        return system if isinstance(system, str) else "".join(block["text"] for block in system)

    @property
    def messages(self):
        """The turns, in one form for both APIs."""
        return tuple(turn for said in self.body["messages"] if said["role"] != "system" for turn in _turns(said))

    @property
    def user(self):
        return next(message.text for message in reversed(self.messages) if message.role == "user")

    @property
    def tools(self):
        """The description of each tool, by name."""
        offered = (tool.get("function", tool) for tool in self.body.get("tools", ()))
        return {tool["name"]: tool["description"] for tool in offered}

    @property
    def limit(self):
        return self.body.get("max_tokens") or self.body.get("max_completion_tokens")

    @property
    def effort(self):
        if self.body.get("thinking") == {"type": "disabled"}:
            return "none"
        return self.body.get("output_config", {}).get("effort") or self.body.get("reasoning_effort")

    @property
    def schema(self):
        holder = self.body.get("output_config", {}).get("format") or self.body.get("response_format", {}).get(
            "json_schema"
        )
        return holder and holder["schema"]

    @property
    def key(self):
        return self.headers.get("authorization", "").removeprefix("Bearer ")


@dataclass(frozen=True)
class Answer:
    """`stop` is "done", "cut off" or "refused". A token is four characters, and `thinking` adds output tokens."""

    text: str
    stop: str = "done"
    input_tokens: int | None = None
    cache_read: int = 0
    cache_write: int = 0
    thinking: int = 0
    tool_calls: tuple[ToolCall, ...] = ()


@dataclass(frozen=True)
class Status:
    """An HTTP error, or with `body` any bytes at all."""

    code: int
    message: str = "Something went wrong"
    headers: dict = field(default_factory=dict)
    body: bytes | None = None


NO_PAGE = Status(404, "page not found")


class ModelServer:
    """With `key`, any other key gets a 401. With `models`, any other model gets a 404. Replies take `delay` seconds."""

    def __init__(self, script=lambda call: "ok", *, delay=0.0, key=None, models=None, port=0):
        self.script, self.delay, self.key, self.models = script, delay, key, models
        self.calls = []
        self.pages = {}  # What a GET finds, by path, beside the list of models.
        self.headers = []  # Of every request, completion or not.
        self.busy = self.most_busy = 0
        self.closed = threading.Event()
        self._lock = threading.Lock()
        self._http = _Server(("127.0.0.1", port), _Handler)
        self._http.owner = self
        self.port = self._http.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()

    def base_url(self, api="openai"):
        return self.url if api == "anthropic" else f"{self.url}/v1"

    def options(self, api="openai", model=MODEL):
        return ["--model", f"{api}:{model}", "--base-url", self.base_url(api)]

    def close(self):
        self.closed.set()
        self._http.shutdown()
        self._http.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def refusal(self, headers, model):
        if self.key and headers.get("authorization") != f"Bearer {self.key}":
            return Status(401, f"Incorrect API key provided: {headers.get('authorization')}")
        if model and self.models and model not in self.models:
            return Status(404, f"model '{model}' not found")
        return None

    def answer(self, api, body, headers):
        with self._lock:
            call = Call(len(self.calls) + 1, api, body, headers)
            self.calls.append(call)
            self.busy += 1
            self.most_busy = max(self.most_busy, self.busy)
        try:
            result = self.refusal(headers, call.model) or self.script(call)
            self.closed.wait(None if result is HANG else self.delay)
        finally:
            with self._lock:
                self.busy -= 1
        result = Answer(result) if isinstance(result, str) else result
        return completion(call, result) if isinstance(result, Answer) else result


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):  # Tests kill their clients.
            super().handle_error(request, address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        owner, model = self.server.owner, unquote(self.path.partition("/models/")[2])
        listing = {"data": [{"id": name} for name in owner.models or [MODEL]], "has_more": False}
        usual = ({"id": model} if model else listing) if self.path.startswith("/v1/models") else NO_PAGE
        self._send(owner.refusal(self._headers(), model) or owner.pages.get(self.path, usual))

    def do_POST(self):
        length = int(self.headers["content-length"])
        content = self.rfile.read(length)
        api = {"/v1/messages": "anthropic", "/v1/chat/completions": "openai"}.get(self.path)
        if len(content) < length or self.server.owner.closed.is_set():
            self._send(DROP)
        elif api is None:
            self._send(NO_PAGE)
        else:
            self._send(self.server.owner.answer(api, json.loads(content), self._headers()))

    def log_message(self, *_):
        pass

    def _headers(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.owner.headers.append(headers)
        return headers

    def _send(self, result):
        if result is DROP or result is HANG:
            self.close_connection = True
            return
        if not isinstance(result, Status):
            result = Status(200, body=json.dumps(result).encode())
        body = json.dumps({"error": {"message": result.message}}).encode() if result.body is None else result.body
        self.send_response(result.code)
        for name, value in {"content-type": "application/json", "content-length": len(body), **result.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)


def _turns(said):
    role, content = said["role"], said["content"]
    if not isinstance(content, list):
        calls = (ToolCall(call["id"], **call["function"]) for call in said.get("tool_calls", ()))
        return [Message(role, content or "", tuple(calls), said.get("tool_call_id", ""))]
    if role == "user":
        return [Message("tool", block["content"], call_id=block["tool_use_id"]) for block in content]
    uses = [block for block in content if block["type"] == "tool_use"]
    calls = tuple(ToolCall(use["id"], use["name"], json.dumps(use["input"])) for use in uses)
    return [Message(role, "".join(block.get("text", "") for block in content), calls)]


def tokens_read(call):
    return len(call.system + "".join(message.text for message in call.messages)) // 4 + 1


def completion(call, answer):
    """The JSON of an answer, in the form of the call's API."""
    given = tokens_read(call) if answer.input_tokens is None else answer.input_tokens
    written = len(answer.text) // 4 + 1 + answer.thinking
    return (_anthropic if call.api == "anthropic" else _openai)(answer, given, written)


def _anthropic(answer, given, written):
    thought = [{"type": "thinking", "thinking": "", "signature": "signed"}] if answer.thinking else []
    text = [{"type": "text", "text": answer.text}] if answer.text else []
    uses = [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": json.loads(call.arguments)}
        for call in answer.tool_calls
    ]
    endings = {"done": "tool_use" if uses else "end_turn", "cut off": "max_tokens", "refused": "refusal"}
    return {
        "type": "message",
        "role": "assistant",
        "content": thought + text + uses,
        "stop_reason": endings[answer.stop],
        "usage": {
            "input_tokens": given,
            "output_tokens": written,
            "output_tokens_details": {"thinking_tokens": answer.thinking},
            "cache_read_input_tokens": answer.cache_read,
            "cache_creation_input_tokens": answer.cache_write,
        },
    }


def _openai(answer, given, written):
    message = {"role": "assistant", "refusal" if answer.stop == "refused" else "content": answer.text}
    if answer.tool_calls:
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in answer.tool_calls
        ]
    ending = "length" if answer.stop == "cut off" else "tool_calls" if answer.tool_calls else "stop"
    prompt = given + answer.cache_read + answer.cache_write
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": ending}],
        "usage": {
            "prompt_tokens": prompt,
            "completion_tokens": written,
            "total_tokens": prompt + written,
            "prompt_tokens_details": {"cached_tokens": answer.cache_read, "cache_write_tokens": answer.cache_write},
            "completion_tokens_details": {"reasoning_tokens": answer.thinking},
        },
    }
