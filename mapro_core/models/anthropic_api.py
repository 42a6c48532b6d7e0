"""Claude, and any server that speaks Anthropic's Messages API."""

from typing import Any

import anthropic
import httpx2

from mapro_core.models.calls import Reply, Request, Stop
from mapro_core.models.remote import RemoteProvider

CACHED_CHARACTERS = 4096  # About 1,024 tokens, the shortest prefix that the API caches.
STOPS: dict[str, Stop] = {
    "max_tokens": "cut off",
    "model_context_window_exceeded": "cut off",
    "pause_turn": "cut off",
    "schema_enforcement_failed": "cut off",
    "refusal": "refused",
}


class AnthropicProvider(RemoteProvider):
    sdk = anthropic

    def _connect(self, **options: Any) -> anthropic.Anthropic:
        return anthropic.Anthropic(**options, open_telemetry=False)

    def _optional(self, request: Request) -> dict[str, Any]:
        optional = super()._optional(request)
        if request.schema and request.role != "agent":
            optional |= _format(anthropic.transform_schema(dict(request.schema)))
        return optional

    def _create(self, request: Request, optional: dict[str, Any], timeout: httpx2.Timeout) -> Any:
        body = dict(optional)
        if len(request.system) >= CACHED_CHARACTERS:
            body["system"] = [{"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}]
        elif request.system:
            body["system"] = request.system
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if request.schema and request.role == "agent":
            body |= _format(dict(request.schema))
        return self._client.messages.create(
            model=self.endpoint.model,
            max_tokens=self.output_limit(request),
            messages=[{"role": message.role, "content": message.text} for message in request.messages],
            extra_body=body,
            timeout=timeout,
        )

    def _read(self, answer: Any) -> Reply:
        counts = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        return Reply(
            "".join(block.text or "" for block in answer.content if block.type == "text"),
            STOPS.get(answer.stop_reason, "done"),
            *(int(getattr(answer.usage, count, 0) or 0) for count in counts),
        )


def _format(schema: dict[str, Any]) -> dict[str, Any]:
    return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}
