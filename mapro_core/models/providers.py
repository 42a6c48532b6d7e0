"""Turns a model spec into a provider, importing only the SDK that it needs."""

from typing import TYPE_CHECKING

from mapro_core.models.endpoint import locate

if TYPE_CHECKING:
    from mapro_core.models.remote import RemoteProvider


def connect(
    spec: str, base_url: str | None = None, api_key: str | None = None, api_key_env: str | None = None
) -> "RemoteProvider":
    """The provider for anthropic:NAME, openai:NAME or ollama:NAME. Nothing is sent until `check` or `send`."""
    endpoint = locate(spec, base_url, api_key, api_key_env)
    if endpoint.kind == "anthropic":
        from mapro_core.models.anthropic_api import AnthropicProvider

        return AnthropicProvider(endpoint)
    from mapro_core.models.openai_api import OpenAIProvider

    return OpenAIProvider(endpoint)
