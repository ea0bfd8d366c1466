"""Starting, resuming and joining a run, and recording how it ended if it did not commit."""

import secrets
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from ragsynth.errors import InputError, RagsynthError, Stopped
from ragsynth.pipeline.job import Job, Runner, in_process
from ragsynth.records import Run, RunKind
from ragsynth.settings import Settings, load_settings
from ragsynth.settings.secrets import MASK, masked, scrub
from ragsynth.store.store import Store

# These say how hard to push and not what to compute, so a resumed run takes them afresh.
_TAKEN_AFRESH = (
    *("outputs", "max_calls", "max_cost", "prices", "requests_per_minute", "concurrency"),
    *("timeout", "retries", "runner", "webhook"),
)


@contextmanager
def started(
    kind: RunKind,
    settings: Settings,
    plan: Callable[[Job], None] | None = None,
    runner: Runner = in_process,
    **fields: Any,
) -> Iterator[Job]:
    """`plan` saves all that the run will need. The run exists, and can resume, once it returns."""
    now = datetime.now(UTC)
    run = Run(
        run_id=f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(3)}",
        kind=kind,
        status="running",
        started_at=now,
        settings=storable(settings).model_dump_json(),
        git_commit=_git_commit(),
        ragsynth_version=_version(),
        **fields,
    )
    job = Job(run, settings, runner)
    with _attempt(job):
        if plan:
            plan(job)
        job.work.put("run", [job.run])
        yield job


@contextmanager
def resumed(run_id: str, today: Settings, runner: Runner = in_process) -> Iterator[Job]:
    store = Store(today.outputs)
    run = store.find_run(run_id)
    if store.is_committed(run.run_id):
        raise InputError(f"Run {run.run_id} has ended ({run.status}); there is nothing to resume.")
    run = replace(run, status="running", reason=None)
    fresh = {name: getattr(today, name) for name in _TAKEN_AFRESH}
    settings = with_secrets(Settings.model_validate_json(run.settings), today)
    job = Job(run, settings.model_copy(update=fresh), runner)
    with _attempt(job):
        job.budget.reset()
        job.work.put("run", [run])
        yield job


def joined(outputs: str, run_id: str, processes: int) -> Job:
    """A run that another process leads, with this one's share of its concurrency."""
    run = Store(Path(outputs)).work(run_id).one("run", Run)
    settings = Settings.model_validate_json(run.settings)
    if MASK in run.settings:
        settings = with_secrets(settings, load_settings())
    target = settings.target.model_copy(
        update={"concurrency": max(1, settings.target.concurrency // processes)}
    )
    shares = {"concurrency": max(1, settings.concurrency // processes), "target": target}
    return Job(run, settings.model_copy(update={"outputs": Path(outputs), **shares}))


def rehearsal(settings: Settings) -> Job:
    """A job that is never started, for working out what a run would do."""
    return Job(Run("dry-run", "score", "stopped", datetime.now(UTC)), settings)


def storable(settings: Settings) -> Settings:
    prompts = settings.prompts and settings.prompts.resolve()
    return settings.model_copy(
        update={"target": masked(settings.target), "webhook": None, "prompts": prompts}
    )


def with_secrets(stored: Settings, today: Settings) -> Settings:
    """A secret that was typed into the target's settings is not stored; today's must supply it."""
    if MASK in stored.target.model_dump_json() and masked(today.target) == stored.target:
        return stored.model_copy(update={"target": today.target})
    return stored


@contextmanager
def _attempt(job: Job) -> Iterator[None]:
    try:
        with job.work.held():
            try:
                yield
            except BaseException as error:
                job.halt.set()
                job.close()
                raise _ended(job, error) from error.__cause__
            job.close()
    except OSError as error:
        raise InputError(f"Cannot write to {job.store.root}: {error.strerror}.") from None


def _ended(job: Job, error: BaseException) -> BaseException:
    run_id = job.run.run_id
    if isinstance(error, KeyboardInterrupt):
        error = Stopped("Interrupted.")
    elif isinstance(error, OSError):
        error = Stopped(f"Cannot go on: {error}.")
    if job.work.has("run"):
        expected = isinstance(error, RagsynthError)
        run = replace(job.run, status="stopped" if expected else "failed", reason=scrub(str(error)))
        with suppress(OSError):  # on a full disk; the run then shows as interrupted
            job.work.put("run", [run])
        if isinstance(error, RagsynthError):
            advice = f"To go on from here: ragsynth resume {run_id}"
            if isinstance(error, InputError) and job.work.names("samples"):
                advice += f"; or, with another judge or metrics: ragsynth score {run_id}"
            error.args = (f"{error} {advice}",)
    elif not job.store.is_committed(run_id):
        job.work.discard()
        return error
    if isinstance(error, RagsynthError):
        error.run_id = run_id
    return error


def _git_commit() -> str | None:
    with suppress(OSError):
        asked = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True)
        return asked.stdout.strip() if asked.returncode == 0 else None
    return None


def _version() -> str:
    with suppress(metadata.PackageNotFoundError):  # run from a checkout that is not installed
        return metadata.version("ragsynth")
    return ""
