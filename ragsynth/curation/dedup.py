"""`dedup`: paraphrases go; questions that differ in a number, a name or a negation stay."""

import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache

import numpy as np

from ragsynth.candidates import Candidate
from ragsynth.curation.screening import Screening
from ragsynth.protocols import Method, Vectors
from ragsynth.records import Golden
from ragsynth.text.agreement import agree, gives
from ragsynth.text.answers import is_bare, polarity
from ragsynth.text.quotes import fold
from ragsynth.text.terms import names, negations, numbers, stems
from ragsynth.text.words import HAS_CJK

# The same answer shows a repeat with this much less likeness, and the same evidence as much again.
_ALLOWANCE = 0.1
_WORTH_READING = 0.3  # with no answers, the entailment model reads pairs this far below the setting
_NEAREST = 32  # earlier questions that each is held against
_NEAREST_READ = 3  # of those, how many the entailment model reads: it is slow
_BLOCK = 512
_IN_A_NAME = re.compile(r"(?<=[A-Za-z])-?\d+")
_LABEL = re.compile(r"(?<=\w )(?:[A-HJ-Z](?![\w.])|(?:first|second|third|fourth|fifth|last)\b)")
_ASKS_FOR = re.compile(
    r"(?P<person>\bwho\b|誰)|(?P<time>^when\b|\bwhat (?:year|date)\b|いつ|何年)"
    r"|(?P<place>^where\b|どこ)|(?P<amount>\bhow (?:many|much)\b|いくつ|いくら)"
    r"|(?P<cause>\bwhy\b|なぜ)",
    re.I,
)


# With no answers at hand, the embedded judge tells whether two questions ask the same.
PARAPHRASES: Method[[str, str], bool] = Method("paraphrases", None)
Paraphrases = Callable[[str, str], bool]


def drop_repeats(candidates: list[Candidate], screening: Screening) -> list[Candidate]:
    held, vectors, models = screening.held, screening.vectors, screening.models
    goldens = [*held, *(candidate.golden for candidate in candidates)]
    if not candidates:
        return candidates
    if new := list(dict.fromkeys(g.user_input for g in goldens if g.user_input not in vectors)):
        vectors.update(zip(new, models.embedder.embed(new), strict=True))
    matrix = np.array([vectors[golden.user_input] for golden in goldens])

    def paraphrases(first: str, second: str) -> bool:
        return models.embedded_judge.run(PARAPHRASES, first, second)

    twins = duplicates(goldens, matrix, screening.settings.dedup_similarity, paraphrases, len(held))
    return [
        _repeating(each, goldens[twins[at]]) if at in twins else each
        for at, each in enumerate(candidates, len(held))
    ]


def with_unique_ids(candidates: Sequence[Candidate], held: Sequence[Golden]) -> list[Candidate]:
    """No set can hold one id twice, even with this filter off."""
    first = {golden.golden_id: golden for golden in held}
    result = []
    for each in candidates:
        if each.reject is None and each.golden.golden_id in first:
            each = _repeating(each, first[each.golden.golden_id])
        elif each.reject is None:
            first[each.golden.golden_id] = each.golden
        result.append(each)
    return result


def _repeating(candidate: Candidate, twin: Golden) -> Candidate:
    return candidate.rejected("dedup", f"it repeats: {twin.user_input}")


def duplicates(
    goldens: Sequence[Golden],
    vectors: Vectors,
    similarity: float,
    paraphrases: Paraphrases,
    settled: int = 0,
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
                near = np.flatnonzero((row[:at] >= similarity - _WORTH_READING) & alive[:at])
                if len(near) > _NEAREST:
                    near = np.sort(near[np.argpartition(row[near], -_NEAREST)[-_NEAREST:]])
                nearest = near[np.argsort(-row[near], kind="stable")].tolist()
                others = {other: (goldens[other], row[other] - similarity) for other in nearest}
                twin = _twin(goldens[at], others, paraphrases)
            if twin is None:
                first_with.setdefault(wording, at)
            else:
                repeats[at], alive[at] = twin, False
    return repeats


def _twin(
    golden: Golden, others: Mapping[int, tuple[Golden, float]], paraphrases: Paraphrases
) -> int | None:
    """Each of `others` comes with how far its likeness is above the setting, nearest first."""
    question, unread = golden.user_input, _NEAREST_READ
    for at, (other, margin) in others.items():
        if golden.answerable != other.answerable:
            continue
        if golden.reference and other.reference:
            is_twin = _same_answered(other, golden, margin)
        elif not golden.answerable:
            is_twin = margin >= 0 and not _differ(other.user_input, question)
        elif unread and not _differ(other.user_input, question):
            unread -= 1
            is_twin = paraphrases(other.user_input, question)
        else:
            continue
        if is_twin:
            return at
    return None


def _same_answered(first: Golden, second: Golden, margin: float) -> bool:
    if not _could_agree(first.reference or "", second.reference or ""):
        return False
    one_source = _share_evidence(first, second)
    is_telling = polarity(first.reference or "") is None  # half of all such answers are yes
    if margin < -_ALLOWANCE * (is_telling + one_source):
        return False
    if not _same_answer(first.reference or "", second.reference or "", first.user_input):
        return False
    return one_source or not _differ(first.user_input, second.user_input)


def _could_agree(first: str, second: str) -> bool:
    """Quick, as most near questions have plainly different answers."""
    (parts, figures), (other_parts, other_figures) = _parts(first), _parts(second)
    if figures and other_figures and figures.isdisjoint(other_figures):
        return False
    return not parts.isdisjoint(other_parts)


@lru_cache(maxsize=65_536)
def _parts(answer: str) -> tuple[set[str], set[Decimal]]:
    return {*stems(answer), *HAS_CJK.findall(answer), fold(answer)}, numbers(answer)


def _same_answer(first: str, second: str, question: str) -> bool:
    """In a few words, each counts: one answer must hold all of the other."""
    if not (is_bare(first) and is_bare(second)):
        return agree(first, second, question)
    digits, other_digits = (re.findall(r"\d+", answer) for answer in (first, second))
    if digits != other_digits and sorted(digits) == sorted(other_digits):
        return False
    return 1 in (gives(first, second, question), gives(second, first, question))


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
    labels, other_labels = set(_LABEL.findall(first)), set(_LABEL.findall(second))
    kinds = [_kinds(question) for question in (first, second)]
    return bool(
        (names(first) - other_words and names(second) - words)
        or (labels - other_labels and other_labels - labels)
        or (numbers(first) - numbers(second) and numbers(second) - numbers(first))
        # A number within a name may be on one side only: 'COVID-19' and 'the coronavirus'.
        or numbers(_IN_A_NAME.sub("", first)) - numbers(second)
        or numbers(_IN_A_NAME.sub("", second)) - numbers(first)
        or (all(kinds) and kinds[0] != kinds[1])
    )


def _kinds(question: str) -> set[str | None]:
    return {match.lastgroup for match in _ASKS_FOR.finditer(question)}
