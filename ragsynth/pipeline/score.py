"""`score`: the last two stages of `evaluate`, on replies that were recorded."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ragsynth.pipeline import evaluate
from ragsynth.pipeline.lifecycle import HERE, Host, Job, started, unstarted
from ragsynth.pipeline.results import ScoreResult
from ragsynth.records import Run, RunKind, Sample
from ragsynth.settings import Settings
from ragsynth.settings.places import place_of
from ragsynth.sheets import read_samples
from ragsynth.store.mirror import local_files
from ragsynth.store.store import open_store


def score(source: str, settings: Settings, **options: Any) -> ScoreResult:
    """`source` is a file of samples, or a stored run's id or label."""
    samples, fields = samples_in(source, settings)
    return score_samples(samples, settings, **(fields | options))


def samples_in(source: str, settings: Settings) -> tuple[Iterable[Sample], dict[str, Any]]:
    """Returns the samples, and the fields of a run that scores them."""
    path, store = Path(source), open_store(settings)
    if isinstance(url := place_of(source) if "://" in source else None, str):
        return read_samples(local_files(url)[0], settings.columns), {"source": url}
    if path.exists() or (path.suffix and source not in {run.label for run in store.runs()}):
        return read_samples(path, settings.columns), {"source": str(path.resolve())}
    run = store.find_run(source)
    return store.samples(run.run_id), inherited_from(run)


def inherited_from(run: Run) -> dict[str, Any]:
    fields = {name: getattr(run, name) for name in ("dataset", "version", "target", "meta")}
    fields["system"] = run.system
    return {"source": run.run_id, **fields}


def score_samples(
    samples: Iterable[Sample],
    settings: Settings,
    *,
    kind: RunKind = "score",
    own: evaluate.OwnMetrics | None = None,
    host: Host = HERE,
    **fields: Any,
) -> ScoreResult:
    """`fields` are those of the Run: label, meta, source, dataset and so on."""
    new = unstarted(settings, kind, **fields)
    evaluate.require_ready(new, own)

    def save_input() -> None:
        new.work.put_batches("samples", samples, settings.batch_size)
        evaluate.plan_scoring(new, new.work.batches("samples", Sample), own)  # it may refuse them

    with started(new, save_input, host) as job:
        return finish(job, own)


def finish(job: Job, own: evaluate.OwnMetrics | None = None) -> ScoreResult:
    judged = evaluate.judge_replies(job, job.work.batches("samples", Sample), own)
    return evaluate.save_scores(job, judged)
