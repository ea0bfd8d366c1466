"""Sorts a provider's errors into four classes: wait, this row only, stop and resume, bad settings.

The status and the structured fields decide. Words are read only where a provider has no code.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import httpx

from ragsynth.errors import InputError, ModelFailure, RagsynthError, Stopped, TooLong
from ragsynth.models.providers import litellm
from ragsynth.settings.secrets import scrub
from ragsynth.text.headers import retry_after

_SPENT = {"insufficient_quota", "budget_exceeded", "billing_error", "billing_hard_limit_reached"}
_SAYS_SPENT = re.compile(r"insufficient.quota|exceeded your current quota|credit balance", re.I)
_OVERFLOW = {"context_length_exceeded", "exceed_context_size_error", "request_too_large"}
_SAYS_TOO_LONG = re.compile(
    r"context.(?:length|size|window)|(?:prompt|input) is too long|too many (?:input )?tokens"
    r"|request too large|input token count",
    re.I,
)


class TransientError(Exception):
    """This fault may be gone on the next try."""

    def __init__(self, message: str, status: int | None, wait: float | None) -> None:
        super().__init__(message)
        self.status = status
        self.wait = wait


class Refused(ModelFailure):
    """The provider will not take this request. A probe tells whether it takes any other."""

    def __init__(self, message: str, parameter: str = "") -> None:
        super().__init__(message)
        self.parameter = parameter


def classify(error: Exception, model: str) -> Exception:
    """Takes what litellm raised. The provider's own response lies at the end of its causes."""
    causes = list(_causes(error))
    own = next((each for each in causes if isinstance(each, RagsynthError)), None)
    if own:  # raised by the embedded provider
        return own
    for each in reversed(causes):
        if isinstance(each, httpx.HTTPStatusError):
            with suppress(httpx.ResponseNotRead):
                response = each.response
                return fault_of(model, response.status_code, response.text, response.headers)
    if isinstance(error, litellm().ContextWindowExceededError):
        return TooLong(f"too long for {model}")
    said = re.sub(r"litellm\.\w+: ", "", str(error) or type(error).__name__).partition(
        "\nTraceback"
    )[0]
    return fault_of(model, getattr(error, "status_code", None), said)


def fault_of(
    model: str, status: int | None, body: Any, headers: Mapping[str, str] = {}
) -> Exception:
    with suppress(ValueError, TypeError):
        body = json.loads(body)
    fields = list(_fields(body))
    codes = {str(value) for key, value in fields if key in ("code", "type", "status", "reason")}
    text = next((v for key, v in fields if key.lower() in ("message", "error")), str(body))
    said = " ".join(scrub(str(text)).split())[:300]
    quotas = " ".join(str(value) for key, value in fields if key == "quotaId")
    delay = next((str(value) for key, value in fields if key == "retryDelay"), "")
    wait = retry_after(headers) or retry_after({"retry-after": delay.removesuffix("s")})
    is_a_rate = quotas or wait or "rate_limit_exceeded" in codes
    if status == 402 or codes & _SPENT or "PerDay" in quotas:
        return Stopped(f"The quota for {model} is spent: {said}")
    if not is_a_rate and status == 429 and _SAYS_SPENT.search(said):
        return Stopped(f"The quota for {model} is spent: {said}")
    if status == 401:
        return Stopped(f"{model} refused the API key; check it: {said}")
    if status == 404:
        return InputError(f"{model} was not found; check its name and address: {said}")
    # 'Too many tokens' is also how Bedrock throttles.
    says_so = _SAYS_TOO_LONG.search(said) and (status != 429 or "too large" in said.lower())
    if status == 413 or codes & _OVERFLOW or says_so:
        return TooLong(f"too long for {model}: {said}")
    if status and 400 <= status < 500 and status not in (408, 409, 424, 429):
        parameter = next((str(value) for key, value in fields if key == "param"), "")
        return Refused(f"{model} refused the request: {said}", parameter)
    return TransientError(f"{model} failed: {said}", status, wait)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    # A ModelFailure further down was only being handled, and belongs to another call.
    while error is not None and id(error) not in seen and not isinstance(error, ModelFailure):
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _fields(value: Any) -> Iterator[tuple[str, Any]]:
    """Yields each plain value of a JSON body with its key, however deep it lies."""
    if isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, dict | list):
                yield from _fields(item)
            elif item:
                yield key, item
    elif isinstance(value, list):
        for item in value:
            yield from _fields(item)
