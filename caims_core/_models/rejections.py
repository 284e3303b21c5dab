"""Decides what a server's error means: stop the run, wait and retry, or give up on this row."""

import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

from caims_core._base.errors import CaimsError, ConfigError, ModelError
from caims_core._base.values import as_text, dig, well_formed
from caims_core._models.providers import public_url, redact

_NO_CREDIT_CODE = re.compile(r"insufficient_quota|billing|credit_balance|spend_limit", re.I)
_NO_CREDIT_TEXT = re.compile(r"credit balance is too low|reached your [\w ]*usage limits?", re.I)
_BAD_KEY = re.compile(r"invalid_api_key|api_key_invalid|pass a valid api key|key not valid", re.I)
_NO_MODEL = re.compile(
    r"model_not_found|model identifier is invalid|invalid model id|on-demand throughput isn", re.I
)
_BLOCKED = re.compile(r"content[_ ](filter|policy)|invalid_prompt|guardrail_intervened", re.I)
_FLAGGED = re.compile(r"moderation|flagged|guardrail", re.I)
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window|limit)|(prompt|input) is too long|max(imum)?[_ ]model[_ ]len",
    re.I,
)
_STATED_WAIT = re.compile(r'(?:"retryDelay": "|retry in )(\d{1,6}(?:\.\d+)?)s')  # Gemini's
_NEVER_FITS = re.compile(r"request too large", re.I)  # for a whole minute's tokens


class Rejection(ModelError):
    """An error status that concerns one request."""

    status = 0
    detail = ""
    """The server's own words, in which a refused parameter is looked for."""
    retry_after: float | None = None


@dataclass(frozen=True)
class Advice:
    """What to tell the user to check, for one provider."""

    key: str
    model: str = "Check the model's name and the base URL."


def from_status(name: str, error: Any, advice: Advice) -> CaimsError:
    """Translate an SDK's status error. Both SDKs' have the same three attributes."""
    status: int = error.status_code
    codes, words = _unpack(getattr(error, "body", None) or str(error))
    said = f"HTTP {status}: {redact(words)[:400].rstrip('.')}"
    is_flagged = status == 403 and _FLAGGED.search(f"{codes} {words}")
    if _BLOCKED.search(codes) or (status in (400, 403) and _BLOCKED.search(words)) or is_flagged:
        return ModelError(f"The provider's content filter blocked it ({said}).", kind="blocked")
    if "json_validate_failed" in codes:  # Groq checks a reply itself
        message = f"The provider found the reply to be no valid JSON ({said})."
        return ModelError(message, kind="not_json", retryable=True)
    body = json.dumps(getattr(error, "body", None), default=str)
    wait = _retry_after(getattr(getattr(error, "response", None), "headers", {}))
    if wait is None and (stated := _STATED_WAIT.search(body)):
        wait = float(stated[1])
    if status == 402 and "in_flight_budget" in body:
        status = 429  # OpenRouter holds credit for the calls in flight, and then gives it back
    elif status == 402 or _NO_CREDIT_CODE.search(codes) or _NO_CREDIT_TEXT.search(words):
        return ConfigError(
            f"{name} is out of credit ({said}). Add credit or raise the spend limit."
        )
    if status in (401, 403) or _BAD_KEY.search(f"{codes} {words}"):
        return ConfigError(f"{name} refused the credentials ({said}). {advice.key}")
    if status == 404 or _NO_MODEL.search(f"{codes} {words}"):
        return ConfigError(f"{name} was not found ({said}). {advice.model}")
    kind = _kind(status, f"{codes} {words}")
    retryable = kind in ("rate_limit", "server_error")
    fix = " Shorten the row, or use a judge with higher limits." * (kind == "too_long")
    fix += " To stay within a provider's rate, set rpm (--rpm)." * (kind == "rate_limit")
    rejection = Rejection(f"{said}.{fix}", kind=kind, retryable=retryable)
    rejection.status, rejection.detail = status, f"{codes} {words}"
    rejection.retry_after = wait
    return rejection


def from_body(name: str, status: int, body: Any, advice: Advice) -> CaimsError:
    """Translate an error that came inside a reply or a batch's results."""
    return from_status(name, SimpleNamespace(status_code=status, body=body or "no detail"), advice)


def _kind(status: int, detail: str) -> str:
    if status == 429:
        return "too_long" if _NEVER_FITS.search(detail) else "rate_limit"
    if status == 413 or _TOO_LONG.search(detail):
        return "too_long"
    return "server_error" if status >= 500 or status in (408, 409) else "bad_request"


def _unpack(body: Any) -> tuple[str, str]:
    """Return an error body's codes and its message, whichever server's shape it has."""
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, Mapping) and body.get("error"):
        body = body["error"]
    if not isinstance(body, Mapping):
        return "", " ".join(well_formed(str(body)).split())
    codes = [body.get("type"), body.get("code"), body.get("param")]
    codes += [dig(body, "details", "error_code"), dig(body, "metadata", "error_type")]
    codes.append("flagged" if dig(body, "metadata", "flagged_input") else None)
    words = body.get("message") or json.dumps(body, default=str)
    if cause := dig(body, "metadata", "raw") or dig(body, "metadata", "reasons"):  # OpenRouter's
        words = f"{words}: {as_text(cause)}"
    return " ".join(str(code) for code in codes if code), " ".join(well_formed(str(words)).split())


def _retry_after(headers: Mapping[str, str]) -> float | None:
    try:
        if value := headers.get("retry-after-ms"):
            seconds = float(value) / 1000
        elif (value := headers.get("retry-after", "")).replace(".", "", 1).isdigit():
            seconds = float(value)
        else:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return None
    return max(seconds, 0) if math.isfinite(seconds) else None


def connection_failure(error: Any) -> ModelError:
    """Translate an SDK's connection error, telling a server that is not there from a lost line."""
    cause = error.__cause__
    if type(cause).__name__ in ("ConnectError", "UnsupportedProtocol"):
        address = urlsplit(public_url(str(error.request.url)) or "").netloc
        message = f"Cannot connect to {address} ({cause}). Start the server, or check the base URL."
        return ModelError(redact(message), kind="unreachable", retryable=True)
    reason = type(cause or error).__name__  # its text can hold the request's headers
    return ModelError(f"The connection was lost ({reason}).", kind="connection", retryable=True)
