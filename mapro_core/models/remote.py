"""What the Anthropic and OpenAI providers share: the connection, its failures, and the check before a run."""

import difflib
import math
import os
from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Any

import httpx2

from mapro_core.errors import InputError, MaproError
from mapro_core.models import failures
from mapro_core.models.calls import Reply, Request, TransientError
from mapro_core.models.endpoint import Endpoint
from mapro_core.models.prices import FREE, Price, listed_price

TEMPERATURE = 0.2  # The paper's.
THINKING_TOKENS = 4096
CONNECT_SECONDS = 10.0
CHECK_SECONDS = 15.0
BASE_SECONDS = 60.0
OLLAMA_SECONDS = 600.0  # It loads a model on first use and queues calls, and a retry would only join the queue.
SECONDS_PER_TOKEN = 0.1
OLLAMA_CONTEXT = 4096  # Its default, past which it drops the start of a request without a word.


class RemoteProvider(ABC):
    """A `Provider` over HTTP.

    Servers differ in the parameters they take. One that we add of our own accord is *optional*: once the server
    has rejected it by name, it is left out.
    """

    sdk: Any

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.identity = f"{endpoint.spec} at {endpoint.url}"
        self.model = endpoint.model
        self.context = OLLAMA_CONTEXT if endpoint.kind == "ollama" else None
        self._rejected: set[str] = set()
        self._timeout = _chosen_timeout()
        http = self.sdk.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=not endpoint.loopback,
            event_hooks={"request": [] if endpoint.usual and not endpoint.local else [self._strip_ambient]},
        )
        self._client = self._connect(api_key=endpoint.key, base_url=endpoint.url, max_retries=0, http_client=http)

    @cached_property
    def price(self) -> Price | None:
        if self.endpoint.kind == "ollama":
            return FREE if self.endpoint.loopback and not self.endpoint.model.endswith("cloud") else None
        return listed_price(self.endpoint.kind, self.endpoint.model)

    def output_limit(self, request: Request) -> int:
        """An adviser asks for room for its answer alone, and a hosted model's thinking counts against the limit."""
        return request.max_tokens + (0 if request.role == "agent" or self.endpoint.local else THINKING_TOKENS)

    def send(self, request: Request) -> Reply:
        optional = {name: value for name, value in self._optional(request).items() if name not in self._rejected}
        base = OLLAMA_SECONDS if self.endpoint.kind == "ollama" else BASE_SECONDS
        seconds = self._timeout or base + SECONDS_PER_TOKEN * self.output_limit(request)
        try:
            answer = self._create(request, optional, httpx2.Timeout(seconds, connect=CONNECT_SECONDS))
        except self.sdk.APIConnectionError as error:
            raise failures.of_connection(self.endpoint, error.__cause__) from None
        except self.sdk.APIStatusError as error:
            failure = failures.of_response(self.endpoint, error.response)
            if error.status_code in (400, 422) and (named := {n for n in optional if n in error.response.text}):
                self._rejected |= named
                failure = TransientError(str(failure))
            raise failure from None
        except UnicodeEncodeError:
            raise InputError("A prompt or row holds half of a Unicode surrogate pair. Remove it.") from None
        except ValueError:  # The body is not JSON.
            answer = None
        try:
            reply = self._read(answer)
            # JSON can carry half a surrogate pair, which could be neither stored nor sent on to the next agent.
            return replace(reply, text=reply.text.encode(errors="replace").decode())
        except (AttributeError, LookupError, TypeError, ValueError):
            raise TransientError(f"{self.identity} sent something that is not a model's reply.", "lost") from None

    def check(self) -> None:
        """Raise MaproError if the server is down, or the key or the model's name is wrong. Costs nothing."""
        try:
            self._client.models.with_raw_response.retrieve(self.endpoint.model, timeout=CHECK_SECONDS)
        except self.sdk.APIConnectionError as error:
            failure = failures.of_connection(self.endpoint, error.__cause__)
            if failure.fate == "unsent":
                raise MaproError(str(failure)) from None
        except self.sdk.APIStatusError as error:
            if error.status_code == 401:
                raise failures.of_response(self.endpoint, error.response) from None
            # Many compatible servers have no such route, which says nothing about the model.
            words = error.response.text
            if error.status_code == 404 and self.endpoint.model in words and "/models/" not in words:
                self._refuse_unless_listed()

    def _refuse_unless_listed(self) -> None:
        try:
            names = [model.id for model in self._client.models.list(timeout=CHECK_SECONDS).data]
        except (self.sdk.APIError, AttributeError, TypeError, ValueError):
            names = []
        if self.endpoint.model not in names:
            nearest = difflib.get_close_matches(self.endpoint.model, names, n=5, cutoff=0)
            remedy = f"Its nearest are {', '.join(nearest)}." if nearest else "Check the name."
            raise InputError(f"{self.endpoint.url} has no model named {self.endpoint.model!r}. {remedy}")

    def _strip_ambient(self, request: httpx2.Request) -> None:
        """Drop what the SDKs add from the environment, which is meant for the provider's usual endpoint."""
        custom = (os.environ.get(f"{sdk}_CUSTOM_HEADERS", "") for sdk in ("ANTHROPIC", "OPENAI"))
        names = [line.partition(":")[0].strip() for lines in custom for line in lines.splitlines()]
        for name in (*names, "OpenAI-Organization", "OpenAI-Project"):
            request.headers.pop(name, None)
        request.headers["Authorization"] = f"Bearer {self.endpoint.key}"

    def _optional(self, request: Request) -> dict[str, Any]:
        takes_one = self.endpoint.local or self.endpoint.model.startswith(("gpt-3", "gpt-4"))
        return {"temperature": TEMPERATURE} if takes_one and request.temperature is None else {}

    @abstractmethod
    def _connect(self, **options: Any) -> Any: ...

    @abstractmethod
    def _create(self, request: Request, optional: dict[str, Any], timeout: httpx2.Timeout) -> Any: ...

    @abstractmethod
    def _read(self, answer: Any) -> Reply: ...


def _chosen_timeout() -> float | None:
    if not (text := os.environ.get("MAPRO_TIMEOUT")):
        return None
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise InputError(f"MAPRO_TIMEOUT is {text!r}. Give a number of seconds above 0, or unset it.")
