"""Sends alerts, in the form of Slack's incoming webhooks or of Teams Workflows."""

import html
from typing import Any

import httpx

from ragsynth.errors import InputError
from ragsynth.settings.secrets import expand

_LONGEST = 3000  # characters
_TEAMS_HOSTS = (".logic.azure.com", ".powerplatform.com", ".webhook.office.com")


def check_webhook(address: str | None) -> None:
    """Every run checks the address, so that a bad one is not first found when an alert is due."""
    if address and not expand(address).startswith(("http://", "https://")):
        raise InputError("Setting 'webhook' must be an http(s) URL, or ${VARIABLE} that holds one.")


def notify(address: str, text: str, form: str = "auto") -> str | None:
    """Returns what went wrong, without the address: it is a secret."""
    try:
        url = httpx.URL(expand(address))
        is_teams = form == "teams" or (form == "auto" and url.host.endswith(_TEAMS_HOSTS))
        response = httpx.post(
            url, json=(_card if is_teams else _slack)(text[:_LONGEST]), timeout=20
        )
    except (httpx.HTTPError, httpx.InvalidURL, InputError) as error:
        return type(error).__name__
    return None if response.is_success else f"HTTP {response.status_code}"


def _slack(text: str) -> dict[str, Any]:
    """It is escaped and has no markup, so that a quoted question can mention no channel."""
    return {"text": html.escape(text, quote=False), "mrkdwn": False}


def _card(text: str) -> dict[str, Any]:
    """A TextRun, unlike a TextBlock, reads no Markdown."""
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [{"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text}]}],
    }
    kind = "application/vnd.microsoft.card.adaptive"
    return {
        "type": "message",
        "attachments": [{"contentType": kind, "contentUrl": None, "content": card}],
    }
