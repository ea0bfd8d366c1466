"""Finishing a run that stopped early."""

from collections.abc import Callable
from dataclasses import replace

from ragsynth.analysis.health import assess
from ragsynth.errors import GateFailed, InputError, Stopped
from ragsynth.pipeline import build, evaluate, refresh, score
from ragsynth.pipeline.importing import finish_import
from ragsynth.pipeline.lifecycle import Job, resumed
from ragsynth.pipeline.results import BuildResult, ScoreResult
from ragsynth.progress import log
from ragsynth.settings import Settings
from ragsynth.settings.secrets import masked, masked_url
from ragsynth.store.store import open_store


def _finish_monitoring(job: Job) -> ScoreResult:
    scored = score.finish(job)
    status, headline = assess(scored.estimates, job.settings.monitor)
    if status == "alert":
        raise GateFailed(headline, "alert")
    if status == "too_little_traffic":
        raise Stopped(headline)
    return replace(scored, notes=(*scored.notes, headline))


_FINISHERS: dict[str, Callable[[Job], ScoreResult | BuildResult]] = {
    "evaluate": evaluate.finish,
    "score": score.finish,
    "rejudge": score.finish,
    "monitor": _finish_monitoring,
    "build": lambda job: build.fill(build.saved_build(job)),
    "refresh": lambda job: refresh.finish(build.saved_build(job)),
    "import": finish_import,
}


def resume(
    run_id: str, settings: Settings, *, target_given: bool = False
) -> ScoreResult | BuildResult:
    """A target is given only to supply a secret that was not stored; it cannot be changed."""
    asked = open_store(settings).find_run(run_id).target
    if target_given and masked(settings.target).url != (asked and masked_url(asked)):
        raise InputError(f"Run {run_id} asks {asked}. For another target, run `evaluate` again.")
    with resumed(run_id, settings) as job:
        if job.run.kind == "ingest":
            job.work.remove("run")
            raise InputError("An ingest has nothing to resume. Run `ragsynth ingest` again.")
        if job.work.names("flow"):
            log.warning("A flow began this run. Steps of your own in that flow do not run here.")
        return _FINISHERS[job.run.kind](job)
