"""What an SDK's error means for a run: try again, leave the request unscored, or halt."""

import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx2

from mapro_core.errors import InputError, MaproError
from mapro_core.models.calls import Reply, TransientError, UnansweredError
from mapro_core.models.endpoint import Endpoint

LONGEST_QUOTE = 300
LOWEST_CEILING = 1000  # A smaller number in a complaint is no limit on output, but a status or a date.
NO_CREDIT = ("credit balance", "insufficient_quota", "billing_error", "billing_hard_limit", "api usage limits")
BUSY = (429, 503, 529)  # These say nothing about the request, where a 500 may.
NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)
TOO_LONG = re.compile(
    r"context[ _](?:length|window|size)|(?:prompt|input) is too long|too many (?:input )?tokens|input token count",
    re.IGNORECASE,
)
FLAGGED = re.compile(r"flagged|moderation|guardrail|content[ _](?:management )?(?:policy|filter)", re.IGNORECASE)
ABOUT_THE_KEY = re.compile(r"\bkey\b|revoked|expired|suspended|permission|account", re.IGNORECASE)
BAD_GENERATION = re.compile(r"failed_generation|json_validate_failed|tool_use_failed")
OUT_OF_ROOM = re.compile(r"output limit was reached|could not finish the message", re.IGNORECASE)


def of_connection(endpoint: Endpoint, cause: BaseException | None) -> TransientError:
    detail = endpoint.redact(str(cause))
    if isinstance(cause, NEVER_SENT):
        return TransientError(
            f"Nothing answers at {endpoint.url} ({detail}). Start the server, or check the address and the network.",
            "unsent",
            brief="not reachable",
        )
    what = "timed out" if isinstance(cause, httpx2.TimeoutException) else "was dropped"
    return TransientError(f"The call to {endpoint.spec} at {endpoint.url} {what}.", "lost", brief=f"a call {what}")


def of_response(endpoint: Endpoint, response: httpx2.Response, *, has_answered: bool = False) -> Exception:
    """Once a model `has_answered`, a 403 that does not speak of the key is about the one request."""
    status, place = response.status_code, f"{endpoint.spec} at {endpoint.url}"
    said = f"{status}: {complaint(endpoint, response)}"
    if status == 401:  # Servers quote parts of a refused key, so their words are left out.
        return MaproError(f"{place} refused {endpoint.key_source}. Give a valid key, then try again or resume.")
    if status == 400 and BAD_GENERATION.search(response.text):
        return TransientError(f"{place} wrote a reply that it then found invalid ({said}).", billed=Reply(""))
    if status in (400, 403, 422, 451) and FLAGGED.search(response.text):
        return UnansweredError(f"{place} blocked the request ({said}).", "flagged")
    if status == 402 or (status < 500 and any(sign in response.text.lower() for sign in NO_CREDIT)):
        return MaproError(f"The account for {place} is out of credit ({said}). Add credit, then resume.")
    if status == 403 and has_answered and not ABOUT_THE_KEY.search(said):
        return UnansweredError(f"{place} forbade the request ({said}).")
    if status == 403:
        return MaproError(f"{place} refused {endpoint.key_source} ({said}). Check what the key may use.")
    if status in (404, 405) or 300 <= status < 400:
        ending = ", which usually ends in /v1" if endpoint.kind == "openai" else ""
        return InputError(f"There is no {place} ({said}). Check the model's name, and the base URL{ending}.")
    if status == 400 and re.search(r"\bheader\b|workspace-id", said, re.IGNORECASE):
        return InputError(f"{place} wants a header ({said}). Send it with --header NAME=ENV_VARIABLE.")
    if status == 413 or (status != 429 and TOO_LONG.search(said)):
        return UnansweredError(f"The request is too long for {place} ({said}).", "context")
    if status == 400 and OUT_OF_ROOM.search(said):
        return UnansweredError(f"{place} ran out of tokens ({said}).", "thinking", Reply("", "cut off"))
    exceeds_rate_limit = status == 429 and "too large" in response.text.lower()  # by itself, so no wait would help
    if (status in (408, 409, 429) or status >= 500) and not exceeds_rate_limit:
        wait = retry_after(response.headers)
        advice = f" It asks for a wait of {wait:.0f} seconds." if wait else ""
        cause = f"{place} is busy or failing ({said}).{advice}"
        if status in BUSY:
            return TransientError(cause, "busy", wait, brief="rate-limited" if status == 429 else "overloaded")
        return TransientError(cause, "rejected", wait, brief=f"error {status}")
    return UnansweredError(f"{place} rejected the request ({said}).", "rejected")


def output_ceiling(complaint: str, limit: int) -> int | None:
    """The most tokens that the model may write, where a complaint about a higher limit gives that."""
    numbers = [int(digits.replace(",", "")) for digits in re.findall(r"\b\d[\d,]*\d\b", complaint)]
    lower = [number for number in numbers if LOWEST_CEILING <= number < limit]
    return max(lower) if lower and re.search(r"max_\w*tokens|output tokens|completion tokens", complaint) else None


def as_response(error: Any) -> httpx2.Response:
    """An error that a gateway sent inside a 200, with the status that it stands for."""
    code = str(error.get("code")) if isinstance(error, dict) else ""
    return httpx2.Response(int(code) if re.fullmatch(r"[45]\d\d", code) else 502, json={"error": error})


def complaint(endpoint: Endpoint, response: httpx2.Response) -> str:
    """The server's own words, short and without the key. A gateway keeps those of the provider behind it in `raw`."""
    try:
        error = response.json()["error"]
        parts = (error["message"], error.get("param"), (error.get("metadata") or {}).get("raw"))
        words = " ".join(str(part) for part in parts if part)
    except (ValueError, LookupError, TypeError, AttributeError):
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
