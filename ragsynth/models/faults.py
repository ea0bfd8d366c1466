"""Sorts a provider's errors by what can be done about them."""

import re

from ragsynth.errors import InputError, ModelFailure, RagsynthError, Stopped, TooLong
from ragsynth.models.providers import litellm
from ragsynth.settings.secrets import scrub
from ragsynth.text.headers import retry_after

_QUOTA = re.compile(r"insufficient.quota|exceeded your current quota|credit balance", re.I)
_TOO_LONG = re.compile(r"context.(length|size|window)|prompt is too long|too many tokens", re.I)


class TransientError(Exception):
    """This fault may be gone on the next try."""

    def __init__(self, message: str, status: int | None, wait: float | None) -> None:
        super().__init__(message)
        self.status = status
        self.wait = wait


class Refused(ModelFailure):
    """The provider will not take this request as it is."""


def classify(error: Exception, model: str) -> Exception:
    status = getattr(error, "status_code", None)
    said = scrub(re.sub(r"litellm\.\w+: ", "", str(error)).strip().partition("\n")[0])[:300]
    if own := _own_cause(error):
        return own
    if status == 402 or _QUOTA.search(str(error)):
        return Stopped(f"The quota for {model} is spent: {said}")
    if status in (401, 403):
        return Stopped(f"{model} refused the API key; check it: {said}")
    if status == 404:
        return InputError(f"{model} was not found; check its name and address: {said}")
    too_long = isinstance(error, litellm().ContextWindowExceededError)
    if status != 429 and (too_long or status == 413 or _TOO_LONG.search(str(error))):
        return TooLong(f"too long for {model}: {said}")
    if status in (400, 422):
        return Refused(f"{model} refused the request: {said}")
    return TransientError(f"{model} failed: {said}", status, _retry_after(error))


def _own_cause(error: BaseException | None) -> RagsynthError | None:
    """litellm wraps what the embedded provider raises."""
    while error is not None and not isinstance(error, RagsynthError):
        error = error.__cause__ or error.__context__
    return None if isinstance(error, ModelFailure) else error  # that one was only being handled


def _retry_after(error: Exception) -> float | None:
    response = getattr(error, "response", None)
    headers = getattr(error, "litellm_response_headers", None) or getattr(response, "headers", {})
    return retry_after(headers)
