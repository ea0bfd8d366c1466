"""Retrieval scored by ids, or by string similarity, against the reference contexts."""

from functools import lru_cache

from rapidfuzz.distance import Levenshtein

from ragsynth.metrics.arithmetic import Result, average_precision, share
from ragsynth.records import Sample, Verdict

_SIMILAR = 0.5


def id_precision(sample: Sample) -> Result:
    retrieved, wanted = _ids(sample)
    if not retrieved:
        return Result(None, reason="no id was retrieved")
    return Result(len(retrieved & wanted) / len(retrieved))


def id_recall(sample: Sample) -> Result:
    retrieved, wanted = _ids(sample)
    return Result(len(retrieved & wanted) / len(wanted))


def string_precision(sample: Sample) -> Result:
    wanted = sample.golden.reference_contexts
    verdicts = tuple(
        Verdict("context", context, _closest(context, wanted) >= _SIMILAR)
        for context in sample.reply.retrieved_contexts or ()
    )
    return Result(average_precision(verdicts), verdicts)


def string_recall(sample: Sample) -> Result:
    retrieved = list(sample.reply.retrieved_contexts or ())
    verdicts = tuple(
        Verdict("statement", context, _closest(context, retrieved) > _SIMILAR)
        for context in sample.golden.reference_contexts
    )
    return Result(share(verdicts), verdicts)


def _ids(sample: Sample) -> tuple[set[str], set[str]]:
    return set(sample.reply.retrieved_context_ids or ()), set(sample.golden.reference_context_ids)


def _closest(text: str, others: list[str]) -> float:
    return max((_similarity(*sorted((text, other))) for other in others), default=0.0)


@lru_cache(256)  # precision and recall compare the same pairs
def _similarity(first: str, second: str) -> float:
    """0 for whatever is well under the threshold, which is quicker to tell."""
    return Levenshtein.normalized_similarity(first, second, score_cutoff=_SIMILAR - 0.01)
