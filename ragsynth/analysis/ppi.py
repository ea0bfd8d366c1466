"""Estimates a costly judge's mean from few of its scores and many cheap ones.

This is prediction-powered inference, by PPI++ (Angelopoulos et al., arXiv:2311.01453): the mean of
the costly scores, corrected by how far the cheap judge finds the judged rows from typical. The
correction is weighted by how well the two agree, so a useless cheap judge does no harm.
"""

from collections.abc import Mapping

import numpy as np

from ragsynth.analysis.clusters import EPSILON, encode, uncertainty
from ragsynth.analysis.intervals import Interval, bounded_interval, mean_interval

# Under this many judged rows the weight is mostly noise.
FEWEST_FOR_A_WEIGHT = 10


def corrected_mean(
    cheap: Mapping[str, float], costly: Mapping[str, float | None], clusters: Mapping[str, str]
) -> tuple[float | None, Interval | None]:
    """`costly` holds every row that was drawn at random, with None where it got no score."""
    rows = list({**cheap, **costly})
    drawn = np.array([row in costly for row in rows], dtype=bool)
    judged = np.array([costly.get(row) is not None for row in rows], dtype=bool)
    if not judged.any():
        return None, None
    codes = encode([clusters.get(row, row) for row in rows])
    truth = np.array([value for row in rows if (value := costly.get(row)) is not None])
    count, plain = len(truth), float(truth.mean())

    # A row that a judge left unscored counts as typical for it, so the correction stays unbiased.
    typical = float(np.mean(list(cheap.values()))) if cheap else 0.0
    guess = np.array([cheap.get(row, typical) - typical for row in rows])
    error = np.zeros(len(rows))
    error[judged] = truth - plain
    centred = guess[drawn] - guess[drawn].mean()
    agreement, scale = float(centred @ error[drawn]), float(centred @ centred)
    among_judged = uncertainty(truth, codes[judged])
    if count < FEWEST_FOR_A_WEIGHT or agreement <= EPSILON or among_judged is None:
        return plain, mean_interval(truth, codes[judged])

    weight = min(1.0, agreement / scale)
    mean = float(np.clip(plain - weight * guess[drawn].sum() / count, 0, 1))
    share_drawn = sum(row in cheap for row in costly) / len(cheap)
    influence = weight * share_drawn * guess / count
    influence[drawn] += (error[drawn] - weight * centred) / count
    clustered = float((np.bincount(codes, influence) ** 2).sum())
    df = max(1.0, among_judged.df - 1)
    variance = max(clustered, float(influence @ influence)) * (df + 2) / df
    # Judges that agree on every drawn row can still differ on others: allow for half such a row.
    # It would be off by the whole scale where scores are 0 or 1, and by less where they are graded.
    spread = float(truth.var())
    miss = weight * spread / (plain * (1 - plain))
    variance += 0.5 * (miss / count) ** 2 * (1 - share_drawn)
    return mean, bounded_interval(mean, spread, spread / variance, df)
