"""What a sample of users' real queries says about the set that should be built."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from ragsynth.curation.bias import REAL_QUERIES, Traits, mean_of, traits_of
from ragsynth.curation.overlap import length
from ragsynth.protocols import Embedder
from ragsynth.records import Golden, Measure, digest
from ragsynth.synthesis.passages import CorpusIndex

_QUESTION = re.compile(
    r"[?？]|\b(?:who|whom|whose|what|when|where|which|why|how)\b"
    r"|^(?:is|are|was|were|do|does|did|can|could|should|will|has|have)\b|(?:か|教えて\w*)。?$",
    re.I,
)
_EXAMPLES = 6
_MEASURED = 200  # queries; more would not move a mean
_MISSED_SHOWN = 20
NO_MATCH = "(nothing in the corpus)"


@dataclass(frozen=True)
class Profile:
    target: Traits = REAL_QUERIES
    query_share: float | None = None
    examples: tuple[str, ...] = ()


def profile(queries: Sequence[str], index: CorpusIndex, embedder: Embedder) -> Profile:
    """Where a query's answer stands is not known, so the passage most like it stands in."""
    drawn = sorted(set(queries), key=digest)[:_MEASURED]
    measured = []
    for query in drawn:
        if found := index.search(query, 3):
            vectors = embedder.embed([query, *(passage.text for passage in found)])
            nearest = found[int((vectors[1:] @ vectors[0]).argmax())]
            measured.append(traits_of(query, nearest.text[:500], nearest.topic))
    target = replace(mean_of(measured) or REAL_QUERIES, length=fmean(map(length, queries)))
    terse = fmean(not _QUESTION.search(query.strip()) for query in queries)
    return Profile(target, terse, tuple(drawn[:_EXAMPLES]))


def missed_topics(
    queries: Sequence[str], goldens: Sequence[Golden], index: CorpusIndex
) -> list[Measure]:
    """The sections that real queries lead to and no golden is about, most asked first."""
    homes = (index.around(span) for golden in goldens for span in golden.evidence)
    covered = {passage.topic for passage in homes if passage}
    asked = Counter(next((p.topic for p in index.search(q, 1)), NO_MATCH) for q in queries)
    missed = [(topic, count) for topic, count in asked.most_common() if topic not in covered]
    return [Measure("missed_topic", topic, count, 0) for topic, count in missed[:_MISSED_SHOWN]]
