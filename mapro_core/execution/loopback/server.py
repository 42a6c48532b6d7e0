"""The HTTP server. Each rollout has a secret path of its own, which works only while that rollout lasts."""

import json
import secrets
import sys
import threading
import weakref
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Protocol
from urllib.parse import urlsplit

from mapro_core.errors import InputError
from mapro_core.execution.loopback import anthropic_form, openai_form
from mapro_core.execution.loopback.call import Call, unsupported
from mapro_core.models.calls import Reply

LARGEST_BODY = 32 * 2**20
IDLE_SECONDS = 60
_FORMS = {"chat/completions": openai_form, "messages": anthropic_form}
_ONLY_CHAT = "Use client.base_url for chat.completions or messages, and for nothing else."


class Caller(Protocol):
    """The rollout behind one path."""

    def answer(self, call: Call) -> Reply: ...

    def fail(self, error: Exception) -> None:
        """Told of each error that the code is answered with, since its SDK will wrap it."""


class Loopback:
    """Listens from the first `open` until this object is gone."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._server: _Server | None = None
        self._callers: dict[str, Caller] = {}

    def open(self, caller: Caller) -> str:
        """A base URL for both APIs."""
        with self._lock:
            if self._server is None:
                self._server = _Server(self._callers)
                weakref.finalize(self, self._server.closing.set)
                threading.Thread(target=self._server.serve_until_closed, daemon=True).start()
        token = secrets.token_hex(16)
        self._callers[token] = caller
        return f"http://127.0.0.1:{self._server.server_port}/{token}"

    def close(self, url: str) -> None:
        del self._callers[url.rpartition("/")[2]]


class _Server(ThreadingHTTPServer):
    request_queue_size = 512
    block_on_close = False
    timeout = 1.0

    def __init__(self, callers: dict[str, Caller]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.callers = callers
        self.closing = threading.Event()

    def serve_until_closed(self) -> None:
        with self:
            while not self.closing.is_set():
                self.handle_request()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # The code may give up on a call.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = IDLE_SECONDS
    server: _Server

    def do_POST(self) -> None:
        token, _, path = urlsplit(self.path).path.lstrip("/").partition("/")
        caller = self.server.callers.get(token)
        if caller is None:
            self._refuse(
                401, "This address belongs to no rollout. Take client.base_url anew in each call of your function."
            )
            return
        try:
            content, kind = self._answer(caller, path.lstrip("/").removeprefix("v1/"))
        except Exception as error:
            caller.fail(error)
            self._refuse(400, str(error) or type(error).__name__)
        else:
            self._send(200, content, kind)

    def do_GET(self) -> None:
        """A framework may look for a list of models and go on without one, so this does not stop the work."""
        self._refuse(404, _ONLY_CHAT)

    def log_message(self, format: str, *args: Any) -> None:
        """The path is a secret."""

    def _answer(self, caller: Caller, path: str) -> tuple[str, str]:
        if path not in _FORMS:
            raise unsupported(f"a request to /{path[:60]}", _ONLY_CHAT)
        length = self.headers.get("content-length", "")
        if not (length.isdecimal() and int(length) <= LARGEST_BODY):
            raise unsupported(f"a request of no stated length, or over {LARGEST_BODY // 2**20} MB", "Send less.")
        form = _FORMS[path]
        try:
            body = json.loads(self.rfile.read(int(length)))
            call = form.read_call(body)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"Your code sent a request to /{path} that cannot be read ({type(error).__name__}: {error}). "
                "Check its messages and settings."
            ) from error
        reply = caller.answer(call)
        if body.get("stream"):
            return "".join(form.events(call, reply)), "text/event-stream"
        return json.dumps(form.answer(call, reply)), "application/json"

    def _refuse(self, status: int, message: str) -> None:
        """With a status that no SDK retries: the gate has done that already."""
        self.close_connection = True  # The body may not have been read.
        error = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
        self._send(status, json.dumps(error), "application/json")

    def _send(self, status: int, content: str, kind: str) -> None:
        body = content.encode()
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body)))
        if self.close_connection:
            self.send_header("connection", "close")
        self.end_headers()
        self.wfile.write(body)
