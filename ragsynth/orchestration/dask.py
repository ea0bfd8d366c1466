"""Dask workers do the batches. They reach the coordinator through the scheduler, not a disk."""

import pickle
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial
from typing import Any

from distributed import Client, LocalCluster, Queue, get_client

from ragsynth.errors import Stopped
from ragsynth.pipeline.lifecycle import Job
from ragsynth.pipeline.worker import Worker
from ragsynth.protocols import Answer, Item, Stage
from ragsynth.settings import Settings

_LOCAL_WORKERS = 2  # each loads its own models; for more, start a cluster and give its address
_PATIENCE = 120  # seconds, after which a worker takes the coordinator for dead
_AT_ONCE = 16  # requests, since each may wait for a bucket
_opening = threading.Lock()


class DaskWorkers:
    def __init__(self, client: Client, job: Job, line: str) -> None:
        self._client, self._job, self._line = client, job, line
        self.lanes = max(8, sum(client.nthreads().values()))  # more workers may yet join

    def run(self, stage: Stage[Item, Answer], batch: list[Item]) -> list[Answer]:
        settings = _shared(self._job.settings, max(1, len(self._client.nthreads())))
        work = partial(_run, self._line, settings, self._job.worker.prompts, stage, batch)
        return self._client.submit(work, pure=False).result()  # type: ignore[no-any-return]


@contextmanager
def dask_workers(job: Job) -> Iterator[DaskWorkers]:
    with ExitStack() as cleanup:
        address = job.settings.runner
        if address == "dask":
            # Dask's share of the memory for a worker may be less than a model needs.
            options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": None}
            cluster = LocalCluster(n_workers=_LOCAL_WORKERS, threads_per_worker=2, **options)
            address = cleanup.enter_context(cluster)
        client = cleanup.enter_context(Client(address, set_as_default=False))
        requests = Queue(f"ragsynth-{uuid.uuid4().hex}", client=client)
        server = cleanup.enter_context(ThreadPoolExecutor(1))
        server.submit(_serve, job, requests, client)
        cleanup.callback(requests.put, None)
        yield DaskWorkers(client, job, requests.name)


def _serve(job: Job, requests: Any, client: Client) -> None:
    """Does what the workers ask of the coordinator, until it is sent None."""
    answers = lru_cache(None)(partial(Queue, client=client))

    def reply(sender: str, method: str, arguments: Any) -> None:
        try:
            answer = getattr(job.coordinator, method)(*arguments)
        except Exception as error:
            answer = error
        answers(sender).put(pickle.dumps(answer))

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        while (request := requests.get()) is not None:
            pool.submit(reply, *pickle.loads(request))


class _RemoteCoordinator:
    def __init__(self, line: str) -> None:
        self._client = get_client()
        self._requests = Queue(line, client=self._client)
        self._own = threading.local()

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            if not hasattr(self._own, "answers"):
                self._own.answers = Queue(client=self._client)
            self._requests.put(pickle.dumps((self._own.answers.name, method, arguments)))
            try:
                answer = pickle.loads(self._own.answers.get(timeout=_PATIENCE))
            except TimeoutError:
                raise Stopped("The flow that leads this run no longer answers.") from None
            if isinstance(answer, Exception):
                raise answer
            return answer

        return call


_workers: dict[str, Worker] = {}


def _run(
    line: str, settings: Settings, prompts: Mapping[str, str], stage: Any, batch: list[Any]
) -> list[Any]:
    with _opening:
        if line not in _workers:
            for old in list(_workers)[:-3]:  # a worker outlives runs, so it lets go of old ones
                del _workers[old]
            coordinator: Any = _RemoteCoordinator(line)
            _workers[line] = Worker(settings, prompts, coordinator, threading.Event())
        worker = _workers[line]
    return worker.run(stage, batch)


def _shared(settings: Settings, processes: int) -> Settings:
    """Returns the settings with one process's share of the concurrency."""
    target = {"concurrency": max(1, settings.target.concurrency // processes)}
    shares = {"concurrency": max(1, settings.concurrency // processes), "webhook": None}
    return settings.model_copy(
        update={**shares, "target": settings.target.model_copy(update=target)}
    )
