"""The pinned run that later runs of a set and target are compared with."""

from ragsynth.analysis.comparison import Comparison
from ragsynth.errors import InputError
from ragsynth.pipeline.compare import compare
from ragsynth.records import Baseline, Run
from ragsynth.settings import Settings
from ragsynth.store.store import Store, open_store


def set_baseline(reference: str, settings: Settings) -> Baseline:
    store = open_store(settings)
    run = store.find_run(reference)
    if not _can_be_pinned(run):
        raise InputError(
            f"Run {run.run_id} ({run.kind}, {run.status}) cannot be a baseline. "
            "Name a complete run of `evaluate` or `score`."
        )
    return store.pin_baseline(run)


def baselines(settings: Settings) -> list[Baseline]:
    return open_store(settings).baselines()


def pinned_for(run: Run, store: Store) -> Baseline | None:
    if run.kind == "monitor":  # each day's questions are different
        return None
    pins = store.baselines()
    return next((p for p in pins if (p.dataset, p.target) == (run.dataset, run.target)), None)


def against_baseline(run_id: str, settings: Settings) -> Comparison | None:
    """Returns None when there is no baseline yet; a complete run then becomes it.

    The pin moves only by `set_baseline`, so that many small drops add up to one that is caught.
    """
    store = open_store(settings)
    run = store.find_run(run_id)
    if pin := pinned_for(run, store):
        return compare(pin.run_id, [run.run_id], settings)
    if _can_be_pinned(run):
        store.pin_baseline(run)
    return None


def _can_be_pinned(run: Run) -> bool:
    return run.status == "complete" and run.kind in ("evaluate", "score")
