"""A plain call to an `openai/` model is sent as litellm would send it, but not through litellm.

litellm's logging and pricing take more CPU than all else in a run, and so set its pace. Whatever
the user has set up in litellm closes this shortcut.
"""

import json
import os
from functools import cache
from typing import Any

import httpx

from ragsynth.models.providers import Route, as_sent, litellm

_SET_IN_LITELLM = (
    *("callbacks", "success_callback", "failure_callback", "input_callback", "cache", "headers"),
    *("client_session", "api_base", "api_key", "openai_key", "organization", "model_alias_map"),
)
_SET_OUTSIDE = ("OPENAI_ORG_ID", "OPENAI_ORGANIZATION", "OPENAI_PROJECT_ID", "SSL_VERIFY")
_VARYING = ("messages", "response_format")
_templates: dict[str, tuple[str, dict[str, Any]] | None] = {}


def completion(route: Route, arguments: dict[str, Any], timeout: float) -> Any | None:
    """Returns litellm's kind of response, or None where the call must go through litellm."""
    library = litellm()
    is_customised = route.options or library.ssl_verify is not True
    is_customised = is_customised or any(getattr(library, name) for name in _SET_IN_LITELLM)
    if route.provider != "openai" or is_customised or any(map(os.environ.get, _SET_OUTSIDE)):
        return None
    fixed = {name: value for name, value in arguments.items() if name not in _VARYING}
    kind = json.dumps([route.name, route.endpoint, fixed, "response_format" in arguments])
    if kind not in _templates:
        _templates[kind] = _template(route, arguments)
    if not (template := _templates[kind]):
        return None
    url, body = template
    key = route.connection.get("api_key") or os.environ.get("OPENAI_API_KEY", "")
    response = _client().post(
        url,
        content=json.dumps(
            body | {name: arguments[name] for name in _VARYING if name in arguments}
        ),
        headers={"Authorization": f"Bearer {key.strip()}", "Content-Type": "application/json"},
        timeout=timeout,
    )
    if not isinstance((reply := response.raise_for_status().json()).get("choices"), list):
        raise ValueError(f"the reply is no completion: {response.text}")
    return library.ModelResponse(**reply)


def _template(route: Route, arguments: dict[str, Any]) -> tuple[str, dict[str, Any]] | None:
    """It serves only if litellm leaves the messages and the format of the reply as they are."""
    sent = as_sent(route, arguments)
    body = sent.get("raw_request_body") or {}
    if any(body.get(name) != arguments.get(name) for name in _VARYING):
        return None
    return f"{sent['raw_request_api_base'].rstrip('/')}/chat/completions", body


@cache
def _client() -> httpx.Client:
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=None)
    return httpx.Client(limits=limits, follow_redirects=True)
