"""Judges a sample of recent production traffic."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ragsynth.analysis.drift import measure_drift
from ragsynth.analysis.estimates import leading
from ragsynth.analysis.health import WATCHED, Health, assess, is_drawn
from ragsynth.metrics import catalogue
from ragsynth.pipeline.evaluate import require_ready
from ragsynth.pipeline.lifecycle import HERE, Host, unstarted
from ragsynth.pipeline.publishing import means_of, publish
from ragsynth.pipeline.score import score_samples
from ragsynth.records import Estimate
from ragsynth.settings import Settings
from ragsynth.settings.places import whole_name
from ragsynth.sheets.traffic import Traffic
from ragsynth.store.mirror import local_files
from ragsynth.store.store import open_store

_WHAT_TRAFFIC_HAS = {"answerable", "response", "contexts", "rank"}


def monitor(log: Path, settings: Settings, *, host: Host = HERE) -> Health:
    limits = settings.monitor
    settings = settings.model_copy(update={"metrics": _metrics(settings.metrics)})
    require_ready(unstarted(settings, "monitor"))
    store = open_store(settings)
    golden_set = store.golden_set(limits.dataset) if limits.dataset or store.versions() else None

    now = datetime.now(UTC)
    since = now - timedelta(hours=limits.hours)
    traffic = Traffic(local_files(log, since.timestamp()), settings.columns, since, now)
    questions, drawn = [], []
    for sample in traffic.samples():
        questions.append(sample.golden.user_input)
        if is_drawn(sample.golden.golden_id, limits.share, settings.seed):
            drawn.append(sample)

    scored = None
    if drawn:
        source = whole_name(log)
        scored = score_samples(drawn, settings, kind="monitor", host=host, source=source)
    estimates = scored.estimates if scored else ()
    status, headline = assess(estimates, limits)
    notes = [*_notes(traffic, estimates), *(scored.notes if scored else ())]
    if status == "too_little_traffic":
        notes.append("To sample more, raise --share or --hours.")
    if golden_set is None:
        notes.append("Drift was not measured: the store has no golden set.")
    found = {"Alert": float(status == "alert")}
    if status != "too_little_traffic":
        found |= means_of(estimates)
    publish("monitor", found, settings)
    return Health(
        status=status,
        headline=headline,
        run_id=scored.run.run_id if scored else None,
        since=traffic.since,
        until=traffic.until,
        n_logged=traffic.n_rows,
        n_in_window=len(questions),
        n_sampled=len(drawn),
        estimates=estimates,
        drift=measure_drift(questions, golden_set) if golden_set else None,
        notes=tuple(notes),
        n_skipped=len(traffic.skipped),
    )


def _metrics(asked: Sequence[str]) -> tuple[str, ...]:
    """The settings also serve `evaluate`, so those of their metrics that need a reference go."""
    catalogue.require_known(asked)
    usable = [
        name
        for name, metric in catalogue.METRICS.items()
        if set(metric.needs.split()) <= _WHAT_TRAFFIC_HAS and name in asked
    ]
    if not usable or "default" in asked:
        usable = [*catalogue.WITHOUT_REFERENCE, *usable]
    return tuple(dict.fromkeys([WATCHED, *usable, *(name for name in asked if ":" in name)]))


def _notes(traffic: Traffic, estimates: Sequence[Estimate]) -> Iterator[str]:
    if traffic.skipped:
        yield f"{len(traffic.skipped)} bad lines were skipped. The first: {traffic.skipped[0]}"
    if traffic.newest and traffic.newest < traffic.since:
        yield f"The newest row of the log is from {traffic.newest:%Y-%m-%d %H:%M} UTC."
    if traffic.n_without_zone:
        yield f"{traffic.n_without_zone} timestamps name no time zone and were read as UTC."
    if traffic.n_future:
        yield f"{traffic.n_future} rows are dated in the future and were left out."
    if (watched := leading(estimates).get(WATCHED)) and watched.n_not_applicable:
        yield (
            f"{watched.n_not_applicable} sampled rows have no {WATCHED}: they are refusals, or "
            "lack a response or retrieved_contexts."
        )
