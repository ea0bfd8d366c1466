"""The only place that deletes what was committed."""

import time
from collections.abc import Collection
from dataclasses import dataclass

from ragsynth.store.files import Entry
from ragsynth.store.store import SCORING_KINDS, Store
from ragsynth.store.tables import SCHEMAS

_OF_SCORING = ("replies", "scores", "verdicts", "diagnoses", "metric_history", "llm_calls")


@dataclass(frozen=True)
class Pruned:
    runs: list[str]
    cache_entries: int
    bytes: int


def prune(store: Store, days: float, *, dry_run: bool) -> Pruned:
    """Scoring runs and unfinished ones, by start; cache entries by last use."""
    cutoff = time.time() - days * 86_400
    # Listed first, so that a run which commits meanwhile is known by the time they are judged.
    stored = [each for table in SCHEMAS for each in store.files.entries(table)]
    runs = store.runs()
    pinned = {pin.run_id for pin in store.baselines()} | {each.run_id for each in store.labels()}
    doomed = [
        run.run_id
        for run in runs
        if run.started_at.timestamp() < cutoff
        and run.status != "running"
        and run.run_id not in pinned
        and (run.kind in SCORING_KINDS or not store.is_committed(run.run_id))
    ]
    gone, known = set(doomed), pinned | {run.run_id for run in runs}
    files = [e for e in stored if e.stem in gone or _is_litter(e, known, cutoff)]
    entries = [each for each in store.files.entries("cache", deep=True) if each.modified < cutoff]
    works = {run_id: store.work(run_id) for run_id in store.files.folders("work")}
    left = {run_id: work.files.entries(deep=True) for run_id, work in works.items()}
    ended = [
        run_id
        for run_id, work in works.items()
        if run_id in gone or _is_abandoned(store, run_id, left[run_id], cutoff)
    ]
    size = sum(each.size for each in (*files, *entries, *(e for r in ended for e in left[r])))
    if not dry_run:
        # The `runs` rows go first, so that no view shows a part of a run.
        store.files.delete(each.key for each in files if each.key.startswith("runs/"))
        store.files.delete(each.key for each in (*files, *entries))
        for run_id in ended:
            works[run_id].discard()
    return Pruned(doomed, len(entries), size)


def _is_litter(entry: Entry, known: Collection[str], cutoff: float) -> bool:
    """A killed process leaves half a file, and a killed `prune` the rows of a run that is gone."""
    if entry.key.endswith(".partial"):
        return entry.modified < min(cutoff, time.time() - 3600)  # else it may be being written
    is_scoring = entry.key.partition("/")[0] in _OF_SCORING and entry.key.endswith(".parquet")
    is_old = entry.modified < cutoff or entry.stem[:8] < time.strftime(
        "%Y%m%d", time.gmtime(cutoff)
    )
    return is_scoring and is_old and entry.stem not in known


def _is_abandoned(store: Store, run_id: str, files: list[Entry], cutoff: float) -> bool:
    """It is the work of a process that was killed before its run began, or just after its end."""
    work = store.work(run_id)
    is_old = all(each.modified < cutoff for each in files)
    return is_old and (store.is_committed(run_id) or not work.has("run")) and not work.is_held()
