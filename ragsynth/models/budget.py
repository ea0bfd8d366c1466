"""The budget holds a run's caps on calls and cost, and its rate limit."""

import math
import threading
import time
from collections.abc import Sequence
from itertools import accumulate

from ragsynth.errors import Stopped
from ragsynth.settings import Settings


class Budget:
    def __init__(self, limits: Settings) -> None:
        self._limits = limits
        self._lock = threading.Lock()
        self._calls = 0
        self._spent = 0.0
        self._next_start = 0.0
        # The most that each call in flight can cost, and the time by which it must have ended.
        self._held: dict[int, tuple[float, float]] = {}

    def reserve(self, ceiling: float) -> tuple[int | None, float]:
        """Returns a ticket for a call that costs at most `ceiling`, or else the seconds to wait."""
        limits = self._limits
        with self._lock:
            now = time.monotonic()
            if limits.max_calls is not None and self._calls >= limits.max_calls:
                raise Stopped(f"Reached the cap of {limits.max_calls} calls (--max-calls).")
            promised = self._spent + sum(cost for cost, _ in self._held.values())
            if limits.max_cost is not None and promised + ceiling > limits.max_cost:
                # Calls in flight may come in under their ceilings. A dead worker's never will.
                if any(deadline > now for _, deadline in self._held.values()):
                    return None, 0.1
                raise Stopped(
                    f"The next call could cost ${ceiling:.4f} and ${promised:.4f} is spent, which "
                    f"would pass the cap of ${limits.max_cost:g} (--max-cost)."
                )
            if self._next_start > now:
                return None, self._next_start - now
            if limits.requests_per_minute:
                self._next_start = now + 60 / limits.requests_per_minute
            self._calls += 1
            self._held[self._calls] = ceiling, now + limits.timeout
            return self._calls, 0.0

    def admit(self, ceilings: Sequence[float]) -> int:
        """Returns how many of a batch's first calls fit the caps together, and counts those."""
        limits = self._limits
        with self._lock:
            if limits.max_calls is not None and self._calls >= limits.max_calls:
                raise Stopped(f"Reached the cap of {limits.max_calls} calls (--max-calls).")
            fitting = ceilings[: limits.max_calls and limits.max_calls - self._calls]
            room = math.inf if limits.max_cost is None else limits.max_cost - self._spent
            if not (count := sum(total <= room for total in accumulate(fitting))):
                raise Stopped(
                    f"The next call could cost ${ceilings[0]:.4f} and ${self._spent:.4f} is spent, "
                    f"which would pass the cap of ${limits.max_cost:g} (--max-cost)."
                )
            self._calls += count
            return count

    def spend(self, cost: float) -> None:
        with self._lock:
            self._spent += cost

    def settle(self, ticket: int, cost: float) -> None:
        with self._lock:
            del self._held[ticket]
            self._spent += cost
