"""What an SDK's error means for a run: try again, leave the request unscored, or halt."""

import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

import httpx2

from mapro_core.errors import InputError, MaproError
from mapro_core.models.calls import TransientError, UnansweredError
from mapro_core.models.endpoint import Endpoint

LONGEST_QUOTE = 300
NO_CREDIT = ("credit balance", "insufficient_quota", "billing_error", "billing_hard_limit", "api usage limits")
BUSY = (429, 503, 529)  # These say nothing about the request, where a 500 may.
NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)


def of_connection(endpoint: Endpoint, cause: BaseException | None) -> TransientError:
    detail = endpoint.redact(str(cause))
    if isinstance(cause, NEVER_SENT):
        return TransientError(
            f"Nothing answers at {endpoint.url} ({detail}). Start the server, or check the address and the network.",
            "unsent",
        )
    what = "timed out" if isinstance(cause, httpx2.TimeoutException) else "was dropped"
    return TransientError(f"The call to {endpoint.spec} at {endpoint.url} {what}.", "lost")


def of_response(endpoint: Endpoint, response: httpx2.Response) -> Exception:
    status, place = response.status_code, f"{endpoint.spec} at {endpoint.url}"
    said = f"{status}: {complaint(endpoint, response)}"
    if status == 401:  # Servers quote parts of a refused key, so their words are left out.
        return MaproError(f"{place} refused {endpoint.key_source}. Give a valid key, then try again or resume.")
    if status == 402 or (status < 500 and any(sign in response.text.lower() for sign in NO_CREDIT)):
        return MaproError(f"The account for {place} is out of credit ({said}). Add credit, then resume.")
    if status == 403:
        return MaproError(f"{place} refused {endpoint.key_source} ({said}). Check what the key may use.")
    if status in (404, 405) or 300 <= status < 400:
        ending = ", which usually ends in /v1" if endpoint.kind == "openai" else ""
        return InputError(f"There is no {place} ({said}). Check the model's name, and the base URL{ending}.")
    exceeds_rate_limit = status == 429 and "too large" in response.text.lower()  # by itself, so no wait would help
    if (status in (408, 409, 429) or status >= 500) and not exceeds_rate_limit:
        wait = retry_after(response.headers)
        advice = f" It asks for a wait of {wait:.0f} seconds." if wait else ""
        cause = f"{place} is busy or failing ({said}).{advice}"
        return TransientError(cause, "busy" if status in BUSY else "rejected", wait)
    return UnansweredError(f"{place} rejected the request ({said}).")


def complaint(endpoint: Endpoint, response: httpx2.Response) -> str:
    """The server's own words, short and without the key."""
    try:
        words = str(response.json()["error"]["message"])
    except (ValueError, LookupError, TypeError):
        words = response.text
    return " ".join(endpoint.redact(words).split())[:LONGEST_QUOTE].encode(errors="replace").decode()


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds to wait, from a header that holds either a number or a date."""
    value = headers.get("retry-after", "")
    try:
        return max(0.0, float(value))
    except ValueError:
        date = parsedate_tz(value)
        return max(0.0, mktime_tz(date) - time.time()) if date else None
