"""The one way out to a model: bounded concurrency, caps, one retry policy, cache and account."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import tenacity

from ragsynth.errors import ModelFailure, RagsynthError, Stopped
from ragsynth.models.budget import Budget
from ragsynth.models.faults import TransientError, classify
from ragsynth.models.providers import cost_of, litellm, price_of, require_usable
from ragsynth.records import Call
from ragsynth.settings import Settings
from ragsynth.store.cache import Cache

_LONGEST_WAIT = 300  # seconds; asked to wait longer, the run stops and can be resumed
_BACKOFF = tenacity.wait_random_exponential(multiplier=0.5, min=0.2, max=30)


@dataclass(frozen=True)
class ModelCall:
    """One call to make. `send` returns litellm's response and `keep` takes what we store of it."""

    step: str
    model: str
    key: str
    send: Callable[[], Any]
    keep: Callable[[Any], dict[str, Any]]
    most_tokens: tuple[int, int]  # of prompt and completion
    probe: "ModelCall | None" = None  # the smallest call that shows whether the model is up
    is_final: Callable[[dict[str, Any]], bool] = lambda _: True  # so worth caching


class Gateway:
    def __init__(
        self,
        settings: Settings,
        cache: Cache,
        budget: Budget,
        account: Callable[[Call], None],
        halt: threading.Event,
    ) -> None:
        self.settings = settings
        self.cache = cache
        self._budget = budget
        self._account = account
        self._halt = halt
        self._slots = threading.Semaphore(settings.concurrency)
        self._in_flight: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self._registering = threading.Lock()
        self._paused_until = 0.0

    def fetch(self, call: ModelCall) -> dict[str, Any]:
        """From the cache if it is there. The same call twice at once is sent once."""
        with self._registering:
            turn = self._in_flight.setdefault(call.key, threading.Semaphore())
        with turn:
            kept: dict[str, Any] | None = self.cache.get(call.key)
            if kept is None:
                kept = self.send(call)
                if call.is_final(kept):
                    self.cache.put(call.key, kept)
                self.account(call, kept["usage"], cached=False)
            else:
                self.account(call, kept["usage"], cached=True)
        return kept

    def send(self, call: ModelCall) -> dict[str, Any]:
        try:
            return tenacity.Retrying(
                retry=tenacity.retry_if_exception_type(TransientError),
                stop=tenacity.stop_after_attempt(self.settings.retries + 1),
                wait=_BACKOFF,
                sleep=self._sleep,
                reraise=True,
            )(self._once, call)
        except TransientError as fault:
            gave_up = f"{fault} (tried {self.settings.retries + 1} times)"
            # One request that keeps failing is one failed row. A model that is down, or still
            # limiting us, would fail them all: better to stop and be resumed.
            if fault.status != 429 and call.probe and self._is_up(call.probe):
                raise ModelFailure(gave_up) from None
            raise Stopped(gave_up) from None

    def account(self, call: ModelCall, usage: list[int], *, cached: bool) -> None:
        prompt, completion = usage
        cost = 0.0 if cached else cost_of(price_of(call.model, self.settings), prompt, completion)
        self._account(Call(call.step, call.model, prompt, completion, cost, cached, call.key))

    def _once(self, call: ModelCall) -> dict[str, Any]:
        price = price_of(call.model, self.settings)
        if price is None and self.settings.max_cost is not None:  # as a resume may find
            require_usable(call.model, self.settings)
        with self._slots:
            self._sleep(self._paused_until - time.monotonic())
            with self._budget.call(cost_of(price, *call.most_tokens) or 0.0) as charge:
                try:
                    response = call.send()
                except Exception as error:
                    if not isinstance(error, litellm().Timeout):  # a time-out may yet be billed
                        charge.cost = 0.0
                    raise self._heed(classify(error, call.model)) from None
                usage = _usage(response)
                if any(usage):  # a server that reports no usage is charged the most
                    charge.cost = cost_of(price, *usage) or 0.0
        return {**call.keep(response), "usage": usage}

    def _heed(self, fault: Exception) -> Exception:
        """Retry-After speaks to the whole client, so every thread waits."""
        if isinstance(fault, TransientError) and fault.wait:
            if fault.wait > _LONGEST_WAIT:
                return Stopped(f"{fault} It asks for a wait of {fault.wait:.0f} seconds.")
            self._paused_until = max(self._paused_until, time.monotonic() + fault.wait)
        return fault

    def _is_up(self, probe: ModelCall) -> bool:
        try:
            self.account(probe, self._once(probe)["usage"], cached=False)
        except ModelFailure:
            return True
        except (TransientError, RagsynthError):
            return False
        return True

    def _sleep(self, seconds: float) -> None:
        if self._halt.wait(max(0.0, seconds)):
            raise Stopped("Interrupted.")


def _usage(response: Any) -> list[int]:
    usage = getattr(response, "usage", None)
    return [getattr(usage, name, 0) or 0 for name in ("prompt_tokens", "completion_tokens")]
