"""The one way out to a model: bounded concurrency, caps, one retry policy, cache and account."""

import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

import httpx
import tenacity

from ragsynth.errors import Deferred, ModelFailure, RagsynthError, Stopped, TooLong
from ragsynth.models.faults import Refused, TransientError, classify, fault_of
from ragsynth.models.providers import Route, Tokens, cost_of, litellm
from ragsynth.records import Call, digest
from ragsynth.settings import Settings

_LONGEST_WAIT = 300  # seconds; asked to wait longer, the run stops and can be resumed
_BACKOFF = tenacity.wait_random_exponential(multiplier=0.5, min=0.2, max=30)

_ONLY_CONNECT = ("aws_", "azure_", "vertex_", "s3_", "extra_headers", "metadata", "user")

Kept = dict[str, Any]  # what we store of a reply


@dataclass(frozen=True)
class ModelCall:
    """`send` makes the call and returns litellm's response; `keep` takes what we store of it."""

    step: str
    route: Route
    key: str
    arguments: dict[str, Any]
    send: Callable[[], Any]
    keep: Callable[[Any], Kept]
    most_tokens: Tokens
    probe: "Callable[[], ModelCall] | None" = None  # the same call, with next to no text
    in_a_batch: bool = False


class RefusesAll(Stopped):
    """A probe got the same refusal, so it is no fault of the row."""

    def __init__(self, refusal: Refused) -> None:
        super().__init__(
            f"{refusal} It refuses a tiny probe too: check the key, budget and options."
        )
        self.refusal = refusal

    def __reduce__(self) -> Any:
        return Stopped, (str(self),)


class Ledger(Protocol):
    """The run's coordinator keeps these for all its workers: the cache, the account, the caps."""

    def recall(self, key: str) -> Any: ...

    def remember(self, key: str, value: Any) -> None: ...

    def batch_result(self, key: str) -> Any: ...

    def account(self, call: Call) -> None: ...

    def reserve(self, ceiling: float) -> tuple[int | None, float]: ...

    def settle(self, ticket: int, cost: float) -> None: ...


class Gateway:
    def __init__(self, settings: Settings, ledger: Ledger, halt: threading.Event) -> None:
        self.settings = settings
        self.ledger = ledger
        self.gathered: list[ModelCall] | None = None  # while it is a list, calls go there unsent
        self.guessing = False  # whether a gathered call gets its stand-in reply
        self.learnt: dict[str, set[str]] = defaultdict(set)  # of each route: what it refuses, say
        self._halt = halt
        self._slots = threading.Semaphore(settings.concurrency)
        self._in_flight: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self._registering = threading.Lock()
        self._probing = threading.Lock()
        self._probed: dict[str, tuple[float, Exception | None]] = {}
        self._paused_until = 0.0

    def turn(self, key: str) -> threading.Semaphore:
        """Whoever holds it is the only one to ask this, so that the others find it cached."""
        with self._registering:
            return self._in_flight.setdefault(key, threading.Semaphore())

    def fetch(self, call: ModelCall) -> Kept:
        """Gets a reply that is not cached: from a batch that has ended, or from the model."""
        if call.in_a_batch and (result := self.ledger.batch_result(call.key)):
            if "error" in result:
                fault = fault_of(call.route.name, result["status"], result["error"])
                raise fault if isinstance(fault, TooLong) else ModelFailure(str(fault))
            kept: Kept = result
            return kept
        if self.gathered is not None:
            self.gathered.append(call)
            raise Deferred
        return self.send(call)

    def send(self, call: ModelCall) -> Kept:
        """An error that a tiny probe also gets would fail every row, so it stops the run."""
        try:
            return self._patiently(call)
        except TransientError as fault:
            gave_up = f"{fault} (tried {self.settings.retries + 1} times)"
            if isinstance(self._probe(call), TransientError | Stopped):
                raise Stopped(gave_up) from None
            raise ModelFailure(gave_up) from None
        except Refused:
            if isinstance(answer := self._probe(call), Refused):
                raise RefusesAll(answer) from None
            if answer and not isinstance(answer, ModelFailure):
                raise Stopped(str(answer)) from None
            raise

    def sleep(self, seconds: float) -> None:
        if self._halt.wait(max(0.0, seconds)):
            raise Stopped("Interrupted.")

    def _patiently(self, call: ModelCall) -> Kept:
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            stop=tenacity.stop_after_attempt(self.settings.retries + 1),
            wait=self._wait,
            sleep=self.sleep,
            reraise=True,
        )(self._once, call)

    def _once(self, call: ModelCall) -> Kept:
        route = call.route
        route.require_price()  # a resumed run may have a new cap
        with self._slots:
            self.sleep(self._paused_until - time.monotonic())
            cost = cost_of(route.price, call.most_tokens) or 0.0
            while (turn := self.ledger.reserve(cost))[0] is None:
                self.sleep(turn[1])
            try:
                response = call.send()
                if any(usage := tokens_of(response)):  # with no usage, it is charged the most
                    cost = cost_of(route.price, usage) or 0.0
            except Exception as error:
                # A time-out may yet be billed.
                if not isinstance(error, litellm().Timeout | httpx.TimeoutException):
                    cost = 0.0
                raise self._heed(classify(error, route.name)) from None
            finally:
                self.ledger.settle(turn[0], cost)
        kept = {**call.keep(response), "usage": list(usage)}
        self.ledger.account(record_of(call.step, route, call.key, kept))
        return kept

    def _heed(self, fault: Exception) -> Exception:
        """Retry-After speaks to the whole client, so every thread waits."""
        if isinstance(fault, TransientError) and fault.wait:
            if fault.wait > _LONGEST_WAIT:
                return Stopped(f"{fault} It asks for a wait of {fault.wait:.0f} seconds.")
            self._paused_until = max(self._paused_until, time.monotonic() + fault.wait)
        return fault

    @staticmethod
    def _wait(state: tenacity.RetryCallState) -> float:
        """A limit that names no wait may be one for each minute, which five waits outlast."""
        fault: Any = state.outcome and state.outcome.exception()
        if fault.status == 429 and not fault.wait:
            return min(60.0, 2.0**state.attempt_number) * random.uniform(1, 1.25)
        return _BACKOFF(state)

    def _probe(self, call: ModelCall) -> Exception | None:
        """Returns the probe's fault. Calls that failed before one began share its answer."""
        if call.probe is None:
            return Stopped(f"{call.route.name} cannot be reached.")
        failed_at, probe = time.monotonic(), call.probe()
        with self._probing:
            began, answer = self._probed.get(probe.key, (0.0, None))
            if began < failed_at:
                began, answer = time.monotonic(), None
                try:
                    self._once(probe)
                except (TransientError, RagsynthError) as fault:
                    answer = fault
                self._probed[probe.key] = began, answer
        return answer


