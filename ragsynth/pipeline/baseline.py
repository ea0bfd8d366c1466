"""The pinned run that later runs of a set and system are compared with."""

from dataclasses import replace

from ragsynth.analysis.comparison import Comparison
from ragsynth.analysis.limits import limits_of
from ragsynth.errors import GateFailed, InputError
from ragsynth.pipeline.compare import compare
from ragsynth.progress import log
from ragsynth.records import Baseline, Run
from ragsynth.settings import Settings
from ragsynth.settings.secrets import is_same_url
from ragsynth.store.store import Store, open_store


def set_baseline(reference: str, settings: Settings) -> Baseline:
    store = open_store(settings)
    run = store.find_run(reference)
    if not _can_be_pinned(run):
        raise InputError(
            f"Run {run.run_id} ({run.kind}, {run.status}) cannot be a baseline. "
            "Name a complete run of `evaluate` or `score`."
        )
    return store.pin_baseline(replace(run, system=settings.system or run.system))


def baselines(settings: Settings) -> list[Baseline]:
    return open_store(settings).baselines()


def pinned_for(run: Run, store: Store) -> Baseline | None:
    """A system with no pin of its own takes the one that its target had before it was named."""
    if run.kind == "monitor":  # each day's questions are different
        return None
    pins = [pin for pin in store.baselines() if pin.dataset == run.dataset]
    named = [pin for pin in pins if run.system and pin.system == run.system]
    same_target = [pin for pin in pins if is_same_url(pin.target, run.target)]
    usable = [pin for pin in reversed(same_target) if not (pin.system and run.system)]
    return next(iter(named or usable), None)


def against_baseline(run_id: str, settings: Settings) -> Comparison | None:
    """Returns None when there is no baseline yet; a complete run within the limits then becomes it.

    The pin moves only by `set_baseline`, so that many small drops add up to one that is caught.
    """
    store = open_store(settings)
    run = store.find_run(run_id)
    if pin := pinned_for(run, store):
        if run.system and not pin.system:
            store.pin_baseline(replace(run, run_id=pin.run_id))
        return compare(pin.run_id, [run.run_id], settings)
    if _can_be_pinned(run):
        _require_new(run, store)
        limits = limits_of(store.evaluation(run_id), settings.compare)
        if broken := [each.message for each in limits if not each.kept]:
            raise GateFailed(f"The run is past a limit: {'; '.join(broken)}.", run_id=run_id)
        store.pin_baseline(run)
    return None


def _require_new(run: Run, store: Store) -> None:
    """A run that pins itself is never gated, so a mere change of address must not lead to that."""
    others = [pin for pin in store.baselines() if pin.dataset == run.dataset]
    for entry in store.committed.entries("baselines"):
        if damage := store.committed.damaged.get(entry):
            raise InputError(
                f"{damage} It may be this system's pin; or run `ragsynth baseline set`."
            )
    for pin in (pin for pin in others if not (run.system and pin.system)):
        if (pin.target or "").partition("?")[0] == (run.target or "").partition("?")[0]:
            error = InputError(
                f"The target {run.target} differs only in its query from {pin.target}, whose "
                f"baseline is {pin.run_id}. If it is the same system, set `system` and run "
                f"`ragsynth baseline set {pin.run_id} --system NAME`. If it is another, run "
                f"`ragsynth baseline set {run.run_id}`."
            )
            error.run_id = run.run_id
            raise error
    if others:
        log.warning(
            "%s has no baseline, so this run was compared with nothing and becomes it. To keep a "
            "baseline when a URL changes, set `system`.",
            run.system or run.target,
        )


def _can_be_pinned(run: Run) -> bool:
    return run.status == "complete" and run.kind in ("evaluate", "score")
