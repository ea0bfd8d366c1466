"""`dedup`: paraphrases go; questions that differ in a number, a name or a negation stay."""

from collections.abc import Sequence

import numpy as np

from ragsynth.curation.answers import agree
from ragsynth.protocols import Vectors
from ragsynth.records import Golden
from ragsynth.text.quotes import fold
from ragsynth.text.terms import names, negations, numbers, stems

# With the same answer from the same place, much less likeness in the wording shows a repeat.
_SAME_SOURCE_ALLOWANCE = 0.2
_NEAREST = 32  # earlier questions that each is held against
_BLOCK = 512


def duplicates(
    goldens: Sequence[Golden], vectors: Vectors, similarity: float, settled: int = 0
) -> dict[int, int]:
    """For each golden that repeats an earlier one, which. The first `settled` all stay."""
    repeats: dict[int, int] = {}
    first_with: dict[str, int] = {}
    alive = np.ones(len(goldens), dtype=bool)
    for start in range(0, len(goldens), _BLOCK):
        block = vectors[start : start + _BLOCK] @ vectors[: start + _BLOCK].T
        for at, row in enumerate(block, start):
            wording = fold(goldens[at].user_input)
            twin = None if at < settled else first_with.get(wording)
            if twin is None and at >= settled:
                near = np.flatnonzero(row[:at] >= similarity - _SAME_SOURCE_ALLOWANCE)
                near = near[alive[near]]
                nearest = near[np.argsort(-row[near], kind="stable")[:_NEAREST]].tolist()
                alike = (o for o in nearest if same(goldens[o], goldens[at], row[o], similarity))
                twin = next(alike, None)
            if twin is None:
                first_with.setdefault(wording, at)
            else:
                repeats[at], alive[at] = twin, False
    return repeats


def same(first: Golden, second: Golden, cosine: float, similarity: float) -> bool:
    one_source = _share_evidence(first, second)
    if cosine < similarity - _SAME_SOURCE_ALLOWANCE * one_source:
        return False
    if first.answerable != second.answerable:
        return False
    if first.reference and second.reference:
        if not agree(first.reference, second.reference, first.user_input):
            return False
        if one_source:
            return True
    return not _differ(first.user_input, second.user_input)


def _share_evidence(first: Golden, second: Golden) -> bool:
    return any(
        one.doc_id == other.doc_id and (one.quote in other.quote or other.quote in one.quote)
        for one in first.evidence
        for other in second.evidence
    )


def _differ(first: str, second: str) -> bool:
    """In what embeddings barely notice."""
    if bool(negations(first)) != bool(negations(second)):
        return True
    words, other_words = set(stems(first)), set(stems(second))
    swapped = names(first) - other_words and names(second) - words
    return bool(swapped) or numbers(first) != numbers(second)
