"""The gate turns paired scores into regressed, improved, unchanged or inconclusive."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import stdtr, stdtrit

from ragsynth.analysis.clusters import EPSILON, Codes, Floats, uncertainty
from ragsynth.settings.gates import CompareSettings

ALPHA = 0.05
POWER = 0.8

Status = Literal["regressed", "improved", "unchanged", "inconclusive"]


@dataclass(frozen=True)
class Pairs:
    """Pairs hold one measure on the same questions, before and after."""

    metric: str
    base: Floats
    new: Floats
    codes: Codes
    rate: bool = False  # a rate of faults, where up is worse


@dataclass(frozen=True)
class Change:
    metric: str
    status: Status
    n_pairs: int
    base: float | None = None
    new: float | None = None
    difference: float | None = None  # new less base
    ci_low: float | None = None
    ci_high: float | None = None
    p_value: float | None = None  # one-sided, for a change for the worse, after Holm's correction
    detectable: float | None = None  # the smallest true worsening that is caught 4 times in 5


@dataclass(frozen=True)
class _Test:
    error: float
    df: float
    p_worse: float


def decide(family: Sequence[Pairs], settings: CompareSettings) -> list[Change]:
    """The chance that any of the family is wrongly called regressed is at most ALPHA."""
    tests = {at: test for at, pairs in enumerate(family) if (test := _test(pairs))}
    worse = dict(zip(tests, holm([test.p_worse for test in tests.values()]), strict=True))
    better = dict(zip(tests, holm([1 - test.p_worse for test in tests.values()]), strict=True))
    return [
        _change(pairs, tests.get(at), worse.get(at, 1), better.get(at, 1), len(tests), settings)
        for at, pairs in enumerate(family)
    ]


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[at])
        adjusted[at] = min(1.0, highest)
    return adjusted


def _test(pairs: Pairs) -> _Test | None:
    """Returns None where no test could come out significant, so that it takes no share of ALPHA."""
    gains = pairs.base - pairs.new if pairs.rate else pairs.new - pairs.base
    if _identical(pairs) or (found := uncertainty(gains, pairs.codes)) is None:
        return None
    count, gain = len(gains), float(gains.mean())
    # A few clusters can agree by luck, so clustering may widen the interval but never narrow it.
    variance = max(found.variance, float(gains.var(ddof=1)) / count)
    # Pairs that all moved alike do not prove that the next would: allow for one that does not.
    error = (variance + (max(0.5, abs(gain)) / count) ** 2) ** 0.5
    return _Test(error, found.df, float(stdtr(found.df, gain / error)))


def _identical(pairs: Pairs) -> bool:
    return bool((np.abs(pairs.new - pairs.base) <= EPSILON).all())


def _change(
    pairs: Pairs,
    test: _Test | None,
    p_worse: float,
    p_better: float,
    family_size: int,
    settings: CompareSettings,
) -> Change:
    if not len(pairs.base):
        return Change(pairs.metric, "inconclusive", 0)
    base, new = float(pairs.base.mean()), float(pairs.new.mean())
    gain = base - new if pairs.rate else new - base
    by_threshold = settings.rule == "threshold"
    # Failing or refusing takes hard questions out of every mean, so no real rise is tolerated.
    tolerated = 0.0 if pairs.rate and not by_threshold else settings.tolerance
    large = abs(gain) > EPSILON and abs(gain) >= tolerated - EPSILON

    margin = detectable = None
    if test:
        levels = [0.975, 1 - ALPHA / family_size, POWER]
        margin, critical, slack = (float(t) * test.error for t in stdtrit(test.df, levels))
        detectable = max(critical, tolerated) + slack

    status: Status = "inconclusive"
    if large and (by_threshold or min(p_worse, p_better) <= ALPHA):
        status = "regressed" if gain < 0 else "improved"
    elif by_threshold or _identical(pairs) or (margin and gain - margin > -settings.tolerance):
        status = "unchanged"
    return Change(
        metric=pairs.metric,
        status=status,
        n_pairs=len(pairs.base),
        base=base,
        new=new,
        difference=new - base,
        ci_low=max(-1.0, new - base - margin) if margin else None,
        ci_high=min(1.0, new - base + margin) if margin else None,
        p_value=p_worse if test else None,
        detectable=detectable if detectable and detectable <= 1 else None,
    )
