"""A loopback server that speaks both model APIs and does what a test's script says.

    with ModelServer(lambda call: "positive" if "good" in call.user else "negative") as server:
        connect("openai:test-model", server.base_url("openai"))    # or server.options("openai") on the command line
        server.calls                                               # every completion request that arrived

A script takes a Call and returns text, an Answer, a Status, DROP or HANG. `server.script` may be replaced at any time.
"""

import json
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from mapro_core.models.calls import Message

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
        return tuple(
            Message(said["role"], said["content"]) for said in self.body["messages"] if said["role"] != "system"
        )

    @property
    def user(self):
        return self.body["messages"][-1]["content"]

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


@dataclass(frozen=True)
class Status:
    """An HTTP error, or with `body` any bytes at all."""

    code: int
    message: str = "Something went wrong"
    headers: dict = field(default_factory=dict)
    body: bytes | None = None


class ModelServer:
    """With `key`, any other key gets a 401. With `models`, any other model gets a 404. Replies take `delay` seconds."""

    def __init__(self, script=lambda call: "ok", *, delay=0.0, key=None, models=None, port=0):
        self.script, self.delay, self.key, self.models = script, delay, key, models
        self.calls = []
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
        return _completion(call, result) if isinstance(result, Answer) else result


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
        self._send(owner.refusal(self._headers(), model) or ({"id": model} if model else listing))

    def do_POST(self):
        length = int(self.headers["content-length"])
        content = self.rfile.read(length)
        api = {"/v1/messages": "anthropic", "/v1/chat/completions": "openai"}.get(self.path)
        if len(content) < length or self.server.owner.closed.is_set():
            self._send(DROP)
        elif api is None:
            self._send(Status(404, "page not found"))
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


def _completion(call, answer):
    read = call.system + "".join(message.text for message in call.messages)
    given = len(read) // 4 + 1 if answer.input_tokens is None else answer.input_tokens
    written = len(answer.text) // 4 + 1 + answer.thinking
    if call.api == "anthropic":
        return {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": answer.text}],
            "stop_reason": {"done": "end_turn", "cut off": "max_tokens", "refused": "refusal"}[answer.stop],
            "usage": {
                "input_tokens": given,
                "output_tokens": written,
                "cache_read_input_tokens": answer.cache_read,
                "cache_creation_input_tokens": answer.cache_write,
            },
        }
    message = {"role": "assistant", "refusal" if answer.stop == "refused" else "content": answer.text}
    return {
        "choices": [
            {"index": 0, "message": message, "finish_reason": "length" if answer.stop == "cut off" else "stop"}
        ],
        "usage": {
            "prompt_tokens": given + answer.cache_read,
            "completion_tokens": written,
            "prompt_tokens_details": {"cached_tokens": answer.cache_read},
        },
    }
