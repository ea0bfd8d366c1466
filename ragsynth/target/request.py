"""Makes the HTTP request for a question, from the settings' URL, headers and body."""

import json
import re
from typing import Any
from urllib.parse import quote

import httpx

from ragsynth.errors import InputError
from ragsynth.records import Golden
from ragsynth.settings.secrets import MASK, REFERENCE, expand, map_text, scrub
from ragsynth.settings.target import DEFAULT_BODY, PLACEHOLDER, TargetSettings
from ragsynth.target.placeholders import WITH_THE_QUESTION, filled, filled_json, names_in

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t -~]*")


class RequestTemplate:
    """Variables are expanded once, before any question is put in, so a question never is."""

    def __init__(self, settings: TargetSettings) -> None:
        if MASK in f"{settings.url}{settings.headers}{settings.body}":
            raise InputError(
                "These target settings were stored with a credential masked. Give them again, "
                "with the credential in a variable and ${NAME} in its place."
            )
        self._method = settings.method
        self._url = _expand_url((settings.url or "").strip())
        self._headers = _headers(settings.headers)
        self._named = [(name.decode(), text.decode()) for name, text in self._headers.raw]
        self._body = map_text(settings.body, expand)
        outside = names_in([self._url, *self._headers.values()])
        if outside & WITH_THE_QUESTION and self._method == "GET" and self._body == DEFAULT_BODY:
            self._body = {}
        self.host = _checked_host(self._url)
        self.placeholders = outside | names_in(_texts(self._body))
        if not self.placeholders & WITH_THE_QUESTION:
            raise InputError(
                "The target would never see the question. Put {question} in target.body or "
                'target.url, as in body = { query = "{question}" }.'
            )

    def fill(self, golden: Golden) -> httpx.Request:
        url = httpx.URL(filled(self._url, golden, _in_a_url))
        headers = {name: _in_a_header(text, golden) for name, text in self._named}
        is_form = "x-www-form-urlencoded" in self._headers.get("content-type", "")
        if not (is_form or self._method == "GET"):
            body = filled_json(self._body, golden)
            return httpx.Request(self._method, url, headers=headers, json=body or None)
        fields = {name: _field(value, golden) for name, value in self._body.items()}
        if self._method == "GET":
            url = url.copy_merge_params(fields) if fields else url
            return httpx.Request("GET", url, headers=headers)
        return httpx.Request(self._method, url, headers=headers, data=fields)


def _texts(body: Any) -> list[str]:
    found: list[str] = []
    map_text(body, lambda text: found.append(text) or text)  # type: ignore[func-returns-value]
    return found


def _in_a_url(text: str) -> str:
    """Left as they are, dots alone would move up the path."""
    return quote(text, safe="") if text.strip(".") else text.replace(".", "%2E")


def _in_a_header(template: str, golden: Golden) -> str:
    """A text that is not the whole value, or is not one line of ASCII, is percent-encoded."""
    plain = filled(template, golden)
    if (
        PLACEHOLDER.fullmatch(template)
        and _HEADER_VALUE.fullmatch(plain)
        and plain == plain.strip()
    ):
        return plain
    return filled(template, golden, lambda text: quote(text, safe="=/+@:")).strip()


def _field(value: Any, golden: Golden) -> Any:
    if isinstance(value, str):
        return filled(value, golden)
    done = filled_json(value, golden)
    is_nested = isinstance(done, list) and any(isinstance(item, dict | list) for item in done)
    return json.dumps(done) if is_nested or isinstance(done, dict) else done


def _expand_url(url: str) -> str:
    """A variable may hold the whole address, but in a query or a login it is one value."""

    def value(match: re.Match[str]) -> str:
        before, after = url[: match.start()], url[match.end() :]
        in_login = re.search(r"://[^/]*$", before) and re.match(r"[^/?]*@", after)
        text = expand(match[0])
        return quote(text, safe="") if "?" in before or in_login else text

    return REFERENCE.sub(value, url)


def _checked_host(url: str) -> str:
    try:
        one, other = (httpx.URL(PLACEHOLDER.sub(word, url)) for word in ("a", "b"))
        valid = one.scheme in ("http", "https") and one.host and (one.port or 0) < 65_536
    except (httpx.InvalidURL, ValueError):
        valid = False
    if not valid:
        shown = scrub(url if "://" in url else f"://{url}").removeprefix("://")
        raise InputError(
            f"The target '{shown}' is neither an http(s) URL nor module:function. "
            "Write it like http://localhost:8000/ask or my_rag:answer."
        )
    if one.netloc != other.netloc:
        raise InputError("In target.url, a placeholder belongs in the path or query, not the host.")
    return one.host


def _headers(given: dict[str, str]) -> httpx.Headers:
    # Uncompressed, so that the limit on a reply's size also bounds memory.
    headers = httpx.Headers(
        {"Accept": "*/*", "Accept-Encoding": "identity", "User-Agent": "ragsynth"},
        encoding="utf-8",  # of a tag's name
    )
    for name, template in given.items():
        value = expand(template).strip()
        if not _HEADER_NAME.fullmatch(name):
            raise InputError(
                "A name in target.headers is not a header name. "
                'Write them like headers = { Authorization = "Bearer ${RAG_API_KEY}" }.'
            )
        if not _HEADER_VALUE.fullmatch(PLACEHOLDER.sub("", value)):
            raise InputError(f"The header {name} in target.headers must be one line of ASCII.")
        headers[name] = value
    return headers
