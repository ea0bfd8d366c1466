"""Sends alerts, in the form of Slack's incoming webhooks."""

import html

import httpx

from ragsynth.errors import InputError
from ragsynth.settings.secrets import expand

_LONGEST = 3000  # characters


def check_webhook(address: str | None) -> None:
    """Every run checks the address, so that a bad one is not first found when an alert is due."""
    if address and not expand(address).startswith(("http://", "https://")):
        raise InputError("Setting 'webhook' must be an http(s) URL, or ${VARIABLE} that holds one.")


def notify(address: str, text: str) -> str | None:
    """Returns what went wrong, without the address: it is a secret."""
    # Escaped and without markup, so that a quoted question cannot mention a channel or make a link.
    message = {"text": html.escape(text[:_LONGEST], quote=False), "mrkdwn": False}
    try:
        response = httpx.post(expand(address), json=message, timeout=20)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return type(error).__name__
    return None if response.is_success else f"HTTP {response.status_code}"
