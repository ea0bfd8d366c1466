"""Chooses which production traffic to judge, and tells from its scores whether all is well."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ragsynth.analysis.clusters import EPSILON
from ragsynth.analysis.drift import Drift
from ragsynth.analysis.estimates import leading
from ragsynth.records import Estimate, digest
from ragsynth.settings.gates import MonitorSettings

WATCHED = "faithfulness"

Status = Literal["healthy", "warning", "alert", "too_little_traffic"]


@dataclass(frozen=True)
class Health:
    status: Status
    headline: str
    run_id: str | None  # None when nothing was sampled
    since: datetime
    until: datetime
    n_logged: int
    n_in_window: int
    n_sampled: int
    estimates: tuple[Estimate, ...]
    drift: Drift | None
    notes: tuple[str, ...]
    n_skipped: int = 0  # lines that could not be read


def is_drawn(key: str, share: float, seed: int) -> bool:
    """The draw depends on the row alone, so a log that grows or is reordered keeps its sample."""
    return int(digest("monitor", seed, key, length=12), 16) < share * 16**12


def assess(estimates: Sequence[Estimate], settings: MonitorSettings) -> tuple[Status, str]:
    found = leading(estimates).get(WATCHED)
    count = found.n_scored if found else 0
    too_little = (
        f"Too little traffic to judge: {count} sampled answers have a {WATCHED} score, "
        f"and {settings.min_samples} are needed."
    )
    if found is None or found.mean is None:
        return "too_little_traffic", too_little
    seen = f"{WATCHED} is {found.mean:.2f} over {count} sampled answers"
    # A few answers are enough when even the top of their interval is too low.
    surely_bad = found.ci_high is not None and found.ci_high < settings.alert
    if count < settings.min_samples and not surely_bad:
        return "too_little_traffic", too_little
    if found.mean < settings.alert - EPSILON:
        return "alert", f"Alert: {seen}, under {settings.alert:g}."
    if found.mean < settings.warn - EPSILON:
        return "warning", f"Warning: {seen}, under {settings.warn:g}."
    return "healthy", f"Healthy: {seen}."
