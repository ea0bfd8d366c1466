"""Measures how uncertain a mean is when its questions come in clusters."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ragsynth.records import Golden

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]

# Scores closer than this differ by rounding alone.
EPSILON = 1e-9


@dataclass(frozen=True)
class Uncertainty:
    variance: float  # of the mean
    df: float  # degrees of freedom
    clusters: float  # as many equal clusters would carry the same weight


def clusters_of(goldens: Iterable[Golden]) -> dict[str, str]:
    """Questions that all come from one document count singly, or they would have no interval."""
    clusters, sources, is_grouped = {}, set(), False
    for golden in goldens:
        clusters[golden.golden_id] = golden.cluster
        sources |= {golden.cluster} - {golden.golden_id}
        is_grouped |= bool(golden.group)
    return {each: each for each in clusters} if len(sources) == 1 and not is_grouped else clusters


def encode(names: Sequence[Hashable]) -> Codes:
    """Numbers the cluster names 0, 1, ..."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(name, len(seen)) for name in names], dtype=np.intp)


def uncertainty(values: Floats, codes: Codes) -> Uncertainty | None:
    """Returns the bias-reduced (CR2) variance, with Bell and McCaffrey's (2002) degrees of freedom.

    With one question in each cluster this is s^2 / n on n - 1 degrees of freedom.
    Returns None for a single cluster, which says nothing of how clusters differ.
    """
    sizes = np.bincount(codes)
    present = sizes > 0
    if present.sum() < 2:
        return None
    share = sizes[present] / len(values)
    totals = np.bincount(codes, values - values.mean())[present] / len(values)
    odds = share**2 / (1 - share)
    return Uncertainty(
        variance=float((totals**2 / (1 - share)).sum()),
        df=max(1.0, float(1 / ((share**2).sum() + odds.sum() ** 2 - (odds**2).sum()))),
        clusters=float(1 / (share**2).sum()),
    )
