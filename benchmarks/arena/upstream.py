"""The backend for real models: OpenAI-compatible servers on this machine."""

import os
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

import httpx2

from benchmarks.arena.calls import ADVISER, Answer, Call, answer_from_body, body_from_call

LOOPBACK_HOSTS = ("127.0.0.1", "::1", "localhost")
TIMEOUT_SECONDS = 3000
"""A call may wait behind many others on a CPU."""


def forget_hosted_models() -> None:
    """So that no key or URL in the environment can send a benchmark's calls elsewhere."""
    for variable in [variable for variable in os.environ if variable.startswith(("ANTHROPIC_", "OPENAI_"))]:
        del os.environ[variable]


def _http_client() -> httpx2.Client:
    # A server may close an idle connection just as it is reused, so none is kept.
    return httpx2.Client(timeout=TIMEOUT_SECONDS, trust_env=False, limits=httpx2.Limits(max_keepalive_connections=0))


@dataclass(frozen=True)
class Upstream:
    """`adviser_model` is the adviser's name at its server, and `adviser_tokens` its limit where a call sets none."""

    agent_url: str
    adviser_url: str | None = None
    adviser_model: str = ADVISER
    adviser_tokens: int | None = None
    _http: httpx2.Client = field(init=False, default_factory=_http_client)

    def __post_init__(self) -> None:
        for url in filter(None, (self.agent_url, self.adviser_url)):
            if urlsplit(url).hostname not in LOOPBACK_HOSTS:
                raise ValueError(f"{url} is not on this machine. Give a URL such as http://127.0.0.1:8080/v1.")

    def __call__(self, call: Call) -> Answer:
        url = self.agent_url
        if call.model == ADVISER:
            if not self.adviser_url:
                raise ValueError("This optimizer needs an adviser. Give its server with --adviser-url.")
            url = self.adviser_url
            call = replace(call, model=self.adviser_model, max_tokens=call.max_tokens or self.adviser_tokens)
        response = self._http.post(f"{url}/chat/completions", json=body_from_call(call))
        return answer_from_body(response.raise_for_status().json())
