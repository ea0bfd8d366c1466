"""The coordinator is the one writer of a run's work. Workers tell it of each reply as it comes."""

import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from ragsynth.errors import Stopped
from ragsynth.models.budget import Budget
from ragsynth.records import Call, Reply, Sample
from ragsynth.settings import Settings
from ragsynth.store.cache import Cache
from ragsynth.store.work import Work


class Coordinator:
    def __init__(self, settings: Settings, work: Work, shared: Cache) -> None:
        # Without the shared cache a run still keeps its own replies, or it could not resume.
        cache = shared if settings.cache else Cache(work.files.under("cache"))
        self.budget = Budget(settings)
        self._cache = cache
        self._batch_results = Cache(work.files.under("batch-results"))
        self._work = work
        self._attempt = time.time_ns()  # each attempt has journals of its own
        self._replies = {s.golden.golden_id: s for s in work.journal("asked", Sample)}
        self.halt = threading.Event()
        self.advance: Callable[[float], None] = lambda _: None

    def recall(self, key: str) -> Any:
        return self._cache.get(key)

    def remember(self, key: str, value: Any) -> None:
        self._cache.put(key, value)

    def batch_result(self, key: str) -> Any:
        return self._batch_results.get(key)

    def save_batch_result(self, key: str, result: Any) -> None:
        """It is the run's own until it has been read and found usable."""
        self._batch_results.put(key, result)

    def account(self, call: Call) -> None:
        self._work.append(f"calls/{self._attempt}", call)

    def reserve(self, ceiling: float) -> tuple[int | None, float]:
        self._go_on()
        return self.budget.reserve(ceiling)

    def settle(self, ticket: int, cost: float) -> None:
        self.budget.settle(ticket, cost)

    def earlier_reply(self, golden_id: str, question: str) -> Reply | None:
        self._go_on()
        earlier = self._replies.get(golden_id)
        return earlier.reply if earlier and earlier.question == question else None

    def save_reply(self, sample: Sample) -> None:
        self._work.append(f"asked/{self._attempt}", sample)
        self._replies[sample.golden.golden_id] = sample

    def forget_replies(self) -> None:
        self._work.remove(*self._work.names("asked"))
        self._replies.clear()

    def calls(self) -> Iterator[Call]:
        """A resumed batch finds its own earlier replies in the cache; those count once."""
        seen = set()
        for cached in (False, True):
            for call in self._work.journal("calls", Call):
                if call.cached == cached and not (cached and call.key in seen):
                    seen.add(call.key)
                    yield call

    def _go_on(self) -> None:
        if self.halt.is_set():
            raise Stopped("Interrupted.")
