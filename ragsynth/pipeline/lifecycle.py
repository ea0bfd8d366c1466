"""A job is a run under way. This starts or resumes one, and records how it ended."""

import secrets
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from ragsynth.errors import InputError, RagsynthError, Stopped
from ragsynth.pipeline.coordinator import Coordinator
from ragsynth.pipeline.runner import Runner, Workers
from ragsynth.pipeline.worker import Worker
from ragsynth.protocols import Model
from ragsynth.records import Run, RunKind, RunStatus, digest, version
from ragsynth.settings import Settings
from ragsynth.settings.secrets import MASK, masked, scrub
from ragsynth.store.conversion import Tables, call_rows
from ragsynth.store.store import open_store
from ragsynth.text.prompts import read_prompts

# These say how hard to push and not what to compute, so a resumed run takes them afresh.
_TAKEN_AFRESH = {
    *("outputs", "max_calls", "max_cost", "prices", "requests_per_minute", "concurrency"),
    *("timeout", "retries", "runner", "webhook", "webhook_format", "device", "batch_poll_seconds"),
    "cloudwatch_namespace",
}


class Job:
    def __init__(self, run: Run, settings: Settings) -> None:
        self.run = run
        self.settings = settings
        self.store = open_store(settings)
        self.work = work = self.store.work(run.run_id)
        self.coordinator = Coordinator(settings, work, self.store.cache)
        kept = work.has("prompts")
        prompts = work.one("prompts", dict[str, str]) if kept else read_prompts(settings.prompts)
        self.worker = Worker(settings, prompts, self.coordinator, self.coordinator.halt)
        self.models = self.worker.models()
        self.runner = Runner(work, self.coordinator, self.worker)

    def record_models(self, **used: Model) -> None:
        """Takes the models by their columns of `runs`: llm, judge and embedder."""
        names: dict[str, Any] = {role: model.name for role, model in used.items()}
        servers = {role: found for role, model in used.items() if (found := model.server())}
        if lost := next(
            (r for r in self.run.servers or {} if r in used and r not in servers), None
        ):
            raise InputError(
                f"This run's {lost} was at {(self.run.servers or {})[lost]}, and now no "
                "address is set for it. Set it again, so that your documents go nowhere else."
            )
        self.run = replace(self.run, servers=servers, **names)

    def commit(
        self, tables: Tables, status: RunStatus = "complete", reason: str | None = None
    ) -> Run:
        named: dict[str, set[str]] = defaultdict(set)
        for call in (call for call in self.coordinator.calls() if call.served_by):
            named[call.model].add(call.served_by or "")
        run = replace(self.run, status=status, reason=reason, finished_at=datetime.now(UTC))
        run = replace(run, served_by={model: ", ".join(sorted(n)) for model, n in named.items()})
        self.work.require_held()
        self.store.commit(run, {**tables, "llm_calls": call_rows(self.coordinator.calls())})
        self.work.discard()
        self.run = run
        return run


@dataclass(frozen=True)
class Host:
    """The host is whoever starts a run: the command line, a program or a flow."""

    workers: Callable[[Job], AbstractContextManager[Workers]] = lambda job: nullcontext(job.worker)
    key: str | None = None  # the same for each try of one flow run, so that a retry carries on


HERE = Host()


def unstarted(settings: Settings, kind: RunKind = "score", **fields: Any) -> Job:
    """Returns a job that has written nothing, and can tell what its run would need or cost."""
    now = datetime.now(UTC)
    run_id = f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
    if kind not in ("evaluate", "score"):  # nobody waits a day for a monitor or a comparison
        settings = settings.model_copy(update={"batch": False})
    stored = _storable(settings).model_dump_json()
    if kind in ("evaluate", "score", "monitor"):
        fields["system"] = settings.system or fields.get("system")
    run = Run(run_id, kind, "running", now, settings=stored, ragsynth_version=version(), **fields)
    return Job(replace(run, servers={}), settings)


