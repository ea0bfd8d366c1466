"""Drawing replies for a person to label, and holding the judge against the labels."""

from datetime import UTC, datetime
from pathlib import Path

from ragsynth.analysis.calibration import Calibration, against_labels, against_run
from ragsynth.errors import InputError
from ragsynth.pipeline.compare import load_evaluation
from ragsynth.records import Label, digest
from ragsynth.settings import Settings
from ragsynth.sheets.labels import read_labels, write_sheet
from ragsynth.store.store import open_store


def draw_sheet(run: str, sheet: Path, size: int, settings: Settings) -> int:
    """Writes `size` random replies, with a row for each judged metric. Returns the row count."""
    evaluation = load_evaluation(run, open_store(settings))
    judged = [s for s in evaluation.scores if s.judge != "none" and s.value is not None]
    metrics = list(dict.fromkeys(score.metric for score in judged))
    wanted = [metric for metric in metrics if metric in settings.metrics] or metrics
    if not wanted:
        raise InputError(f"Run {evaluation.run.run_id} has no judge's scores to calibrate.")
    if unknown := set(settings.metrics) - {
        "default",
        "fast",
        *(e.metric for e in evaluation.estimates),
    }:
        raise InputError(f"The run has no {min(unknown)}. It judged: {', '.join(metrics)}.")
    scored = {(score.golden_id, score.metric) for score in judged if score.metric in wanted}
    ids = {golden for golden, _ in scored}
    samples = [sample for sample in evaluation.samples if sample.golden.golden_id in ids]
    samples.sort(key=lambda sample: digest(settings.seed, sample.golden.golden_id))
    rows = [(s, m) for s in samples[:size] for m in wanted if (s.golden.golden_id, m) in scored]
    write_sheet(sheet, rows)
    return len(rows)


def calibrate(run: str, labels: str, settings: Settings) -> Calibration:
    """`labels` is a sheet, or a stored run in which another judge scored the same replies."""
    store = open_store(settings)
    evaluation = load_evaluation(run, store)
    path = Path(labels)
    if not path.is_file() and any(labels in (each.run_id, each.label) for each in store.runs()):
        return against_run(evaluation, load_evaluation(labels, store), settings.seed)
    if not path.exists():
        raise InputError(
            f"{labels} is neither a file nor a run. To draw a sheet to label, add --sample 50."
        )
    ids = {sample.golden.golden_id for sample in evaluation.samples}
    metrics = dict.fromkeys(found.metric for found in evaluation.estimates)
    given, now = read_labels(path, ids, metrics), datetime.now(UTC)
    store.save_labels(
        [
            Label(evaluation.run.run_id, golden, metric, label, now)
            for metric, some in given.items()
            for golden, label in some.items()
        ]
    )
    return against_labels(evaluation, given, settings.seed)
