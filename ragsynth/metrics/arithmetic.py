"""The counting behind the metrics."""

from collections.abc import Sequence
from dataclasses import dataclass

from ragsynth.records import Declined, Verdict


@dataclass(frozen=True)
class Result:
    """A metric gives this for one sample. Where it does not apply, it gives None and a reason."""

    value: float | None
    verdicts: tuple[Verdict, ...] = ()
    reason: str | None = None
    declined: Declined | None = None


NO_CLAIM = "the response makes no claim"
NO_STATEMENT = "the reference makes no statement, or says that there is no answer"


def share(verdicts: Sequence[Verdict]) -> float:
    return sum(bool(each.verdict) for each in verdicts) / len(verdicts)


def average_precision(verdicts: Sequence[Verdict]) -> float:
    """Returns the mean of precision@k over the ranks that hold a relevant context, or 0."""
    ranks = [rank for rank, each in enumerate(verdicts, 1) if each.verdict]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(ranks) if ranks else 0.0


def f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0
