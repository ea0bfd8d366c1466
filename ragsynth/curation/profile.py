"""What a sample of users' real queries says about the set that should be built."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from ragsynth.curation.bias import mean_of, traits_of
from ragsynth.curation.overlap import length
from ragsynth.records import Golden, Measure, digest
from ragsynth.synthesis.passages import CorpusIndex
from ragsynth.synthesis.search import Search

_TERSE = 5  # words; a query this short with no question mark is a few keywords
_EXAMPLES = 6
_MEASURED = 200  # queries; more would not move a mean
_MISSED_SHOWN = 20
NO_MATCH = "(nothing in the corpus)"


@dataclass(frozen=True)
class Profile:
    target: dict[str, float] = field(default_factory=dict)
    query_share: float | None = None
    examples: tuple[str, ...] = ()


def profile(queries: Sequence[str], index: CorpusIndex, search: Search) -> Profile:
    """Where a query's answer stands is not known, so the passage most like it stands in."""
    drawn = sorted(set(queries), key=digest)[:_MEASURED]
    pools = zip(drawn, search.pool([[query] for query in drawn], 1), strict=True)
    mean = mean_of([traits_of(q, p.text[:500], p.topic) for q, found in pools for p in found])
    target = (vars(mean) if mean else {}) | {"length": fmean(map(length, queries))}
    terse = fmean(length(q) <= _TERSE and not q.endswith(("?", "？", "。")) for q in queries)
    return Profile(target, terse, tuple(drawn[:_EXAMPLES]))


def missed_topics(
    queries: Sequence[str], goldens: Sequence[Golden], index: CorpusIndex
) -> list[Measure]:
    """Returns the sections that real queries lead to and no golden is about, most asked first."""
    homes = (index.around(span) for golden in goldens for span in golden.evidence)
    covered = {passage.topic for passage in homes if passage}
    asked = Counter(next((p.topic for p in index.search(q, 1)), NO_MATCH) for q in queries)
    missed = [(topic, count) for topic, count in asked.most_common() if topic not in covered]
    return [Measure("missed_topic", topic, count, 0) for topic, count in missed[:_MISSED_SHOWN]]
