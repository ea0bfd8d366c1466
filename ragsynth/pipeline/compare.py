"""The regression gate, over stored or exported runs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ragsynth.analysis.comparison import Comparison, compare_runs
from ragsynth.analysis.pairing import name_of
from ragsynth.analysis.slices import LABELLED
from ragsynth.errors import InputError
from ragsynth.metrics.catalogue import METRICS
from ragsynth.pipeline.rejudge import brought_up_to_date, scored_again
from ragsynth.pipeline.results import Usage, usage_of
from ragsynth.pipeline.score import inherited_from
from ragsynth.records import Evaluation
from ragsynth.settings import Settings
from ragsynth.store.run_file import SUFFIXES, read_run
from ragsynth.store.store import Store, open_store


def compare(
    base: str,
    new: Sequence[str],
    settings: Settings,
    *,
    by: str | None = None,
    rescore: bool = False,
) -> Comparison:
    """Each run is an id, a label or the path of an exported run."""
    if not new:
        raise InputError("Name at least one run to compare with the base.")
    (first, *others), notes = comparable(base, new, settings, rescore=rescore)
    return compare_runs(first, others, settings.compare, by, notes)


def comparable(
    base: str, new: Sequence[str], settings: Settings, *, rescore: bool = False
) -> tuple[list[Evaluation], list[str]]:
    """Returns the runs, the base first, as one judge scores them, and notes on them."""
    store = open_store(settings)
    runs = [load_evaluation(reference, store) for reference in (base, *new)]
    passed_over = [_passed_over(*each, store) for each in zip((base, *new), runs, strict=True)]
    if fault := next(filter(None, passed_over[1:]), None):
        raise InputError(f"{fault} To compare an earlier or a failed run, name it by its id.")
    if rescore:
        judging = settings.model_copy(update={"metrics": settings.metrics or _metrics_of(runs)})
        for at, run in enumerate(runs):
            runs[at], usage = _rescored(run, judging)
            judging = usage.taken_from(judging)
    runs, notes = brought_up_to_date(runs, settings)
    if passed_over[0]:
        notes.insert(0, f"{passed_over[0]} The base is the earlier run {runs[0].run.run_id}.")
    return runs, notes


def load_evaluation(reference: str | None, store: Store) -> Evaluation:
    """None stands for the newest complete run."""
    path = Path(reference or "")
    is_export = path.suffix.lower() in SUFFIXES
    if is_export and path.is_file():
        return read_run(path)
    try:
        run = store.find_run(reference)
    except InputError:
        if is_export or path.is_file():
            return read_run(path)  # which says what is wrong with the file
        raise
    return _with_labels(store.evaluation(run.run_id), store)


def _with_labels(evaluation: Evaluation, store: Store) -> Evaluation:
    """Each label that a person gave to a reply becomes a tag, to slice by."""
    tags: dict[str, dict[str, str]] = defaultdict(dict)
    for each in store.labels():
        if each.run_id == evaluation.run.run_id:
            tags[each.golden_id][LABELLED + each.metric] = f"{each.label:g}"
    samples = (
        replace(s, golden=replace(s.golden, tags=s.golden.tags | tags[s.golden.golden_id]))
        for s in evaluation.samples
    )
    return replace(evaluation, samples=tuple(samples)) if tags else evaluation


def _passed_over(reference: str, found: Evaluation, store: Store) -> str | None:
    """Says so if a label's newest ended run is not the complete one that was found for it."""
    later = store.failed_since(found.run) if reference == found.run.label else None
    if later is None:
        return None
    reason = (later.reason or "").rstrip(".")
    return f"The newest run labelled '{reference}', {later.run_id}, {later.status}: {reason}."


def _metrics_of(runs: Sequence[Evaluation]) -> tuple[str, ...]:
    """A user's own metric is a Python function, which a stored run does not hold."""
    used = dict.fromkeys(found.metric for run in runs for found in run.estimates)
    return tuple(metric for metric in used if metric in METRICS)


def _rescored(old: Evaluation, settings: Settings) -> tuple[Evaluation, Usage]:
    again = scored_again(old, settings, **inherited_from(old.run))
    # Shown under the old name but not stored under it, so that a label keeps its run.
    shown = replace(again, run=replace(again.run, label=name_of(old.run)))
    return shown, usage_of(open_store(settings).calls(again.run.run_id))
