"""A run under way: its saved work, its clients, and the batches that a runner carries out."""

import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, Protocol, TypeVar

from ragsynth.errors import ModelFailure, Stopped
from ragsynth.models.budget import Budget
from ragsynth.models.embedder import HostedEmbedder, LocalEmbedder
from ragsynth.models.gateway import Gateway
from ragsynth.models.llm import Chat
from ragsynth.models.providers import is_local
from ragsynth.progress import progress
from ragsynth.protocols import Embedder
from ragsynth.records import Call, Run, RunStatus
from ragsynth.settings import Settings
from ragsynth.store.cache import Cache
from ragsynth.store.conversion import Tables, call_rows
from ragsynth.store.store import Store

Item = TypeVar("Item")
Made = TypeVar("Made")
Stage = Callable[["Job", str], None]

# Batches open at once. With two, the next one fills the slots that the last leaves as it ends.
LANES = 2


class Runner(Protocol):
    def __call__(self, job: "Job", stage: Stage, names: Sequence[str]) -> None:
        """Calls `stage(job, name)` for each name."""
        ...


def in_process(job: "Job", stage: Stage, names: Sequence[str]) -> None:
    with ThreadPoolExecutor(LANES) as lanes:
        futures = [lanes.submit(job.guarded, stage, job, name) for name in names]
        try:
            for future in futures:
                future.result()
        finally:
            if not all(future.done() for future in futures):
                job.halt.set()


class Job:
    def __init__(self, run: Run, settings: Settings, runner: Runner = in_process) -> None:
        self.run = run
        self.settings = settings
        self.store = Store(settings.outputs)
        self.work = self.store.work(run.run_id)
        self.halt = threading.Event()
        self.cause: BaseException | None = None  # what first set `halt`
        self.functions: dict[str, Any] = {}  # passed from Python, so known to this process alone
        self.budget = Budget(self.work.folder / "budget.json", settings, self.halt)
        # Without the shared cache a run still keeps its own replies, or it could not resume.
        self.cache = self.store.cache if settings.cache else Cache(self.work.folder / "cache")
        self.advance: Callable[[float], None] = lambda _: None
        self._runner = runner
        self.attempt = f"{time.time_ns()}-{uuid.uuid4().hex[:8]}"  # no two processes share one
        self._gateway = Gateway(settings, self.cache, self.budget, self._account, self.halt)
        self._kept: dict[object, Any] = {}
        self._keeping = threading.RLock()

    def keep(self, key: object, make: Callable[[], Made]) -> Made:
        """Made once for all the batches that this process runs."""
        with self._keeping:
            if key not in self._kept:
                self._kept[key] = make()
            made: Made = self._kept[key]
            return made

    def llm(self, model: str) -> Chat:
        return self.keep(("llm", model), lambda: Chat(model, self._gateway))

    def embedder(self) -> Embedder:
        model = self.settings.embedder
        return LocalEmbedder(model) if is_local(model) else HostedEmbedder(model, self._gateway)

    def batches(self, stage: Stage, names: Sequence[str], description: str) -> None:
        if names:
            with progress(description, len(names)) as self.advance:
                self._runner(self, stage, names)

    def each(
        self, function: Callable[[Item], Made], items: Iterable[Item], width: int | None = None
    ) -> list[Made]:
        """In order, on threads that all batches share, so that `width` holds for the process."""
        # A few more threads than slots, so that a slot is not idle while a reply is read.
        width = width or self.settings.concurrency + 4
        pool = self.keep(("pool", width), lambda: ThreadPoolExecutor(width))
        futures: list[Future[Made]] = [pool.submit(self.guarded, function, item) for item in items]
        wait(futures)  # also after an error: calls in flight are paid for, so let them be saved
        return [future.result() for future in futures]

    def counted(self, function: Callable[[Item], Made], of: int) -> Callable[[Item], Made]:
        """`function`, moving the progress bar as one of so many pieces of a batch."""

        def run(item: Item) -> Made:
            made = function(item)
            self.advance(1 / of)
            return made

        return run

    def guarded(self, function: Callable[..., Made], *arguments: Any) -> Made:
        """One error halts all work that has not begun, and every thread then reports that error."""
        try:
            if self.halt.is_set():
                raise Stopped("Interrupted.")
            return function(*arguments)
        except ModelFailure:
            raise
        except BaseException as error:
            with self._keeping:
                self.cause = self.cause or error
            self.halt.set()
            raise self.cause from self.cause.__cause__

    def calls(self) -> Iterator[Call]:
        """A resumed batch finds its own earlier replies in the cache; those count once."""
        journals = self.work.names("calls")
        seen = set()
        for cached in (False, True):
            for call in (c for name in journals for c in self.work.appended(name, Call)):
                if call.cached == cached and not (cached and call.key in seen):
                    seen.add(call.key)
                    yield call

    def commit(
        self, tables: Tables, status: RunStatus = "complete", reason: str | None = None
    ) -> Run:
        run = replace(self.run, status=status, reason=reason, finished_at=datetime.now(UTC))
        self.store.commit(run, {**tables, "llm_calls": call_rows(self.calls())})
        self.run = run
        return run

    def close(self) -> None:
        for kept in self._kept.values():
            if isinstance(kept, ThreadPoolExecutor):
                kept.shutdown(cancel_futures=True)

    def _account(self, call: Call) -> None:
        self.work.append(f"calls/{self.attempt}", call)
