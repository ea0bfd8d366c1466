"""Bias as a property of the whole set: which candidates keep it like real queries."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from statistics import fmean, pstdev

import numpy as np
from numpy.typing import NDArray

from ragsynth.curation.overlap import (
    borrowed_words,
    length,
    longest_copy,
    near_answer,
    shared_words,
)
from ragsynth.records import Golden
from ragsynth.synthesis.passages import CorpusIndex

COPIED_RUN = 5  # words


@dataclass(frozen=True)
class Traits:
    """These describe one question, or the mean over many."""

    overlap: float  # the share of its content words that stand near its answer
    borrowed: float  # how many of those are not in the topic's name
    copies: float  # 1 if it copies a run of words
    length: float  # words


# How far a set's mean may stray before it matters. Length matters least to a retriever.
_TOLERANCE = Traits(overlap=0.02, borrowed=0.05, copies=0.05, length=3.0)


def traits_of(question: str, source: str, topic: str) -> Traits:
    copies = longest_copy(question, source) >= COPIED_RUN
    borrowed = borrowed_words(question, source, topic)
    return Traits(shared_words(question, source), borrowed, float(copies), length(question))


def golden_traits(golden: Golden, index: CorpusIndex) -> Traits | None:
    """Returns None for a golden with no evidence in this index."""
    spans = [hop[0] for hop in golden.hops if hop[0].doc_id in index.documents]
    if not spans:
        return None
    sources = [(index.documents[span.doc_id or ""], span) for span in spans]
    near = " ".join(near_answer(d.text, span) for d, span in sources)
    topics = " ".join(passage.topic for passage in map(index.around, spans) if passage)
    return traits_of(golden.in_context, near, topics)


def mean_of(many: Sequence[Traits]) -> Traits | None:
    return Traits(*map(fmean, zip(*map(astuple, many), strict=True))) if many else None


def overlap_spread(many: Sequence[Traits]) -> float | None:
    return pstdev(each.overlap for each in many) if many else None


def to_drop(
    newcomers: Sequence[Traits], members: Sequence[Traits], target: Mapping[str, float], least: int
) -> set[int]:
    """While the set is off its targets and more than `least` remain, the one that pulls most."""
    pulls = {at: _scaled(traits, target) for at, traits in enumerate(newcomers)}
    excess = _excess([*members, *newcomers], target)
    while len(pulls) > least:
        # A set with less overlap than real queries have is not mended by dropping any.
        off = np.maximum(0, excess / (len(members) + len(pulls)))
        harm, worst = max((float(off @ pull), at) for at, pull in pulls.items())
        if off.max() <= 1 or harm <= 0:
            break
        excess = excess - pulls.pop(worst)
    return set(range(len(newcomers))) - set(pulls)


def _excess(members: Sequence[Traits], target: Mapping[str, float]) -> NDArray[np.float64]:
    return sum((_scaled(member, target) for member in members), np.zeros(len(target)))


def _scaled(traits: Traits, target: Mapping[str, float]) -> NDArray[np.float64]:
    own, units = vars(traits), vars(_TOLERANCE)
    return np.array([(own[name] - aim) / units[name] for name, aim in target.items()])
