"""OpenAI, Ollama, and any other server that speaks the Chat Completions API."""

from typing import Any

import httpx2
import openai

from mapro_core.models.calls import Reply, Request, Stop
from mapro_core.models.remote import RemoteProvider

STOPS: dict[str, Stop] = {"length": "cut off", "content_filter": "refused"}


class OpenAIProvider(RemoteProvider):
    sdk = openai

    def _connect(self, **options: Any) -> openai.OpenAI:
        return openai.OpenAI(**options)

    def _optional(self, request: Request) -> dict[str, Any]:
        optional = super()._optional(request)
        if self.endpoint.local or not self.endpoint.usual:
            # Ollama silently ignores the newer name, `max_completion_tokens`.
            optional["max_tokens"] = self.output_limit(request)
        if request.role != "agent":
            if request.schema:
                optional |= _format(request, strict=True)
            if self.endpoint.kind == "ollama":
                optional["reasoning_effort"] = "none"
        return optional

    def _create(self, request: Request, optional: dict[str, Any], timeout: httpx2.Timeout) -> Any:
        body = dict(optional)
        if "max_tokens" not in body:
            body["max_completion_tokens"] = self.output_limit(request)
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if request.schema and request.role == "agent":
            body |= _format(request, strict=False)
        system = [{"role": "system", "content": request.system}] if request.system else []
        turns = [{"role": message.role, "content": message.text} for message in request.messages]
        return self._client.chat.completions.create(
            model=self.endpoint.model,
            messages=[*system, *turns],
            extra_body=body,
            timeout=timeout,
        )

    def _read(self, answer: Any) -> Reply:
        choice, usage = answer.choices[0], answer.usage
        prompt, completion = (int(getattr(usage, count, 0) or 0) for count in ("prompt_tokens", "completion_tokens"))
        cached = int(getattr(getattr(usage, "prompt_tokens_details", None), "cached_tokens", 0) or 0)
        stop = "refused" if choice.message.refusal else STOPS.get(choice.finish_reason, "done")
        return Reply(choice.message.content or choice.message.refusal or "", stop, prompt - cached, completion, cached)


def _format(request: Request, *, strict: bool) -> dict[str, Any]:
    schema = {"name": "reply", "schema": dict(request.schema or {}), "strict": strict}
    return {"response_format": {"type": "json_schema", "json_schema": schema}}
