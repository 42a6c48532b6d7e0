"""Turns a model spec into a provider, importing only the SDK that it needs."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, get_args

from mapro_core.errors import InputError
from mapro_core.models.calls import Effort
from mapro_core.models.endpoint import locate

if TYPE_CHECKING:
    from mapro_core.models.remote import RemoteProvider


def connect(
    spec: str,
    base_url: str | None = None,
    api_key: str | None = None,
    api_key_env: str | None = None,
    *,
    headers: Mapping[str, str] | None = None,
    effort: str | None = None,
) -> "RemoteProvider":
    """The provider for anthropic:NAME, openai:NAME or ollama:NAME. Nothing is sent until `check` or `send`.

    `headers` names an environment variable for each header. `effort` is for the requests that set none.
    """
    if effort is not None and effort not in get_args(Effort):
        raise InputError(f"There is no effort {effort!r}. Choose from {', '.join(get_args(Effort))}.")
    endpoint = locate(spec, base_url, api_key, api_key_env, headers)
    if endpoint.kind == "anthropic":
        from mapro_core.models.anthropic_api import AnthropicProvider

        return AnthropicProvider(endpoint, effort)
    from mapro_core.models.openai_api import OpenAIProvider

    return OpenAIProvider(endpoint, effort)
