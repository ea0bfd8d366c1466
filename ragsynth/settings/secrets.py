"""Secrets are given by variable name, and kept out of whatever is shown or stored."""

import base64
import json
import os
import re
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from ragsynth.errors import InputError
from ragsynth.settings.target import PLACEHOLDER, TargetSettings

MASK = "***MASKED***"
REFERENCE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")

_SHORTEST = 4  # masking a value such as "1" would only garble the message
_SECRET_NAME = re.compile(
    r"(?:token|secret|password|passwd|passphrase|credentials?|authorization|authentication|cookie"
    r"|signature|apikey|accesskey|(?:^|_)(?:key|auth|pass|pwd|sig|jwt|bearer))(?:_\d+)?$"
)
_HARMLESS_NAME = re.compile(
    r"^pwd$|(?:input|output|sort|cache|partition|idempotency|text|content)_key$"
    r"|(?:max|stop|eos|bos|pad)_token$"
)
_SECRET_VALUE = re.compile(r"\bBearer +[\w.~+/=-]{8,}|\bsk-[\w-]{16,}|\beyJ[\w-]{8,}\.[\w-]+\.")
# What may stand around a ${NAME} without being a secret itself: "Bearer ", "session=", "user:".
_FRAME = re.compile(r"^\s*(?:[A-Za-z-]{1,16} |[\w.@-]+:(?=\$\{))|[\w.-]{1,200}=(?=\$\{)|[\s;,:]")
_USERINFO = re.compile(r"(?<=://)(?P<user>[^\s/?#:]*:)?(?P<value>[^\s/?#]+)(?=@)")
_PARAMETER = re.compile(r"(?<=[?&])(?P<name>[\w.%-]+)=(?P<value>[^&#\s\"'<>]+)")
_PATH = re.compile(r"(?P<host>https?://[^\s/?#]+)(?P<path>/[^\s?#\"'<>]*)")
_OPAQUE = re.compile(r"(?=[\w.~+/=-]{0,60}\d)(?=[\w.~+/=-]{0,60}[A-Za-z])[\w.~+/=-]{12,}")
_RANDOM = re.compile(r"(?=\w{0,60}[a-z])(?=\w{0,60}[A-Z])(?=\w{0,60}\d)[A-Za-z0-9]{20,}")
_PLAIN_HEADERS = ("accept", "accept-encoding", "accept-language", "content-type", "user-agent")

_known: set[str] = set()


def expand(text: str) -> str:
    """Returns the text with each ${NAME} replaced by that variable's value."""
    return REFERENCE.sub(lambda match: _read_variable(match[1]), text)


def scrub(text: str) -> str:
    """Masks the secrets that this process knows of. Shorten a message only afterwards."""
    ambient = [value.strip() for name, value in os.environ.copy().items() if _is_secret(name)]
    # USE_AUTH=true and OPENAI_API_KEY=none hold no secret, only words that messages need.
    ambient = [v for v in ambient if len(v) >= 8 or not (v.isalpha() or v.isdigit())]
    text = without(text, [*_known.copy(), *ambient])
    return _replace_in_url(text, lambda _: MASK)


def without(text: str, secrets: Iterable[str]) -> str:
    """Masks each secret, also as a URL or JSON would spell it."""
    spellings = {
        spelling
        for value in secrets
        if len(value) >= _SHORTEST
        for spelling in _spellings(value)
        if spelling in text
    }
    if not spellings:
        return text
    longest_first = sorted({*spellings, MASK}, key=len, reverse=True)
    return re.sub("|".join(map(re.escape, longest_first)), MASK, text)


def masked(settings: TargetSettings) -> TargetSettings:
    """Returns the settings as they may be stored: a credential that was typed out becomes MASK."""
    shown = _replace_credentials(settings, lambda _: MASK)
    headers = {n: MASK if _may_be_secret(n, v) else v for n, v in shown.headers.items()}
    return shown.model_copy(update={"headers": headers})


def masked_url(url: str) -> str:
    return _replace_in_url(url, lambda _: MASK)


def is_same_url(one: str | None, other: str | None) -> bool:
    """An earlier release masked less of what it stored."""
    return masked_url(one or "") == masked_url(other or "")


def holds_a_credential(url: str | None, values: dict[str, Any]) -> bool:
    given = TargetSettings(url=url, body=values)
    return masked(given) != given


