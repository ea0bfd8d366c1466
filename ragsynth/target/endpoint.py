"""Asks a target over HTTP."""

import logging
import time
from contextlib import closing
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx

from ragsynth.errors import InputError
from ragsynth.records import Golden
from ragsynth.settings.secrets import masked, scrub
from ragsynth.settings.target import TargetSettings
from ragsynth.target.faults import Busy, Fault, excerpt, too_large, too_slow
from ragsynth.target.payload import Payload
from ragsynth.target.request import RequestTemplate
from ragsynth.text.headers import retry_after

_BUSY = (429, 502, 503)
_MAX_REDIRECTS = 5
_CONNECT_SECONDS = 10
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_REMEDIES = {
    400: "Check target.body.",
    401: "Check the credentials in target.headers.",
    403: "Check the credentials in target.headers.",
    404: "Check the path in target.url.",
    405: "Check target.method and target.url.",
    415: "Check the Content-Type in target.headers.",
    422: "Check target.body.",
    429: "Lower target.concurrency.",
}


class Endpoint:
    def __init__(self, settings: TargetSettings) -> None:
        self._settings = settings
        self._template = RequestTemplate(settings)
        self.placeholders = self._template.placeholders
        self._name = masked(settings).url
        # Connecting gives up first, so that a silent host counts as unreachable and not as slow.
        connect = min(_CONNECT_SECONDS, settings.timeout * 0.9)
        self._timeouts = httpx.Timeout(settings.timeout, connect=connect).as_dict()
        try:
            self._client = httpx.Client(
                verify=httpx.create_ssl_context(),
                trust_env=self._template.host not in _LOOPBACK,  # a proxy cannot reach loopback
                # A broken reply is not retried, so a kept connection that closed would be a fault.
                limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
                # A session cookie would let one question's answer depend on another's.
                cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            )
        except (OSError, ValueError, ImportError) as error:
            raise InputError(
                f"Cannot set up HTTP: {scrub(str(error))}. "
                "Check SSL_CERT_FILE and the proxy variables."
            ) from None
        logging.getLogger("httpx").addFilter(_scrub_record)

    def fetch(self, golden: Golden, payload: Payload) -> None:
        deadline = time.monotonic() + self._settings.timeout
        try:
            with closing(self._send(self._template.fill(golden))) as response:
                self._receive(response, payload, deadline)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            remedy = "Check that it is running, and that target.url is right."
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                remedy = "To trust a private authority, set SSL_CERT_FILE to its certificate."
            message = f"Cannot connect to the target at {self._name}: {error}. {remedy}"
            raise Fault(message, "unreachable") from None
        except httpx.TimeoutException:
            raise too_slow(self._settings.timeout) from None
        except (httpx.InvalidURL, UnicodeError) as error:
            raise Fault(f"Cannot make the request: {error}. Check target.url.") from None
        except httpx.HTTPError as error:
            raise Fault(
                f"The target's reply broke off: {excerpt(str(error) or type(error).__name__)} "
                "See the target's log."
            ) from None
        if not response.is_success:
            status = f"HTTP {response.status_code} {response.reason_phrase}".strip()
            said = excerpt(payload.text) or "(no body)"
            remedy = _REMEDIES.get(response.status_code, "See the target's log.")
            message = f"The target answered {status}: {said} {remedy}"
            if response.status_code in _BUSY:
                raise Busy(message, retry_after(response.headers))
            raise Fault(message)

    def _send(self, request: httpx.Request) -> httpx.Response:
        request.extensions["timeout"] = self._timeouts
        for _ in range(_MAX_REDIRECTS + 1):
            response = self._client.send(request, stream=True)
            following = response.next_request
            if following is None:
                return response
            response.close()
            keeps_question = following.method == request.method or response.status_code == 303
            if not (keeps_question and _same_server(request.url, following.url)):
                place = following.url.copy_with(query=None, fragment=None)
                raise Fault(
                    f"The target redirects (HTTP {response.status_code}) to {place}. A redirect "
                    "that leaves the server or drops the request's body is not followed. "
                    "If that address is right, set target.url to it."
                )
            request = following
        raise Fault(f"The target redirects more than {_MAX_REDIRECTS} times. Check target.url.")

    def _receive(self, response: httpx.Response, payload: Payload, deadline: float) -> None:
        content_type = response.headers.get("content-type", "")
        payload.media_type = content_type.partition(";")[0].strip().lower()
        payload.encoding = response.encoding or "utf-8"
        for piece in response.iter_bytes():
            if len(payload.data) + len(piece) > self._settings.max_reply_mb * 1e6:
                raise too_large(self._settings.max_reply_mb)
            payload.data += piece
            if payload.done:
                return
            if time.monotonic() > deadline:
                raise too_slow(self._settings.timeout)


def _same_server(old: httpx.URL, new: httpx.URL) -> bool:
    """Any header or body field may be a secret, so none of them goes anywhere else."""
    upgraded = new.scheme == "https" and old.port is None
    return (old.host, old.port) == (new.host, new.port) and (old.scheme == new.scheme or upgraded)


def _scrub_record(record: logging.LogRecord) -> bool:
    """httpx logs each URL, query and all."""
    record.msg, record.args = scrub(record.getMessage()), ()
    return True
