"""The only place that deletes what was committed."""

import time
from dataclasses import dataclass
from pathlib import Path

from ragsynth.store.store import SCORING_KINDS, Store
from ragsynth.store.tables import SCHEMAS


@dataclass(frozen=True)
class Pruned:
    runs: list[str]
    cache_entries: int
    bytes: int


def prune(store: Store, days: float, *, dry_run: bool) -> Pruned:
    """Scoring runs and unfinished ones, by start; cache entries by last use."""
    cutoff = time.time() - days * 86_400
    runs = store.runs()
    pinned = {baseline.run_id for baseline in store.baselines()}
    pinned |= {label.run_id for label in store.labels()}
    doomed = [
        run.run_id
        for run in runs
        if run.started_at.timestamp() < cutoff
        and run.status != "running"
        and run.run_id not in pinned
        and (run.kind in SCORING_KINDS or not store.is_committed(run.run_id))
    ]
    entries = [path for path in store.cache.files() if path.stat().st_mtime < cutoff]
    folders = [store.work(run_id).folder for run_id in doomed] + _abandoned(store, cutoff)
    files = [path for run_id in doomed for path in store.files_of(run_id)] + entries
    files += [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    files += [
        path
        for table in SCHEMAS
        for path in (store.root / table).glob(".*.partial")
        if path.stat().st_mtime < min(cutoff, time.time() - 3600)  # else it may be being written
    ]
    size = sum(path.stat().st_size for path in files)
    if not dry_run:
        for path in files:
            path.unlink(missing_ok=True)
        for folder in folders:
            store.work(folder.name).discard()
    return Pruned(doomed, len(entries), size)


def _abandoned(store: Store, cutoff: float) -> list[Path]:
    """Work of a process that was killed before its run began, or just after it committed."""
    return [
        folder
        for folder in (store.root / "work").glob("*/")
        if folder.stat().st_mtime < cutoff
        and (store.is_committed(folder.name) or not store.work(folder.name).has("run"))
        and not store.work(folder.name).is_held()
    ]
