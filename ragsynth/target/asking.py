"""Puts one question to the target, and turns whatever happens into a Reply."""

import random
import re
import time
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any, Protocol

import tenacity

from ragsynth.errors import InputError, Stopped
from ragsynth.protocols import Target
from ragsynth.records import Golden, Reply
from ragsynth.settings.secrets import credentials, expand, scrub, without
from ragsynth.settings.target import TargetSettings
from ragsynth.target.deadline import within
from ragsynth.target.ending import Ending
from ragsynth.target.faults import Busy, Fault
from ragsynth.target.function import Function, import_function
from ragsynth.target.mapping import ReplyMapping
from ragsynth.target.payload import Payload
from ragsynth.target.placeholders import require_tags, without_their_history

_BACKOFF = tenacity.wait_exponential(0.5, max=30) + tenacity.wait_random(0, 0.25)
_LONGEST_WAIT = 60  # seconds; asked to wait longer, the question fails
_FUNCTION_NAME = re.compile(r"[^\W\d][\w.-]*:[^\W\d][\w.]*")


class _Source(Protocol):
    placeholders: set[str]  # the names of what it is sent

    def fetch(self, golden: Golden, payload: Payload) -> None:
        """Fills the payload as the reply arrives, so that part of one can still be shown."""
        ...


def open_target(
    settings: TargetSettings,
    function: Callable[[str], Any] | None = None,
    halt: Event | None = None,
) -> Target:
    """Raises InputError for bad settings. The target may be asked from many threads."""
    return _MappedTarget(settings, function, halt or Event())


def probe(settings: TargetSettings, golden: Golden) -> tuple[str, Reply]:
    """Returns the reply as it came, less any secret, and what was read from it."""
    reply, payload = _MappedTarget(settings, None, Event()).exchange(golden)
    return scrub(payload.text), reply


class _MappedTarget:
    def __init__(
        self, settings: TargetSettings, function: Callable[[str], Any] | None, halt: Event
    ) -> None:
        self._halt = halt
        self._settings = settings
        self._mapping = ReplyMapping(settings)
        self._ending = Ending(settings.end)
        self._source = _open_source(settings, function)
        sent = set() if isinstance(self._source, Function) else credentials(settings)
        # A key such as "password" or "ollama" is also a word, and answers must keep their words.
        self._secrets = [value for value in sent if len(value) >= 8 and not value.isalpha()]

    def require(self, goldens: Collection[Golden]) -> None:
        names = self._source.placeholders
        require_tags(names, goldens)
        if (count := without_their_history(names, goldens)) and not self._settings.ignore_history:
            how = "Put {history} or {messages} in target.body"
            if isinstance(self._source, Function):
                how = "Give the function a parameter named `history`"
            raise InputError(
                f"{count} of the {len(goldens)} questions have earlier turns, which this target "
                f"would not be sent. {how}. To ask the last turn alone, set "
                "target.ignore_history = true."
            )

    def ask(self, golden: Golden) -> Reply:
        return self.exchange(golden)[0]

    def exchange(self, golden: Golden) -> tuple[Reply, Payload]:
        """Latency is that of the last attempt."""
        golden = replace(golden, user_input=_well_formed(golden.user_input))
        attempts = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_is_worth_waiting_for),
            stop=tenacity.stop_after_attempt(self._settings.retries + 1),
            wait=_wait,
            sleep=self._sleep,
            reraise=True,
        )
        try:
            for attempt in attempts:
                payload, started = Payload(), time.perf_counter()
                with attempt:
                    try:
                        fetch = partial(self._source.fetch, golden, payload)
                        within(self._settings.timeout, fetch, self._halt)
                    finally:
                        latency_ms = (time.perf_counter() - started) * 1000
            document = payload.parse()
            if payload.streamed:
                self._mapping.raise_if_error(document, streamed=True)
                self._ending.require(document, payload)
            reply = self._mapping.read(document, streamed=payload.streamed)
        except Fault as fault:
            reply = Reply(error=scrub(_well_formed(str(fault))), fault=fault.kind)
        cleaned = replace(
            reply,
            response=reply.response and self._clean(reply.response),
            retrieved_contexts=self._clean_all(reply.retrieved_contexts),
            retrieved_context_ids=self._clean_all(reply.retrieved_context_ids),
            ranked=self._settings.ranked,
            latency_ms=latency_ms,
        )
        return cleaned, payload

    def _sleep(self, seconds: float) -> None:
        if self._halt.wait(seconds):
            raise Stopped("Interrupted.")

    def _clean(self, text: str) -> str:
        return without(_well_formed(text), self._secrets)

    def _clean_all(self, texts: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return texts and tuple(map(self._clean, texts))


def _is_worth_waiting_for(error: BaseException) -> bool:
    return isinstance(error, Busy) and (error.wait or 0) <= _LONGEST_WAIT


def _wait(state: tenacity.RetryCallState) -> float:
    asked: float | None = getattr(state.outcome and state.outcome.exception(), "wait", None)
    return _BACKOFF(state) if asked is None else asked + random.uniform(0, 0.25)


def _open_source(settings: TargetSettings, function: Callable[[str], Any] | None) -> _Source:
    if function is not None:
        return Function(function, settings)
    address = expand(settings.url or "").strip()
    if not address:
        raise InputError("No target is set. Pass --target URL, or set url under [target].")
    if _FUNCTION_NAME.fullmatch(address):
        return Function(import_function(address), settings)

    from ragsynth.target.endpoint import Endpoint

    return Endpoint(settings)


def _well_formed(text: str) -> str:
    """Joins the halves of an emoji that a stream sent apart, and replaces a half left alone."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
