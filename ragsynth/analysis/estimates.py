"""Estimates each metric's mean over one run."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ragsynth.analysis.clusters import encode
from ragsynth.analysis.intervals import mean_interval
from ragsynth.analysis.ppi import corrected_mean
from ragsynth.records import Estimate, Score
from ragsynth.settings import LOCAL


@dataclass
class _Column:
    """A column holds what one judge said for one metric."""

    fingerprint: str
    values: dict[str, float | None] = field(default_factory=dict)
    statuses: Counter[str] = field(default_factory=Counter)

    @property
    def scored(self) -> dict[str, float]:
        return {golden: value for golden, value in self.values.items() if value is not None}


def estimate(scores: Iterable[Score], clusters: Mapping[str, str]) -> list[Estimate]:
    """Returns a mean for each metric and judge, and a `ppi` one where a judge saw only a share."""
    columns: dict[tuple[str, str], _Column] = {}
    for score in scores:
        if (key := (score.metric, score.judge)) not in columns:
            columns[key] = _Column(score.fingerprint)
        columns[key].values[score.golden_id] = score.value
        columns[key].statuses[score.status] += 1

    estimates = []
    for (metric, judge), column in columns.items():
        estimates.append(plain := _mean(metric, judge, column, clusters))
        local = columns.get((metric, LOCAL))
        if local and column.values.keys() < local.values.keys():
            mean, interval = corrected_mean(local.scored, column.values, clusters)
            low, high = interval or (None, None)
            estimates.append(
                replace(
                    plain,
                    estimator="ppi",
                    mean=mean,
                    ci_low=low,
                    ci_high=high,
                    n_total=len(local.values),
                )
            )
    return estimates


def leading(estimates: Iterable[Estimate]) -> dict[str, Estimate]:
    """Picks the estimate that speaks for each metric: the corrected one, else the fullest."""
    best: dict[str, Estimate] = {}
    for found in estimates:
        best[found.metric] = max(best.get(found.metric, found), found, key=_authority)
    return best


def _authority(found: Estimate) -> tuple[bool, bool, int]:
    return found.mean is not None, found.estimator == "ppi", found.n_total


def _mean(metric: str, judge: str, column: _Column, clusters: Mapping[str, str]) -> Estimate:
    scored = column.scored
    values = np.array(list(scored.values()), dtype=float)
    interval = mean_interval(values, encode([clusters.get(golden, golden) for golden in scored]))
    low, high = interval or (None, None)
    return Estimate(
        metric=metric,
        judge=judge,
        fingerprint=column.fingerprint,
        estimator="mean",
        mean=float(values.mean()) if scored else None,
        ci_low=low,
        ci_high=high,
        n_scored=len(scored),
        n_total=column.statuses.total(),
        n_not_applicable=column.statuses["not_applicable"],
        n_target_failed=column.statuses["target_failed"],
        n_judge_failed=column.statuses["judge_failed"],
    )