def credentials(settings: TargetSettings) -> set[str]:
    """Returns the credentials that this target is sent. From now on `scrub` knows them too."""
    found: set[str] = set()

    def note(value: str) -> str:
        found.update((value, unquote(value), value.split()[-1]))
        found.update(re.findall(r"=([^;\s=]{8,})", value))  # each cookie
        return value

    values = settings.model_dump(include={"url", "headers", "body"})
    expanded = settings.model_copy(update=map_text(values, expand))
    _replace_credentials(expanded, note)
    headers = (value for name, value in expanded.headers.items() if _may_be_secret(name, value))
    found.update(token for value in headers for token in _OPAQUE.findall(value))
    found.update(
        _read_variable(name) for name in REFERENCE.findall(str(values)) if _is_secret(name)
    )
    if login := _USERINFO.search(expanded.url or ""):
        found.add(base64.b64encode(unquote(login[0]).encode()).decode())
    _known.update(found)
    return found


def map_text(value: Any, change: Callable[[str], str]) -> Any:
    """Returns a JSON value with each of its strings changed."""
    if isinstance(value, dict):
        return {key: map_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _read_variable(name: str) -> str:
    # A value that came from a file, as with Kubernetes secrets, often ends in a line break.
    value = os.environ.get(name, "").strip()
    if not value:
        raise InputError(
            f"The settings refer to ${{{name}}}, but the variable {name} is not set or is empty. "
            "Set it where ragsynth runs."
        )
    _known.add(value)
    return value


def _spellings(value: str) -> set[str]:
    raw = value.encode(errors="replace")
    in_json = json.dumps(value)[1:-1]
    return {value, quote(raw, safe=""), quote_plus(raw), in_json, in_json.replace("/", r"\/")}


def _is_secret(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name).lower()
    return bool(_SECRET_NAME.search(words)) and not _HARMLESS_NAME.search(words)


def _may_be_secret(header: str, value: str) -> bool:
    return header.lower() not in _PLAIN_HEADERS and _is_typed_out(value)


def _is_typed_out(value: str) -> bool:
    if REFERENCE.search(value):
        value = REFERENCE.sub("", _FRAME.sub("", value))
    return bool(value.strip()) and not PLACEHOLDER.search(value)


def _replace_credentials(settings: TargetSettings, replace: Callable[[str], str]) -> TargetSettings:
    def walk(value: Any, secret: bool = False) -> Any:
        if isinstance(value, dict):
            return {key: walk(item, secret or _is_secret(key)) for key, item in value.items()}
        if isinstance(value, list):
            return [walk(item, secret) for item in value]
        if isinstance(value, str):
            if (secret or _SECRET_VALUE.search(value)) and _is_typed_out(value):
                return replace(value)
            return _replace_in_url(value, replace)
        return replace(str(value)) if secret and type(value) is int else value

    url = settings.url and _replace_in_url(settings.url, replace)
    update = {"url": url, "headers": walk(settings.headers), "body": walk(settings.body)}
    return settings.model_copy(update=update)


def _replace_in_url(text: str, replace: Callable[[str], str]) -> str:
    def login(match: re.Match[str]) -> str:
        value = match["value"]
        return (match["user"] or "") + replace(value) if _is_typed_out(value) else match[0]

    def parameter(match: re.Match[str]) -> str:
        name, value = match["name"], match["value"]
        is_azure_key = name == "code" and len(value) >= 20
        secret = _is_secret(name) or is_azure_key or _SECRET_VALUE.search(value)
        return f"{name}={replace(value)}" if secret and _is_typed_out(value) else match[0]

    def path(match: re.Match[str]) -> str:
        steps = match["path"].split("/")
        shown = (
            replace(step) if _is_key_in_a_path(before, step) else step
            for before, step in zip(["", *steps], steps, strict=False)
        )
        return match["host"] + "/".join(shown)

    return _PATH.sub(path, _PARAMETER.sub(parameter, _USERINFO.sub(login, text)))


def _is_key_in_a_path(before: str, step: str) -> bool:
    """An id in hexadecimal is left, since it may be all that tells two targets apart."""
    is_named = _is_secret(before) and _OPAQUE.fullmatch(step)
    return _is_typed_out(step) and bool(
        is_named or _SECRET_VALUE.search(step) or _RANDOM.search(step)
    )
