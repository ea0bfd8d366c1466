"""Measures how well scores agree with yes-or-no labels."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ragsynth.analysis.clusters import EPSILON, Codes, Floats
from ragsynth.analysis.intervals import Interval

Flags = NDArray[np.bool_]

_RESAMPLES = 500
_FEWEST_CLUSTERS = 5


def roc_auc(scores: Floats, good: Flags) -> float | None:
    """Returns the chance that a good row outscores a bad one, ties counting half."""
    bad = np.sort(scores[~good])
    if not len(bad) or not good.any():
        return None
    beaten = np.searchsorted(bad, scores[good], "left") + np.searchsorted(
        bad, scores[good], "right"
    )
    return float(beaten.mean() / 2 / len(bad))


def kappa(passed: Flags, good: Flags) -> float | None:
    """Returns Cohen's kappa, or None when all labels are alike and leave nothing to agree on."""
    if good.all() or not good.any():
        return None
    chance = passed.mean() * good.mean() + (1 - passed.mean()) * (1 - good.mean())
    return float(((passed == good).mean() - chance) / (1 - chance))


def best_threshold(scores: Floats, good: Flags) -> float | None:
    """Returns the lowest passing score that gives the highest kappa."""
    candidates = np.unique(scores)[1:]
    if not len(candidates) or good.all() or not good.any():
        return None
    return float(max(candidates, key=lambda limit: kappa(scores >= limit, good) or 0.0))


def length_bias(scores: Floats, labels: Floats, lengths: Floats) -> float | None:
    """Correlates score and log length, once what the labels explain is taken from both."""
    known = np.column_stack([np.ones(len(labels)), labels])
    both = np.column_stack([scores, np.log1p(lengths)])
    left, right = (both - known @ np.linalg.lstsq(known, both)[0]).T
    if len(scores) < 5 or min(left @ left, right @ right) < EPSILON:
        return None
    return float(np.clip(left @ right / np.sqrt((left @ left) * (right @ right)), -1, 1))


def resampled(
    statistic: Callable[[Codes], float | None], codes: Codes, seed: int
) -> Interval | None:
    """Returns the 95% bootstrap interval, drawing whole clusters. `statistic` takes row numbers."""
    members = [np.flatnonzero(codes == code) for code in np.unique(codes)]
    if len(members) < _FEWEST_CLUSTERS:
        return None
    random = np.random.default_rng(abs(seed))
    values = []
    for _ in range(_RESAMPLES):
        drawn = random.integers(len(members), size=len(members))
        if (value := statistic(np.concatenate([members[at] for at in drawn]))) is not None:
            values.append(value)
    if len(values) < _RESAMPLES / 2:
        return None
    low, high = np.percentile(values, [2.5, 97.5])
    return (float(low), float(high)) if high - low > EPSILON else None
