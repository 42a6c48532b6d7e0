"""A client served over HTTP on loopback, for the optimizers that call models through a real SDK."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from benchmarks.arena.calls import Client, body_from_answer, call_from_body

SHUTDOWN_POLL_SECONDS = 0.02


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    client: Client
    models: Sequence[str]
    failure: Exception | None = None


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self._send({"object": "list", "data": [{"id": name, "object": "model"} for name in self.server.models]})

    def do_POST(self) -> None:
        try:
            call = call_from_body(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            answer = self.server.client.ask(call)
        except Exception as error:
            self.server.failure = error
            self._send({"error": {"message": repr(error)}}, HTTPStatus.BAD_REQUEST)
        else:
            self._send(body_from_answer(call.model, answer))

    def _send(self, body: dict[str, Any], status: HTTPStatus = HTTPStatus.OK) -> None:
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serve(client: Client, models: Sequence[str]) -> Iterator[str]:
    """Yields the base URL. A backend's failure is raised at the end, since an optimizer may have carried on past it."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.client, server.models = client, models
        threading.Thread(target=server.serve_forever, args=(SHUTDOWN_POLL_SECONDS,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
        if server.failure:
            raise server.failure
