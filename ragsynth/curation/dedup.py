"""`dedup`: paraphrases go; questions that differ in a number, a name or a negation stay."""

import re
from collections.abc import Sequence

import numpy as np

from ragsynth.curation.answers import agree
from ragsynth.protocols import Vectors
from ragsynth.records import Golden
from ragsynth.text.quotes import fold
from ragsynth.text.terms import names, negations, numbers, stems

# The same answer shows a repeat with this much less likeness, and the same evidence as much again.
_ALLOWANCE = 0.1
_NEAREST = 32  # earlier questions that each is held against
_BLOCK = 512
_IN_A_NAME = re.compile(r"(?<=[A-Za-z])-?\d+")
_ASKS_FOR = re.compile(
    r"(?P<person>\bwho\b|誰)|(?P<time>^when\b|\bwhat (?:year|date)\b|いつ|何年)"
    r"|(?P<place>^where\b|どこ)|(?P<amount>\bhow (?:many|much)\b|いくつ|いくら)"
    r"|(?P<cause>\bwhy\b|なぜ)",
    re.I,
)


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
                near = np.flatnonzero(row[:at] >= similarity - 2 * _ALLOWANCE)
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
    one_source, answered = _share_evidence(first, second), first.reference and second.reference
    if cosine < similarity - _ALLOWANCE * (bool(answered) + one_source):
        return False
    if first.answerable != second.answerable:
        return False
    if answered:
        if not agree(first.reference or "", second.reference or "", first.user_input):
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
    kinds = [_kinds(question) for question in (first, second)]
    return bool(
        (names(first) - other_words and names(second) - words)
        or (numbers(first) - numbers(second) and numbers(second) - numbers(first))
        # A number within a name may be on one side only: 'COVID-19' and 'the coronavirus'.
        or numbers(_IN_A_NAME.sub("", first)) != numbers(_IN_A_NAME.sub("", second))
        or (all(kinds) and kinds[0] != kinds[1])
    )


def _kinds(question: str) -> set[str | None]:
    return {match.lastgroup for match in _ASKS_FOR.finditer(question)}
