"""`mrr` and `ndcg`: how high the wanted sources rank. Ids tell which they are, or else evidence."""

import math

from ragsynth.metrics.arithmetic import Result
from ragsynth.metrics.evidence import holders
from ragsynth.records import Sample


def has_ids(sample: Sample) -> bool:
    return bool(sample.golden.reference_context_ids) and (
        sample.reply.retrieved_context_ids is not None
    )


def mrr(sample: Sample) -> Result:
    return Result(max((1 / rank for rank in _ranks(sample) if rank), default=0.0))


def ndcg(sample: Sample) -> Result:
    """Each wanted source gains once. One context may hold several, so the value is capped at 1."""
    ranks = _ranks(sample)
    gain = sum(1 / math.log2(rank + 1) for rank in ranks if rank)
    return Result(min(1.0, gain / sum(1 / math.log2(at + 2) for at in range(len(ranks)))))


def _ranks(sample: Sample) -> list[int | None]:
    """Returns the first rank, from 1, of each reference id or hop of the evidence."""
    if has_ids(sample):
        ids = sample.reply.retrieved_context_ids or ()
        wanted = dict.fromkeys(sample.golden.reference_context_ids)
        return [ids.index(each) + 1 if each in ids else None for each in wanted]
    return [
        min((at + 1 for span in hop for at in holders(span.quote, sample.contexts)), default=None)
        for hop in sample.golden.hops
    ]
