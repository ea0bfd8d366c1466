"""Gathers a run, its baseline, its history and its set's card into one page."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from ragsynth.analysis.comparison import Comparison
from ragsynth.errors import InputError, RagsynthError
from ragsynth.pipeline.baseline import pinned_for
from ragsynth.pipeline.compare import compare_evaluations, load_evaluation
from ragsynth.records import Estimate, Evaluation, Measure, Run
from ragsynth.report.page import render_page
from ragsynth.report.saving import write_text
from ragsynth.report.trend import History
from ragsynth.settings import Settings
from ragsynth.store.conversion import record
from ragsynth.store.store import Store, open_store

RUNS_PLOTTED = 52


def report(
    run: str | None, html: Path | None, settings: Settings, *, base: str | None = None
) -> Path:
    """By default the newest complete run, against its pinned baseline, into outputs/reports/."""
    store = open_store(settings)
    evaluation = load_evaluation(run, store)
    if base:
        earlier = load_evaluation(base, store)
        comparison: Comparison | str = compare_evaluations([earlier, evaluation], settings)
    else:
        comparison = _against_the_pin(evaluation, store, settings)
    page = render_page(
        evaluation,
        comparison,
        history=_history(evaluation, store),
        card=_card(evaluation.run, store),
    )
    # An exported run's id is whatever its file says, so it may not choose the folder.
    path = html or store.root / "reports" / f"{Path(evaluation.run.run_id).name}.html"
    write_text(path, page)
    return path


def _against_the_pin(evaluation: Evaluation, store: Store, settings: Settings) -> Comparison | str:
    """Returns the comparison or why there is none: a run is worth reading without its baseline."""
    if evaluation.run.kind == "monitor":
        return "This is a sample of production traffic, which has no baseline."
    pin = pinned_for(evaluation.run, store)
    if pin is None:
        return "Pin one with `ragsynth baseline set RUN`, or name one with --base."
    if pin.run_id == evaluation.run.run_id:
        return "This run is the baseline: later runs are compared with it."
    try:
        return compare_evaluations([store.evaluation(pin.run_id), evaluation], settings)
    except RagsynthError as error:
        return str(error)


def _history(evaluation: Evaluation, store: Store) -> History:
    run = evaluation.run
    earlier = [
        each
        for each in reversed(store.runs())
        if each.status == "complete" and each.kind in ("evaluate", "score", "monitor")
        if each.started_at < run.started_at and _series(each) == _series(run)
    ]
    if earlier and run.dataset is None and run.kind != "monitor":
        # Scored files belong to no set: only their questions tell whether they are alike.
        ids = [sample.golden.golden_id for sample in evaluation.samples]
        alike = store.rows(_SAME_QUESTIONS, ids, len(ids))
        earlier = [each for each in earlier if {"run_id": each.run_id} in alike]
    earlier = earlier[1 - RUNS_PLOTTED :]
    estimates: dict[str, list[Estimate]] = defaultdict(list)
    run_ids = [each.run_id for each in earlier]
    for row in store.rows("FROM metric_history WHERE run_id IN ?", run_ids) if earlier else ():
        estimates[row["run_id"]].append(record(Estimate, row))
    return [*((each, estimates[each.run_id]) for each in earlier), (run, evaluation.estimates)]


_SAME_QUESTIONS = """
    SELECT run_id FROM replies GROUP BY run_id
    HAVING count(*) = $2 AND bool_and(golden_id IN (SELECT unnest($1)))
"""


def _series(run: Run) -> tuple[str | None, ...]:
    return (run.source,) if run.kind == "monitor" else (run.dataset, run.target)


def _card(run: Run, store: Store) -> list[Measure]:
    with suppress(InputError):  # an exported run's set need not be in this store
        if run.dataset:
            return store.quality(store.golden_set(f"{run.dataset}@{run.version}"))
    return []
