"""What the Anthropic and OpenAI providers share: the connection, its failures, and the check before a run."""

import difflib
import json
import math
import os
import sys
from abc import abstractmethod
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from typing import Any

import httpx2

from mapro_core.errors import InputError, MaproError
from mapro_core.models import failures
from mapro_core.models.calls import Remote, Reply, Request, Role, TransientError, UnansweredError
from mapro_core.models.context import ServedContext
from mapro_core.models.endpoint import Endpoint
from mapro_core.models.prices import FREE, Price, listed_price
from mapro_core.models.settings import PLAIN_MODELS, Settings, named, settings_for

CONNECT_SECONDS = 10.0
CHECK_SECONDS = 10.0
BASE_SECONDS = 60.0
OLLAMA_SECONDS = 600.0  # It loads a model on first use and queues calls, and a retry would only join the queue.
SECONDS_PER_TOKEN = 0.1  # of the output limit, added to the time that a call may take
OLLAMA_CONTEXT = 4096  # Its default.


class RemoteProvider(Remote):
    """A `Provider` over HTTP. Servers differ in the settings they take, so a default that one rejects is left out."""

    sdk_name: str

    def __init__(self, endpoint: Endpoint, effort: str | None = None) -> None:
        self.endpoint = endpoint
        self.identity = f"{endpoint.spec} at {endpoint.url}" + (f" with effort {effort}" if effort else "")
        self.model = endpoint.model
        self.effort = effort
        self.likely_thinks = not (endpoint.local or endpoint.model.startswith(PLAIN_MODELS))
        self._dropped: defaultdict[Role, frozenset[str]] = defaultdict(frozenset)  # the defaults that it turned down
        self._answered: set[tuple[Role, str | None]] = set()  # the roles and agents that have had a reply
        self._ceiling = sys.maxsize  # the most tokens that the model may write, once a complaint has told
        self._timeout = _chosen_timeout()
        self._is_hosted = endpoint.usual and not endpoint.local
        self._served = ServedContext(endpoint.model, lambda: self._fetch_json("/api/ps"))

    @cached_property
    def sdk(self) -> Any:
        """Importing it takes up to a second, which a provider that is only asked for its price should not."""
        return import_module(self.sdk_name)

    @cached_property
    def _http(self) -> Any:
        hooks = {"request": [self._set_headers]}
        return self.sdk.DefaultHttpxClient(
            follow_redirects=False, trust_env=not self.endpoint.loopback, event_hooks=hooks
        )

    @cached_property
    def _client(self) -> Any:
        endpoint = self.endpoint
        return self._connect(api_key=endpoint.key, base_url=endpoint.url, max_retries=0, http_client=self._http)

    @cached_property
    def price(self) -> Price | None:
        if self.endpoint.kind == "ollama":
            return FREE if self.endpoint.loopback and not self.endpoint.model.endswith("cloud") else None
        return listed_price(self.endpoint.kind, self.endpoint.model)

    @property
    def context(self) -> int | None:
        return self._served.tokens or (OLLAMA_CONTEXT if self.endpoint.kind == "ollama" else None)

    def send(self, request: Request) -> Reply:
        self._served.check_request(request)
        dropped = self._dropped[request.role]
        while True:  # A rejection is free, so doing without a default is part of the same attempt.
            if self._ceiling < request.max_tokens:
                request = replace(request, max_tokens=self._ceiling)
            settings = settings_for(self.endpoint, request, self.effort, dropped)
            response = self._exchange(request, settings)
            if response.is_success:
                break
            dropped |= self._to_leave_out(request, settings, response)
        self._dropped[request.role] |= dropped - {"limit"}
        reply = self._reply_in(response)
        self._answered.add((request.role, request.agent))
        if not self._is_hosted:
            self._served.check_reply(request, reply)
        return reply

    def _exchange(self, request: Request, settings: Settings) -> httpx2.Response:
        base = OLLAMA_SECONDS if self.endpoint.kind == "ollama" else BASE_SECONDS
        seconds = self._timeout or base + SECONDS_PER_TOKEN * request.max_tokens
        try:
            response = self._create(request, settings, httpx2.Timeout(seconds, connect=CONNECT_SECONDS))
        except self.sdk.APIConnectionError as error:
            raise failures.of_connection(self.endpoint, error.__cause__) from None
        except self.sdk.APIStatusError as error:
            response = error.response
        except UnicodeEncodeError:
            raise InputError("A prompt or row holds half of a Unicode surrogate pair. Remove it.") from None
        return response

    def _to_leave_out(self, request: Request, settings: Settings, response: httpx2.Response) -> set[str]:
        """The defaults without which the server may take the request. If there are none, raise the failure."""
        failure = failures.of_response(self.endpoint, response, has_answered=bool(self._answered))
        if not isinstance(failure, UnansweredError) or response.status_code not in (400, 422):
            raise failure
        complaint = failures.complaint(self.endpoint, response)
        # vLLM counts the whole limit against the context. With none it allows what is left, which is less.
        counts_limit = "completion" in complaint or "max_tokens" in complaint
        if failure.cause == "context" and counts_limit and settings.limit and "old limit name" in settings.ours:
            return {"limit"}
        if failure.cause != "rejected":
            raise failure
        ceiling = failures.output_ceiling(complaint, request.max_tokens)
        answer_limit = request.max_tokens - request.room
        if ceiling and (request.role != "agent" or ceiling >= answer_limit):
            self._ceiling = ceiling
            return set()
        if not ceiling and (ours := named(complaint, settings.ours)):
            return ours
        theirs = {"max_tokens"} if ceiling else named(complaint, settings.theirs)
        if theirs and (request.role, request.agent) not in self._answered:
            setting = " or ".join(sorted(theirs))
            raise InputError(
                f"{self.endpoint.spec} does not take the {setting} of {request.asker} ({complaint}). "
                "Remove or change that setting, or use another model."
            )
        if "effort" in settings.ours and not self._answered:  # It is the default that the fewest servers know.
            return {"effort"}
        raise failure

    def _reply_in(self, response: httpx2.Response) -> Reply:
        try:
            # JSON can carry half a surrogate pair, which could be neither stored nor sent on to the next agent.
            return self._read(json.loads(json.dumps(response.json(), ensure_ascii=False).encode(errors="replace")))
        except (AttributeError, LookupError, TypeError, ValueError):
            raise TransientError(
                f"{self.identity} sent something that is not a model's reply.", "lost", billed=Reply("")
            ) from None

    def _failure_in_reply(self, error: Any, billed: Reply) -> Exception:
        """A gateway may answer 200 first, and only then learn that the model has failed."""
        failure = failures.of_response(self.endpoint, failures.as_response(error), has_answered=True)
        if isinstance(failure, TransientError | UnansweredError) and (billed.all_input_tokens or billed.text):
            failure.billed = billed
        return failure

    def check(self) -> None:
        try:
            response = self._client.models.with_raw_response.retrieve(self.model, timeout=CHECK_SECONDS).http_response
        except self.sdk.APIConnectionError as error:
            failure = failures.of_connection(self.endpoint, error.__cause__)
            if failure.fate == "unsent":
                raise MaproError(str(failure)) from None
            return
        except self.sdk.APIStatusError as error:
            response = error.response
        if response.status_code in (400, 401):
            refusal = failures.of_response(self.endpoint, response)
            if isinstance(refusal, MaproError):
                raise refusal
        # Many compatible servers have no such route, which says nothing about the model.
        if response.status_code == 404 and self.model in response.text and "/models/" not in response.text:
            self._refuse_unless_listed()
        elif not response.is_success or "html" in response.headers.get("content-type", ""):
            self._refuse_if_v1_is_missing()

    def _refuse_unless_listed(self) -> None:
        names = self._listed_models()
        if self.model not in names:
            nearest = difflib.get_close_matches(self.model, names, n=5, cutoff=0)
            remedy = f"Its nearest are {', '.join(nearest)}." if nearest else "Check the name."
            raise InputError(f"{self.endpoint.url} has no model named {self.model!r}. {remedy}")

    def _refuse_if_v1_is_missing(self) -> None:
        url = self.endpoint.url
        if self.endpoint.kind == "openai" and not url.endswith("/v1") and not self._listed_models():
            listing = self._fetch_json("/v1/models")
            if isinstance(listing, dict) and "data" in listing:
                raise InputError(f"There is no API at {url}, but there is at {url}/v1. Give that as the base URL.")

    def _listed_models(self) -> list[str]:
        try:
            return [model.id for model in self._client.models.list(timeout=CHECK_SECONDS).data]
        except (self.sdk.APIError, AttributeError, TypeError, ValueError):
            return []

    def _fetch_json(self, path: str) -> Any:
        """What the server has at a path beside its API, or None."""
        try:
            return self._http.get(self.endpoint.url.removesuffix("/v1") + path, timeout=CONNECT_SECONDS).json()
        except (httpx2.HTTPError, ValueError):
            return None

    def _set_headers(self, request: httpx2.Request) -> None:
        if not self._is_hosted:  # What the SDKs add from the environment is meant for the provider's usual endpoint.
            custom = (os.environ.get(f"{sdk}_CUSTOM_HEADERS", "") for sdk in ("ANTHROPIC", "OPENAI"))
            names = [line.partition(":")[0].strip() for lines in custom for line in lines.splitlines()]
            for name in (*names, "OpenAI-Organization", "OpenAI-Project"):
                request.headers.pop(name, None)
            request.headers["Authorization"] = f"Bearer {self.endpoint.key}"
        request.headers.update(self.endpoint.headers)

    @abstractmethod
    def _connect(self, **options: Any) -> Any: ...

    @abstractmethod
    def _create(self, request: Request, settings: Settings, timeout: httpx2.Timeout) -> httpx2.Response: ...

    @abstractmethod
    def _read(self, answer: dict[str, Any]) -> Reply: ...


def count(usage: Any, *path: str) -> int:
    """A number of tokens in a reply's usage, in which servers leave out whatever they like."""
    for name in path:
        usage = usage.get(name) if isinstance(usage, dict) else None
    return int(usage or 0)


def _chosen_timeout() -> float | None:
    if not (text := os.environ.get("MAPRO_TIMEOUT")):
        return None
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise InputError(f"MAPRO_TIMEOUT is {text!r}. Give a number of seconds above 0, or unset it.")
