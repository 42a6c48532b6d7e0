"""Where a model spec points, and which key may go there."""

import ipaddress
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from mapro_core.errors import InputError

USUAL_URLS = {
    "anthropic": "https://api.anthropic.com",
    "openai": "https://api.openai.com/v1",
    "ollama": "http://127.0.0.1:11434/v1",
}
USUAL_KEYS = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY"}
DUMMY_KEY = "no-key-given"
SHORTEST_SECRET = 6  # Blotting out a placeholder such as "x" would garble every message.


@dataclass(frozen=True)
class Endpoint:
    """`key_source` says where the key came from, for messages. `headers` are as secret as the key."""

    kind: str
    model: str
    url: str
    key: str = field(repr=False)
    key_source: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def spec(self) -> str:
        return f"{self.kind}:{self.model}"

    @property
    def usual(self) -> bool:
        return self.url == USUAL_URLS[self.kind]

    @property
    def loopback(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    @property
    def local(self) -> bool:
        return self.kind == "ollama" or self.loopback

    def redact(self, text: str) -> str:
        for secret in (self.key, *self.headers.values()):
            if len(secret) >= SHORTEST_SECRET:
                text = text.replace(secret, "[key]")
        return text


def locate(
    spec: str,
    base_url: str | None = None,
    api_key: str | None = None,
    api_key_env: str | None = None,
    headers: Mapping[str, str] | None = None,
) -> Endpoint:
    """`headers` gives, for each header, the environment variable that holds its value."""
    kind, _, model = (part.strip() for part in spec.partition(":"))
    kind = kind.lower()
    if kind not in USUAL_URLS or not model:
        raise InputError(f"{spec!r} names no model. Write anthropic:NAME, openai:NAME, ollama:NAME or practice.")
    url = _tidy(kind, base_url) if base_url else _usual_url(kind)
    variable = api_key_env or (USUAL_KEYS.get(kind) if url == USUAL_URLS[kind] else None)
    if api_key:
        key, source = api_key.strip(), "the key that was typed in"
    elif variable:
        key, source = _from_environment(variable, spec), f"the key in {variable}"
    else:
        key, source = DUMMY_KEY, "a request with no key (name the key's variable with --api-key-env)"
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError(f"For {spec}, {source} has a space or a character that no key has. Copy it again.")
    values = {name: _header_value(name, variable) for name, variable in (headers or {}).items()}
    return Endpoint(kind, model, url, key, source, values)


def _header_value(name: str, variable: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", name) or name.lower() in ("host", "content-length", "transfer-encoding"):
        raise InputError("--header takes a header's name and a variable's, such as anthropic-workspace-id=WORKSPACE.")
    value = os.environ.get(variable, "").strip()
    if not value:  # What was given may be the value itself, so it is not repeated.
        raise InputError(f"The header {name} needs the name of an environment variable that is set, not its value.")
    if not re.fullmatch(r"[ -~]+", value):
        raise InputError(f"{variable}, for the header {name}, has a line break or a character that no header has.")
    return value


def _usual_url(kind: str) -> str:
    # Obeying this variable would send the usual key elsewhere. Ignoring it would send a gateway's key, and the
    # user's rows, to the provider.
    variable = f"{kind.upper()}_BASE_URL"
    elsewhere = os.environ.get(variable, "").strip() if kind in USUAL_KEYS else ""
    if elsewhere and elsewhere.rstrip("/").removesuffix("/v1") != USUAL_URLS[kind].removesuffix("/v1"):
        raise InputError(
            f"{variable} is set, so it is not clear where the key should go. Pass that address as --base-url, with "
            f"--api-key-env if it needs a key, or pass --base-url {USUAL_URLS[kind]}, or unset the variable."
        )
    return USUAL_URLS[kind]


def _tidy(kind: str, base_url: str) -> str:
    try:
        parts = urlsplit(base_url.strip())
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or re.search(r"\s", base_url.strip()):
        raise InputError("The base URL is not a web address. Write it like http://localhost:11434/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(
            "The base URL holds a password or a query, which would be stored with the run. "
            "Leave it out, and pass the key with --api-key-env."
        )
    url = f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"
    # Anthropic's SDK adds the /v1 itself, and Ollama's address is usually given without it.
    bare = url.removesuffix("/v1")
    if kind == "anthropic":
        return bare
    return f"{bare}/v1" if kind == "ollama" else url


def _from_environment(variable: str, spec: str) -> str:
    if key := os.environ.get(variable, "").strip():
        return key
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable):  # This may be the key itself, so it is not repeated.
        raise InputError("--api-key-env takes the name of an environment variable that is set, such as MY_API_KEY.")
    raise InputError(f"{spec} needs a key, and {variable} is not set. Set it, or name another with --api-key-env.")
