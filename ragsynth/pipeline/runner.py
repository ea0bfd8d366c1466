"""The one runner: it cuts records into batches, has workers do them, and saves each result."""

from collections.abc import Collection, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Semaphore
from typing import Any, Protocol

from ragsynth.models.gateway import ModelCall
from ragsynth.pipeline.coordinator import Coordinator
from ragsynth.pipeline.worker import Worker
from ragsynth.progress import log, progress
from ragsynth.protocols import Answer, Item, Stage
from ragsynth.records import digest
from ragsynth.store.work import Batches, Work, batched, content_hash


class Workers(Protocol):
    """The workers are this process's own, or those of a cluster."""

    lanes: int

    def run(self, stage: Stage[Item, Answer], batch: list[Item]) -> list[Answer]: ...


class Runner:
    def __init__(self, work: Work, coordinator: Coordinator, worker: Worker) -> None:
        self.workers: Workers = worker
        self._own = worker
        self._work = work
        self._coordinator = coordinator

    def run_batches(
        self,
        description: str,
        stage: Stage[Item, Answer],
        records: Collection[Item] | Batches[Item],
        gives: type[Answer],
        *,
        size: int | None = None,
        salt: object = None,
    ) -> Batches[Answer]:
        """A result is saved under a hash of its batch, so that no attempt does the batch again.

        `salt` names whatever else decides the result and could differ between attempts.
        """
        folder, halt = f"done/{digest(description, salt)}", self._coordinator.halt
        # Batches are read only as lanes come free, so that a long run is never whole in memory.
        room = Semaphore(self.workers.lanes)

        def run(batch: list[Item]) -> str:
            name = f"{folder}/{content_hash(batch)}"
            try:
                if self._work.has(name):
                    self._coordinator.advance(len(batch))
                else:
                    self._work.require_held()
                    self._work.put(name, self.workers.run(stage, batch))
            except BaseException as error:
                errors.append(error)
                halt.set()
            room.release()
            return name

        errors: list[BaseException] = []
        futures: list[Future[str]] = []
        with (
            progress(description, len(records)) as self._coordinator.advance,
            ThreadPoolExecutor(self.workers.lanes) as lanes,
        ):
            try:
                for batch in batched(records, size or self._own.settings.batch_size):
                    if room.acquire() and errors:
                        break
                    futures.append(lanes.submit(run, batch))
                names = [future.result() for future in futures]
            except BaseException as error:
                if isinstance(error, KeyboardInterrupt):
                    log.info(
                        "Stopping. Model calls in flight are awaited, since they are paid for."
                    )
                halt.set()
                raise
        if errors:
            raise errors[0]
        return Batches(self._work, names, gives)

    def gather(
        self, stage: Stage[Item, Any], records: Iterable[Item], size: int | None = None
    ) -> list[ModelCall]:
        """Returns the calls that the stage would make next, over all batches, and sends none.

        Once their replies are in the cache, gathering again gives the calls that rest on them.
        """
        gateway = self._own.gateway
        calls: list[ModelCall] = []
        gateway.gathered = calls
        try:
            for batch in batched(records, size or self._own.settings.batch_size):
                self._own.run(stage, batch)
        finally:
            gateway.gathered = None
        return calls
