"""Estimates a costly judge's mean from few of its scores and many cheap ones.

This is prediction-powered inference, by PPI++ (Angelopoulos et al., arXiv:2311.01453): the mean of
the costly scores, corrected by how far the cheap judge finds the judged rows from typical. The
correction is weighted by how well the two agree, so a useless cheap judge does no harm.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ragsynth.analysis.clusters import EPSILON, Floats, encode, uncertainty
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


def corrected_pairs(cheap: Floats, costly: Floats, judged: NDArray[np.bool_]) -> Floats:
    """Returns rows of (before, after) whose means, and whose spread, are the corrected ones.

    `costly` holds only the `judged` rows. Each of those stands for its share of all the rows.
    """
    guess, truth = np.diff(cheap[judged]).ravel(), np.diff(costly).ravel()
    guess = guess - guess.mean()
    # As if one more pair had been judged alike, so that a few changed pairs do not set the weight.
    weight = float(np.clip((guess @ truth + 0.25) / (guess @ guess + 0.25), 0, 1))
    errors = costly - weight * cheap[judged]
    rows: Floats = weight * cheap + errors.mean(axis=0)
    rows[judged] += (errors - errors.mean(axis=0)) * len(cheap) / (len(costly) - 1)
    return rows