@contextmanager
def started(
    job: Job, save_input: Callable[[], None] = lambda: None, host: Host = HERE
) -> Iterator[Job]:
    """`save_input` saves all that the run will need. The run can resume once that has returned."""
    run, computed = job.run, _storable(job.settings).model_dump(exclude=_TAKEN_AFRESH)
    mark = f"flow/{digest(host.key, computed, run.kind, run.dataset, run.version, run.label)}"
    if host.key and (earlier := job.store.unfinished_with(mark)):
        with resumed(earlier, job.settings, host) as job:
            yield job
        return
    job.run = replace(run, git_commit=_git_commit())
    with _attempt(job, host):
        save_input()
        if job.worker.prompts:
            job.work.put("prompts", [job.worker.prompts])
        if host.key:
            job.work.put(mark, [])
        job.work.put("run", [job.run])
        yield job


@contextmanager
def resumed(run_id: str, today: Settings, host: Host = HERE) -> Iterator[Job]:
    store = open_store(today)
    run = store.find_run(run_id)

    def require_unfinished() -> None:
        if store.is_committed(run.run_id):
            status = store.find_run(run.run_id).status
            raise InputError(f"Run {run.run_id} has ended ({status}); there is nothing to resume.")

    require_unfinished()
    settings = Settings.model_validate_json(run.settings)
    fresh = {name: getattr(today, name) for name in _TAKEN_AFRESH}
    # A secret that was typed into the target's settings is not stored; today's must supply it.
    if MASK in settings.target.model_dump_json() and masked(today.target) == masked(
        settings.target
    ):
        fresh["target"] = today.target
    job = Job(replace(run, status="running", reason=None), settings.model_copy(update=fresh))
    with _attempt(job, host):
        require_unfinished()  # another process may have finished it while this one waited
        job.work.put("run", [job.run])
        yield job


def _storable(settings: Settings) -> Settings:
    prompts = settings.prompts and settings.prompts.resolve()
    return settings.model_copy(
        update={"target": masked(settings.target), "webhook": None, "prompts": prompts}
    )


@contextmanager
def _attempt(job: Job, host: Host) -> Iterator[None]:
    try:
        with job.work.held():
            try:
                with host.workers(job) as job.runner.workers:
                    yield
            except BaseException as error:
                job.coordinator.halt.set()
                job.worker.close()
                raise _ended(job, error) from error.__cause__
            job.worker.close()
    except RagsynthError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write to {job.store.root}: {error.strerror}.") from None


def _ended(job: Job, error: BaseException) -> BaseException:
    run_id = job.run.run_id
    if isinstance(error, KeyboardInterrupt):
        error = Stopped("Interrupted.")
    elif isinstance(error, OSError):
        error = Stopped(f"Cannot go on: {str(error).rstrip('.')}.")
    try:
        if job.work.is_lost():  # its work is now another process's
            return error
        has_begun, is_committed = job.work.has("run"), job.store.is_committed(run_id)
    except OSError:  # the bucket is out of reach, and the run will show as interrupted
        has_begun, is_committed = True, False
    if is_committed:
        job.work.discard()
    elif has_begun:
        # What is no Exception comes from outside, as when Prefect cancels a flow run.
        is_bug = isinstance(error, Exception) and not isinstance(error, RagsynthError)
        reason = str(error) if isinstance(error, Exception) else "Cancelled."
        reason = scrub(reason or type(error).__name__)
        run = replace(job.run, status="failed" if is_bug else "stopped", reason=reason)
        with suppress(OSError):  # on a full disk; the run then shows as interrupted
            job.work.put("run", [run])
        if isinstance(error, RagsynthError):
            advice = f"To go on from here: ragsynth resume {run_id}"
            if isinstance(error, InputError) and (
                job.work.names("asked") or job.work.names("samples")
            ):
                advice += f"; or, with another judge or metrics: ragsynth score {run_id}"
            error.args = (f"{error} {advice}",)
    else:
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