def tokens_of(response: Any) -> Tokens:
    usage = getattr(response, "usage", None)
    read, written = (
        getattr(usage, f"{part}_tokens_details", None) for part in ("prompt", "completion")
    )
    counts = (
        getattr(usage, "prompt_tokens", 0),
        getattr(usage, "completion_tokens", 0),
        getattr(read, "cached_tokens", 0),
        getattr(usage, "cache_creation_input_tokens", 0),
        getattr(written, "reasoning_tokens", 0),
    )
    return Tokens(*(count or 0 for count in counts))


def record_of(
    step: str, route: Route, key: str, kept: Kept, *, cached: bool = False, in_a_batch: bool = False
) -> Call:
    used = Tokens(*kept["usage"])
    cost = 0.0 if cached else cost_of(route.price, used, in_a_batch=in_a_batch)
    details = kept.get("model"), used.cached, used.reasoning
    return Call(step, route.name, used.prompt, used.completion, cost, cached, key, *details)


class Hosted:
    """A hosted model is one that litellm reaches by its name, through the gateway."""

    def __init__(self, route: Route, gateway: Gateway) -> None:
        self.name = route.name
        self.route = route
        self._gateway = gateway

    def require(self) -> None:
        self.route.require_usable()
        if self._is_news("its end"):
            self.route.warn_of_its_end()

    def server(self) -> str | None:
        return self.route.server

    def surroundings(self) -> dict[str, str]:
        """A server can move without changing its answers, but another path is another route."""
        address = urlsplit(self.route.endpoint)
        path = address.path.strip("/") if address.netloc else ""
        found = {"path": "" if path == "v1" else path, "options": self._options()}
        return {name: value for name, value in found.items() if value}

    def _options(self) -> str:
        """Returns a hash of the options that can change a reply, or nothing."""
        options = self.route.api.options.items()
        deciding = {k: v for k, v in options if not k.startswith(_ONLY_CONNECT)}
        return digest(deciding) if deciding else ""

    @property
    def _learnt(self) -> set[str]:
        return self._gateway.learnt[f"{self.name} {self.route.endpoint}"]

    def _is_news(self, fact: str) -> bool:
        is_new = fact not in self._learnt
        self._learnt.add(fact)
        return is_new
