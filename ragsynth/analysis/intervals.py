"""Computes the 95% interval of a mean of scores that lie within 0 to 1."""

from scipy.special import betaincinv, ndtri, stdtrit

from ragsynth.analysis.clusters import EPSILON, Codes, Floats, uncertainty

Interval = tuple[float, float]


def mean_interval(values: Floats, codes: Codes) -> Interval | None:
    found = uncertainty(values, codes)
    if found is None:
        return None
    spread = float(values.var(ddof=1))
    # Identical scores cannot show how alike a cluster's questions are, so assume the worst.
    size = found.clusters
    if spread > EPSILON**2:
        size = spread / max(found.variance, spread / len(values))
    return bounded_interval(float(values.mean()), float(values.var()), size, found.df)


def bounded_interval(mean: float, spread: float, size: float, df: float) -> Interval:
    """Returns the interval for `size` independent scores of this mean and variance.

    Scores pile up at 1 with a rare 0, and a small sample often holds no 0 at all: mean +- t x se
    is then far too narrow. So half a score is added at each end of the scale, and the limits are
    read from the beta distribution of the resulting mean. For scores of 0 and 1 this is Jeffreys'
    interval. The size is cut for the degrees of freedom as in Korn and Graubard (1998).
    """
    size *= float(ndtri(0.975) / stdtrit(df, 0.975)) ** 2
    centre = (size * mean + 0.5) / (size + 1)
    widest = centre * (1 - centre)
    padded = (size * (spread + mean**2) + 0.5) / (size + 1) - centre**2
    weight = widest / min(padded, widest) * (size + 2) - 1
    low, high = betaincinv(centre * weight, (1 - centre) * weight, [0.025, 0.975])
    return min(float(low), mean), max(float(high), mean)
