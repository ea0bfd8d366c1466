"""The gate turns paired scores into regressed, improved, unchanged or inconclusive."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from ragsynth.analysis.clusters import EPSILON, Codes, Floats, uncertainty
from ragsynth.settings.gates import CompareSettings

ALPHA = 0.05
POWER = 0.8
# A set's documents are mostly the whole corpus, and no sample of one. So a drop this large counts
# if it is significant with each question by itself; a little less will do if none rose.
LARGE, LARGE_ONE_WAY = 0.2, 0.15

Status = Literal["regressed", "improved", "unchanged", "inconclusive"]


@dataclass(frozen=True)
class Pairs:
    """Pairs hold one measure on the same questions, before and after."""

    metric: str
    base: Floats
    new: Floats
    codes: Codes
    rate: bool = False  # a rate of faults, where up is worse
    judged: int | None = None  # the pairs that an LLM judged, where they correct a cheap judge

    @property
    def gains(self) -> Floats:
        return self.base - self.new if self.rate else self.new - self.base

    @property
    def singly(self) -> "Pairs":
        return replace(self, codes=np.arange(len(self.base)))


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
    not_excluded: float | None = None  # if inconclusive: the largest worsening in the interval
    questions_needed: int | None = None  # if inconclusive: about how many pairs would settle it
    estimator: Literal["mean", "ppi"] = "mean"


@dataclass(frozen=True)
class _Test:
    error: float
    df: float
    p_worse: float


def decide(family: Sequence[Pairs], settings: CompareSettings) -> list[Change]:
    """The clustered tests together call a sound system regressed with a chance of ALPHA at most."""
    tests = {at: test for at, pairs in enumerate(family) if (test := _test(pairs))}
    worse = dict(zip(tests, holm([test.p_worse for test in tests.values()]), strict=True))
    better = dict(zip(tests, holm([1 - test.p_worse for test in tests.values()]), strict=True))
    changes = [
        _change(pairs, tests.get(at), worse.get(at, 1), better.get(at, 1), len(tests), settings)
        for at, pairs in enumerate(family)
    ]
    if large := [at for at, pairs in enumerate(family) if _is_large(pairs, settings)]:
        singly = holm([p_worse(pairs.singly) for pairs in family if not _identical(pairs)])
        moved = [at for at, pairs in enumerate(family) if not _identical(pairs)]
        for at, p_value in zip(moved, singly, strict=True):
            if at in large and p_value <= ALPHA and changes[at].status != "regressed":
                changes[at] = replace(changes[at], status="regressed", p_value=p_value)
    return [
        _unsettled(change, pairs, len(tests), settings)
        if change.status == "inconclusive"
        else change
        for change, pairs in zip(changes, family, strict=True)
    ]


def p_worse(pairs: Pairs) -> float:
    """Returns the one-sided p-value of a change for the worse, with no correction."""
    return test.p_worse if (test := _test(pairs)) else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[at])
        adjusted[at] = min(1.0, highest)
    return adjusted


def _test(pairs: Pairs) -> _Test | None:
    """Returns None where no test could come out significant, so that it takes no share of ALPHA."""
    gains = pairs.gains
    if _identical(pairs) or (found := uncertainty(gains, pairs.codes)) is None:
        return None
    count, gain = len(gains), float(gains.mean())
    # A few clusters can agree by luck, so clustering may widen the interval but never narrow it.
    variance, df = max(found.variance, float(gains.var(ddof=1)) / count), found.df
    # Pairs that all moved alike do not prove that the next would: allow for one that does not.
    variance += (max(0.5, abs(gain)) / count) ** 2
    if pairs.judged:  # likewise for a pair on which the two judges would differ
        variance, df = variance + (1 / pairs.judged) ** 2, min(df, pairs.judged - 2)
    return _Test(variance**0.5, df, float(stdtr(df, gain / variance**0.5)))


def _identical(pairs: Pairs) -> bool:
    return not pairs.judged and bool((np.abs(pairs.gains) <= EPSILON).all())


def _is_large(pairs: Pairs, settings: CompareSettings) -> bool:
    if not len(gains := pairs.gains):
        return False
    least = LARGE if gains.max() > EPSILON else LARGE_ONE_WAY
    return -float(gains.mean()) >= max(least, 0 if pairs.rate else settings.tolerance) - EPSILON


def _unsettled(change: Change, pairs: Pairs, family_size: int, settings: CompareSettings) -> Change:
    """Says what is left open. The questions to add are taken to cluster as these do."""
    if not (test := _test(pairs) or _test(pairs.singly)):
        return change
    gain = float(pairs.gains.mean())
    worst = float(stdtrit(test.df, 0.975)) * test.error - gain
    spread = float(ndtri(1 - ALPHA / max(2, family_size)) + ndtri(POWER)) * test.error
    # Settled means that the drop which was seen is shown, or that one of the tolerance is excluded.
    distance = max(-gain, gain + settings.tolerance, settings.tolerance, 0.01)
    needed = math.ceil(change.n_pairs * max(1.2, (spread / distance) ** 2) / 10) * 10
    return replace(change, not_excluded=min(1.0, max(0.0, worst)), questions_needed=needed)


def _change(
    pairs: Pairs,
    test: _Test | None,
    p_down: float,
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
    if large and (by_threshold or min(p_down, p_better) <= ALPHA):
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
        p_value=p_down if test else None,
        detectable=detectable if detectable and detectable <= 1 else None,
        estimator="ppi" if pairs.judged else "mean",
    )
