"""The one way out to a model: bounded concurrency, caps, one retry policy, cache and account."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

import tenacity

from ragsynth.errors import Deferred, ModelFailure, RagsynthError, Stopped
from ragsynth.models.faults import TransientError, classify
from ragsynth.models.providers import cost_of, endpoint_of, litellm, price_of, require_usable
from ragsynth.records import Call
from ragsynth.settings import Settings

_LONGEST_WAIT = 300  # seconds; asked to wait longer, the run stops and can be resumed
_BACKOFF = tenacity.wait_random_exponential(multiplier=0.5, min=0.2, max=30)


@dataclass(frozen=True)
class ModelCall:
    """`send` makes the call and returns litellm's response; `keep` takes what we store of it."""

    step: str
    model: str
    key: str
    arguments: dict[str, Any]
    send: Callable[[], Any]
    keep: Callable[[Any], dict[str, Any]]
    most_tokens: tuple[int, int]  # of prompt and completion
    probe: "ModelCall | None" = None  # the smallest call that shows whether the model is up
    is_final: Callable[[dict[str, Any]], bool] = lambda _: True  # so worth caching


class Ledger(Protocol):
    """The run's coordinator keeps these for all its workers: the cache, the account, the caps."""

    def recall(self, key: str) -> Any: ...

    def remember(self, key: str, value: Any) -> None: ...

    def account(self, call: Call) -> None: ...

    def reserve(self, ceiling: float) -> tuple[int | None, float]: ...

    def settle(self, ticket: int, cost: float) -> None: ...


class Gateway:
    def __init__(self, settings: Settings, ledger: Ledger, halt: threading.Event) -> None:
        self.settings = settings
        self.ledger = ledger
        self.gathered: list[ModelCall] | None = None  # while it is a list, calls go there unsent
        self.guessing = False  # whether a gathered call gets its stand-in reply
        self.refused: dict[str, frozenset[str]] = {}  # the options that each model will not take
        self._halt = halt
        self._slots = threading.Semaphore(settings.concurrency)
        self._in_flight: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self._registering = threading.Lock()
        self._paused_until = 0.0

    def fetch(self, call: ModelCall) -> dict[str, Any]:
        """Returns the cached reply if there is one. The same call twice at once is sent once."""
        with self._registering:
            turn = self._in_flight.setdefault(call.key, threading.Semaphore())
        with turn:
            kept: dict[str, Any] | None = self.ledger.recall(call.key)
            cached = kept is not None
            if kept is None:
                if self.gathered is not None:
                    self.gathered.append(call)
                    raise Deferred
                if call.is_final(kept := self.send(call)):
                    self.ledger.remember(call.key, kept)
            self.account(call, kept["usage"], cached=cached)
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
        self.ledger.account(Call(call.step, call.model, prompt, completion, cost, cached, call.key))

    def _once(self, call: ModelCall) -> dict[str, Any]:
        price = price_of(call.model, self.settings)
        if price is None and self.settings.max_cost is not None:  # as a resume may find
            require_usable(call.model, self.settings)
        with self._slots:
            self._sleep(self._paused_until - time.monotonic())
            cost = cost_of(price, *call.most_tokens) or 0.0
            while (turn := self.ledger.reserve(cost))[0] is None:
                self._sleep(turn[1])
            try:
                response = call.send()
                if any(usage := _usage(response)):  # with no usage, it is charged the most
                    cost = cost_of(price, *usage) or 0.0
            except Exception as error:
                if not isinstance(error, litellm().Timeout):  # a time-out may yet be billed
                    cost = 0.0
                raise self._heed(classify(error, call.model)) from None
            finally:
                self.ledger.settle(turn[0], cost)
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


class Hosted:
    """A hosted model is one that litellm reaches by its name, through the gateway."""

    def __init__(self, name: str, gateway: Gateway) -> None:
        self.name = name
        self._gateway = gateway

    def require(self) -> None:
        require_usable(self.name, self._gateway.settings)

    def endpoint(self) -> str:
        return endpoint_of(self.name)

    def server(self) -> str | None:
        return urlsplit(self.endpoint()).netloc.rpartition("@")[2] or None

    def surroundings(self) -> dict[str, str]:
        """A server can move without changing its answers, but another path is another route."""
        address = urlsplit(self.endpoint())
        path = address.path.strip("/") if address.netloc else ""
        return {} if path in ("", "v1") else {"path": path}
