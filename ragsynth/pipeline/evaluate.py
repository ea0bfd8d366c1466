"""Asking the target a golden set's questions. Every reply is saved before any is scored."""

from collections.abc import Callable, Mapping
from typing import Any

from ragsynth.errors import InputError, Stopped
from ragsynth.metrics.scoring import OwnMetric
from ragsynth.pipeline.job import Job, Runner, in_process
from ragsynth.pipeline.lifecycle import started
from ragsynth.pipeline.results import Scored
from ragsynth.pipeline.score import finish_scoring, require_ready, save_batches
from ragsynth.pipeline.staleness import warn_if_stale
from ragsynth.progress import log
from ragsynth.protocols import Target
from ragsynth.records import Golden, Sample
from ragsynth.settings import Settings
from ragsynth.settings.secrets import MASK, masked
from ragsynth.store.store import Store
from ragsynth.target import open_target

_FUNCTION = "<target>"  # its key among the job's functions, where no metric's name can clash
_TRIAL = 5  # questions asked before a target that answers none is given up on


def evaluate(
    name: str | None,
    settings: Settings,
    *,
    function: Callable[[str], Any] | None = None,
    own: Mapping[str, OwnMetric] | None = None,
    runner: Runner = in_process,
    **fields: Any,
) -> Scored:
    """`fields` are those of the Run: label and meta."""
    golden_set = Store(settings.outputs).golden_set(name)
    open_target(settings.target, function)  # for its check of the settings
    require_ready(settings, own or {})
    warn_if_stale(golden_set, settings)
    fields |= {
        "dataset": golden_set.name,
        "version": golden_set.version,
        "target": _name_of(function) if function else masked(settings.target).url,
    }
    log.info(
        "Asking %s the %d questions of %s@%d",
        fields["target"],
        len(golden_set.goldens),
        golden_set.name,
        golden_set.version,
    )

    def plan(job: Job) -> None:
        save_batches(job, "goldens", golden_set.goldens)

    with started("evaluate", settings, plan, runner, **fields) as job:
        job.functions.update({**(own or {}), _FUNCTION: function})
        return finish_evaluation(job)


def finish_evaluation(job: Job) -> Scored:
    names = [n for n in job.work.names("goldens") if not job.work.has(_part(n, "samples"))]
    if names and not job.work.names("samples"):
        _try_target(job, names[0])
    job.batches(ask_batch, names, "Asking the target")
    return finish_scoring(job)


def ask_batch(job: Job, name: str) -> None:
    goldens = list(job.work.read(name, Golden))
    job.work.put(_part(name, "samples"), _ask(job, name, goldens))


def _try_target(job: Job, name: str) -> None:
    """A wrong address or field name is one message, not a row for each question."""
    goldens = list(job.work.read(name, Golden))[:_TRIAL]
    replies = [sample.reply for sample in _ask(job, name, goldens)]
    faults = {reply.fault for reply in replies}
    if faults == {"mapping"}:
        job.work.remove("run")  # it would resume with the same settings
        raise InputError(replies[0].error)
    if faults == {"unreachable"}:
        job.work.remove(_part(name, "asked"))
        raise Stopped(replies[0].error)


def _ask(job: Job, name: str, goldens: list[Golden]) -> list[Sample]:
    journal = _part(name, "asked")
    saved = {sample.golden.golden_id: sample for sample in job.work.appended(journal, Sample)}

    def ask(golden: Golden) -> Sample:
        if golden.golden_id in saved:
            return saved[golden.golden_id]
        sample = Sample(golden, job.keep("target", lambda: _open(job)).ask(golden.user_input))
        job.work.append(journal, sample)
        return sample

    return job.each(job.counted(ask, len(goldens)), goldens, job.settings.target.concurrency)


def _open(job: Job) -> Target:
    function = job.functions.get(_FUNCTION)
    if function is None and (job.run.target or "").startswith("python:"):
        raise InputError("This run's target was a Python callable, which only its own process has.")
    if function is None and MASK in job.settings.target.model_dump_json():
        raise InputError(
            "The target's settings held a secret, which was not stored. Give the same settings "
            "again; better, write the secret as ${VARIABLE}."
        )
    return open_target(job.settings.target, function)


def _name_of(function: Callable[[str], Any]) -> str:
    return f"python:{getattr(function, '__qualname__', type(function).__name__)}"


def _part(goldens: str, folder: str) -> str:
    return goldens.replace("goldens/", f"{folder}/")
