"""Finishing a run that stopped early."""

from collections.abc import Callable
from dataclasses import replace

from ragsynth.analysis.health import assess
from ragsynth.errors import GateFailed, InputError, Stopped
from ragsynth.pipeline.evaluate import finish_evaluation
from ragsynth.pipeline.importing import finish_import
from ragsynth.pipeline.job import Job
from ragsynth.pipeline.lifecycle import resumed
from ragsynth.pipeline.results import BuildResult, Scored
from ragsynth.pipeline.rounds import finish_set
from ragsynth.pipeline.score import finish_scoring
from ragsynth.settings import Settings
from ragsynth.settings.secrets import masked
from ragsynth.store.store import Store


def _finish_monitoring(job: Job) -> Scored:
    scored = finish_scoring(job)
    status, headline = assess(scored.estimates, job.settings.monitor)
    if status == "alert":
        raise GateFailed(headline, "alert")
    if status == "too_little_traffic":
        raise Stopped(headline)
    return replace(scored, notes=(*scored.notes, headline))


_FINISHERS: dict[str, Callable[[Job], Scored | BuildResult]] = {
    "evaluate": finish_evaluation,
    "score": finish_scoring,
    "monitor": _finish_monitoring,
    "build": finish_set,
    "refresh": finish_set,
    "import": finish_import,
}


def resume(run_id: str, settings: Settings, *, target_given: bool = False) -> Scored | BuildResult:
    """A target is given only to supply a secret that was not stored; it cannot be changed."""
    asked = Store(settings.outputs).find_run(run_id).target
    if target_given and masked(settings.target).url != asked:
        raise InputError(f"Run {run_id} asks {asked}. For another target, run `evaluate` again.")
    with resumed(run_id, settings) as job:
        if job.run.kind == "ingest":
            job.work.remove("run")
            raise InputError("An ingest has nothing to resume. Run `ragsynth ingest` again.")
        return _FINISHERS[job.run.kind](job)
