"""Batches as Prefect tasks, on threads or on Dask. A task gets ids and paths, never rows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import Any

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture
from prefect.task_runners import ThreadPoolTaskRunner

from ragsynth.errors import RagsynthError
from ragsynth.pipeline.job import LANES, Job, Runner, Stage
from ragsynth.pipeline.lifecycle import joined
from ragsynth.settings import Settings

_LOCAL_WORKERS = 2  # each loads its own models; for more, start a cluster and give its address

# The jobs that this process works on: the flow's own, or on a Dask worker those it has joined.
_jobs: dict[str, Job] = {}


def _carry_out(
    outputs: str, run_id: str, attempt: str, stage: str, name: str, processes: int
) -> None:
    job = _jobs.get(attempt)
    if job is None:
        # A worker outlives runs, so it lets go of those that have ended.
        for ended in [key for key, old in list(_jobs.items()) if not old.work.is_held()]:
            if old_job := _jobs.pop(ended, None):
                old_job.close()
        job = _jobs.setdefault(attempt, joined(outputs, run_id, processes))
    module, _, function = stage.partition(":")
    job.guarded(getattr(import_module(module), function), job, name)


# Not a decorator: Dask must find the function by its name, or it would pickle `_jobs` with it.
_batch = Task(
    _carry_out, name="batch", task_run_name="{name}", cache_policy=NO_CACHE, persist_result=False
)


@contextmanager
def task_runner(settings: Settings) -> Iterator[Runner]:
    if settings.runner == "threads":
        with ThreadPoolTaskRunner[Any](max_workers=LANES) as threads:
            yield partial(_run, threads, lambda: 1)
        return
    from prefect_dask.task_runners import DaskTaskRunner

    if settings.runner == "dask":
        cluster: dict[str, Any] = {
            "host": "127.0.0.1",
            "dashboard_address": None,
            "n_workers": _LOCAL_WORKERS,
            "threads_per_worker": LANES,
            "memory_limit": None,  # Dask's share for a worker may be less than a model needs
        }
        dask = DaskTaskRunner(cluster_kwargs=cluster)
    else:
        dask = DaskTaskRunner(address=settings.runner)
    with dask:
        yield partial(_run, dask, lambda: max(1, len(dask.client.nthreads())))


def _run(
    runner: Any, count_processes: Callable[[], int], job: Job, stage: Stage, names: Sequence[str]
) -> None:
    shared = {
        "outputs": str(job.store.root),
        "run_id": job.run.run_id,
        "attempt": job.attempt,
        "stage": f"{stage.__module__}:{stage.__name__}",
        "processes": count_processes(),
    }
    _jobs[job.attempt] = job
    try:
        futures: list[PrefectFuture[Any]] = [
            runner.submit(_batch, parameters={**shared, "name": name}) for name in names
        ]
        # All are waited for, also after a failure, so that no task writes after the run has ended.
        results = [future.result(raise_on_failure=False) for future in futures]
    finally:
        del _jobs[job.attempt]
    errors: list[BaseException] = [
        result for result in results if isinstance(result, BaseException)
    ]
    if errors:
        raise next((error for error in errors if not isinstance(error, RagsynthError)), errors[0])
