"""Gathers a run, its baseline, its history and its set's card into one page."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from ragsynth.analysis.comparison import compare_runs
from ragsynth.analysis.ranking import rank
from ragsynth.errors import InputError, RagsynthError
from ragsynth.pipeline.baseline import pinned_for
from ragsynth.pipeline.compare import comparable, load_evaluation
from ragsynth.records import Estimate, Evaluation, Measure, Run
from ragsynth.report.page import Against, render_page, render_sweep
from ragsynth.report.saving import write_text
from ragsynth.report.trend import History, Past, past_of
from ragsynth.settings import Settings
from ragsynth.settings.places import Place, place_of
from ragsynth.settings.secrets import is_same_url
from ragsynth.store.conversion import record
from ragsynth.store.store import Store, open_store
from ragsynth.text.refusals import is_plain_refusal

RUNS_PLOTTED = 52


def report(
    run: str | None,
    html: Path | None,
    settings: Settings,
    *,
    base: str | None = None,
    rescore: bool = False,
) -> Place:
    """By default the newest complete run, against its pinned baseline, into outputs/reports/."""
    store = open_store(settings)
    evaluation = load_evaluation(run, store)
    pin = pinned_for(evaluation.run, store)
    # A label whose newest run failed is an error only where a verdict was asked for.
    named = run if run and (base or run != evaluation.run.label) else evaluation.run.run_id

    def against(earlier: str) -> tuple[Evaluation, Against]:
        (old, new), notes = comparable(earlier, [named], settings, rescore=rescore)
        return new, Against(old, compare_runs(old, [new], settings.compare, notes=notes))

    shown = evaluation
    compared: Against | str = "Pin one with `ragsynth baseline set RUN`, or name one with --base."
    if base:
        shown, compared = against(base)
    elif evaluation.run.kind == "monitor":
        compared = "This is a sample of production traffic, which has no baseline."
    elif pin and pin.run_id == evaluation.run.run_id:
        compared = "This run is the baseline: later runs are compared with it."
    elif pin:
        try:
            shown, compared = against(pin.run_id)
        except RagsynthError as error:  # a run is worth reading without its baseline
            compared = str(error)
    history, card = _history(evaluation, store), _card(evaluation.run, store)
    page = render_page(shown, compared, history=history, card=card)
    return _saved(page, html, evaluation.run.run_id, store)


def report_sweep(
    runs: Sequence[str], html: Path | None, settings: Settings, *, rescore: bool = False
) -> Place:
    """Ranks the runs on one page. The first is the base."""
    (base, *new), notes = comparable(runs[0], runs[1:], settings, rescore=rescore)
    comparison = compare_runs(base, new, settings.compare, notes=notes)
    ranking = comparison.ranking or rank([base, *new], settings.compare.budget)
    page = render_sweep(replace(comparison, ranking=ranking))
    return _saved(page, html, f"{new[-1].run.run_id}-of-{len(runs)}", open_store(settings))


def _saved(page: str, html: Path | None, name: str, store: Store) -> Place:
    if html:
        write_text(html, page)
        return html
    # An exported run's id is whatever its file says, so it may not choose the folder.
    with store.files.writing(key := f"reports/{Path(name).name}.html") as file:
        file.write(page.encode())
    return place_of(store.files.name_of(key))


def _history(evaluation: Evaluation, store: Store) -> History:
    run = evaluation.run
    earlier = [
        each
        for each in reversed(store.runs())
        if each.status != "running" and each.started_at < run.started_at and _is_alike(each, run)
    ]
    if earlier and run.dataset is None and run.kind != "monitor":
        # Scored files belong to no set: only their questions tell whether they are alike.
        ids = [sample.golden.golden_id for sample in evaluation.samples]
        alike = store.rows(_SAME_QUESTIONS, ids, len(ids), among={e.run_id for e in earlier})
        earlier = [each for each in earlier if {"run_id": each.run_id} in alike]
    earlier = earlier[1 - RUNS_PLOTTED :]
    estimates: dict[str, list[Estimate]] = defaultdict(list)
    failures: dict[str, list[bool]] = defaultdict(list)
    refusals: dict[str, list[bool]] = defaultdict(list)
    if run_ids := [each.run_id for each in earlier]:
        for row in store.rows("FROM metric_history", among=run_ids):
            estimates[row["run_id"]].append(record(Estimate, row))
        refuses = cache(is_plain_refusal)
        for row in store.rows(_FAULTS, among=run_ids):
            failures[row["run_id"]].append(row["failed"])
            if row["counts"]:
                unjudged = row["refused"] is None
                refusals[row["run_id"]].append(
                    refuses(row["response"]) if unjudged else row["refused"]
                )
    past = [Past(r, estimates[r.run_id], failures[r.run_id], refusals[r.run_id]) for r in earlier]
    return [*past, past_of(evaluation)]


_FAULTS = """
    WITH judged AS (
        SELECT run_id, golden_id,
               bool_or(declined = 'wholly')
               AND NOT bool_or(metric IN ('correctness', 'abstention') AND value = 1)
               AS refused
        FROM scores WHERE declined IS NOT NULL GROUP BY ALL)
    SELECT run_id, error IS NOT NULL AS failed, refused,
           response IS NOT NULL AND question_type != 'unanswerable' AS counts,
           CASE WHEN refused IS NULL THEN response END AS response
    FROM replies LEFT JOIN judged USING (run_id, golden_id)
"""
_SAME_QUESTIONS = """
    SELECT run_id FROM replies GROUP BY run_id
    HAVING count(*) = $2 AND bool_and(golden_id IN (SELECT unnest($1)))
"""


def _is_alike(earlier: Run, run: Run) -> bool:
    if "monitor" in (earlier.kind, run.kind):
        return (earlier.kind, earlier.source) == (run.kind, run.source)
    if earlier.kind not in ("evaluate", "score") or earlier.dataset != run.dataset:
        return False
    is_named = earlier.system and run.system
    return earlier.system == run.system if is_named else is_same_url(earlier.target, run.target)


def _card(run: Run, store: Store) -> list[Measure]:
    with suppress(InputError):  # an exported run's set need not be in this store
        if run.dataset:
            return store.quality(store.golden_set(f"{run.dataset}@{run.version}"))
    return []
