"""Caps on calls and cost, and a rate limit, that hold for all the processes of a run."""

import json
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock

from ragsynth.errors import Stopped
from ragsynth.settings import Settings
from ragsynth.store.atomic import atomic


@dataclass
class _Ledger:
    calls: int = 0
    spent: float = 0.0
    next_start: float = 0.0
    # The most that each call in flight can cost, and the time by which it must have ended.
    held: dict[str, tuple[float, float]] = field(default_factory=dict)


@dataclass
class Charge:
    """Starts at the most that a call can cost; the caller lowers it when it knows better."""

    cost: float


class Budget:
    def __init__(self, path: Path, settings: Settings, halt: threading.Event) -> None:
        self._path = path
        self._settings = settings
        self._halt = halt
        self._threads = threading.Lock()
        limits = settings.max_calls, settings.max_cost, settings.requests_per_minute
        self._limited = any(limit is not None for limit in limits)

    def reset(self) -> None:
        self._path.unlink(missing_ok=True)

    @contextmanager
    def call(self, ceiling: float) -> Iterator[Charge]:
        """Waits until a call that costs at most `ceiling` may start, or raises Stopped."""
        charge = Charge(ceiling)
        if not self._limited:
            yield charge
            return
        ticket = uuid.uuid4().hex
        while (wait := self._reserve(ticket, ceiling)) is not None:
            if self._halt.wait(wait):
                raise Stopped("Interrupted.")
        try:
            yield charge
        finally:
            with self._ledger() as ledger:
                del ledger.held[ticket]
                ledger.spent += charge.cost

    def _reserve(self, ticket: str, ceiling: float) -> float | None:
        """None once reserved; else the seconds to wait before trying again."""
        limits = self._settings
        with self._ledger() as ledger:
            now = time.time()
            if limits.max_calls is not None and ledger.calls >= limits.max_calls:
                raise Stopped(f"Reached the cap of {limits.max_calls} calls (--max-calls).")
            promised = ledger.spent + sum(cost for cost, _ in ledger.held.values())
            if limits.max_cost is not None and promised + ceiling > limits.max_cost:
                # Calls in flight may come in under their ceilings. A dead worker's never will.
                if any(deadline > now for _, deadline in ledger.held.values()):
                    return 0.1
                raise Stopped(
                    f"The next call could cost ${ceiling:.4f} and ${promised:.4f} is spent, which "
                    f"would pass the cap of ${limits.max_cost:g} (--max-cost)."
                )
            if ledger.next_start > now:
                return ledger.next_start - now
            if limits.requests_per_minute:
                ledger.next_start = now + 60 / limits.requests_per_minute
            ledger.calls += 1
            ledger.held[ticket] = ceiling, now + limits.timeout
        return None

    @contextmanager
    def _ledger(self) -> Iterator[_Ledger]:
        with self._threads, FileLock(self._path.with_suffix(".lock")):
            before = json.loads(self._path.read_bytes()) if self._path.exists() else {}
            ledger = _Ledger(**before)
            opened = asdict(ledger)
            yield ledger
            if asdict(ledger) != opened:
                with atomic(self._path) as file:
                    file.write(json.dumps(asdict(ledger)).encode())
