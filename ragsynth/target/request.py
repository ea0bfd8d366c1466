"""Makes the HTTP request for a question, from the settings' URL, headers and body."""

import json
import re
from typing import Any
from urllib.parse import quote

import httpx

from ragsynth.errors import InputError
from ragsynth.settings.secrets import MASK, REFERENCE, expand, map_text, scrub
from ragsynth.settings.target import DEFAULT_BODY, TargetSettings

_QUESTION = re.compile(r"\{\{ ?question ?\}\}|\{question\}")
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
        self._body = map_text(settings.body, expand)
        self.host = _checked_host(self._url)
        if _QUESTION.search(self._url):
            if self._method == "GET" and self._body == DEFAULT_BODY:
                self._body = {}
        elif not _QUESTION.search(json.dumps(self._body)):
            raise InputError(
                "The target would never see the question. Put {question} in target.body or "
                'target.url, as in body = { query = "{question}" }.'
            )

    def fill(self, question: str) -> httpx.Request:
        url = httpx.URL(_QUESTION.sub(lambda _: quote(question, safe=""), self._url))
        body = map_text(self._body, lambda text: _QUESTION.sub(lambda _: question, text))
        if self._method == "GET":
            url = url.copy_merge_params(_flat(body)) if body else url
            return httpx.Request("GET", url, headers=self._headers)
        if "x-www-form-urlencoded" in self._headers.get("content-type", ""):
            return httpx.Request(self._method, url, headers=self._headers, data=_flat(body))
        return httpx.Request(self._method, url, headers=self._headers, json=body or None)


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
        one, other = (httpx.URL(_QUESTION.sub(word, url)) for word in ("a", "b"))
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
        raise InputError("In target.url, {question} belongs in the path or query, not the host.")
    return one.host


def _headers(given: dict[str, str]) -> httpx.Headers:
    # Uncompressed, so that the limit on a reply's size also bounds memory.
    headers = httpx.Headers(
        {"Accept": "*/*", "Accept-Encoding": "identity", "User-Agent": "ragsynth"}
    )
    for name, template in given.items():
        value = expand(template).strip()
        if not _HEADER_NAME.fullmatch(name):
            raise InputError(
                "A name in target.headers is not a header name. "
                'Write them like headers = { Authorization = "Bearer ${RAG_API_KEY}" }.'
            )
        if not _HEADER_VALUE.fullmatch(value) or _QUESTION.search(value):
            raise InputError(
                f"The header {name} in target.headers must be one line of ASCII, "
                "and cannot hold {question}."
            )
        headers[name] = value
    return headers


def _flat(body: dict[str, Any]) -> dict[str, Any]:
    return {key: json.dumps(item) if isinstance(item, dict) else item for key, item in body.items()}
