"""`dedup`: paraphrases go. Embeddings find the near pairs, and a judge reads those that remain."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np
from pydantic import BaseModel

from ragsynth.candidates import Candidate
from ragsynth.curation.screening import Screening
from ragsynth.errors import ModelFailure
from ragsynth.protocols import Method, Prompt, Prompter, Vectors
from ragsynth.records import Golden
from ragsynth.synthesis.real_queries import TIMES_ASKED
from ragsynth.text.quotes import fold
from ragsynth.text.terms import names, numbers, stems

# With this much less likeness, questions are still read if they share evidence or have no answer.
_WORTH_READING = 0.3
_NEAREST = 32  # earlier questions that each is held against
_NEAREST_READ = 3  # of those, how many the judge reads
_BLOCK = 512
_IN_A_NAME = re.compile(r"(?<=[A-Za-z])-?\d+")
_LETTER = re.compile(r"(?<=\w )[A-HJ-Z](?![\w.])")  # as in Plan A

_PROMPT = Prompt(
    "paraphrases",
    """
`same` is true if `first` and `second` ask for the same thing, so that one test question would do
for both. They differ if one is negated, or is about another thing, case or aspect. Where an
`answer` is given, it shows what the question is after. Reply: {"same": false}""",
)

Paraphrases = Callable[[Golden, Golden], bool]


class Same(BaseModel):
    same: bool


def drop_repeats(candidates: list[Candidate], screening: Screening) -> list[Candidate]:
    held, models = screening.held, screening.models
    goldens = [*held, *(candidate.golden for candidate in candidates)]
    if not candidates:
        return candidates

    def paraphrases(first: Golden, second: Golden) -> bool:
        judge = models.embedded_judge if _is_bare(first, second) else models.judge
        with suppress(ModelFailure):  # in doubt, both stay
            return judge.run(PARAPHRASES, first, second)
        return False

    vectors = screening.search.vectors([golden.in_context for golden in goldens])
    twins = duplicates(
        goldens, vectors, screening.settings.dedup_similarity, paraphrases, len(held)
    )
    for at, twin in twins.items():
        if TIMES_ASKED in goldens[at].tags and TIMES_ASKED in goldens[twin].tags:
            times = str(sum(int(goldens[n].tags[TIMES_ASKED]) for n in (at, twin)))
            goldens[twin] = replace(goldens[twin], tags=goldens[twin].tags | {TIMES_ASKED: times})
    held[:] = goldens[: len(held)]
    return [
        _repeating(each, goldens[twins[at]]) if at in twins else replace(each, golden=goldens[at])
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
    return candidate.rejected("dedup", f"it repeats: {twin.in_context}")


def duplicates(
    goldens: Sequence[Golden],
    vectors: Vectors,
    similarity: float,
    paraphrases: Paraphrases,
    settled: int = 0,
) -> dict[int, int]:
    """Maps each golden that repeats an earlier one to that one. The first `settled` all stay."""
    repeats: dict[int, int] = {}
    first_with: dict[str, int] = {}
    alive = np.ones(len(goldens), dtype=bool)
    for start in range(0, len(goldens), _BLOCK):
        block = vectors[start : start + _BLOCK] @ vectors[: start + _BLOCK].T
        for at, row in enumerate(block, start):
            wording = fold(goldens[at].in_context)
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
    possible = (at for at, (other, margin) in others.items() if _may_repeat(other, golden, margin))
    read = (at for at, _ in zip(possible, range(_NEAREST_READ), strict=False))
    return next((at for at in read if paraphrases(others[at][0], golden)), None)


def _may_repeat(first: Golden, second: Golden, margin: float) -> bool:
    is_better_known = second.origin == "asked" and second.reference and not first.reference
    if first.answerable != second.answerable or is_better_known:
        return False
    figures, other_figures = (_figures(each.reference or "") for each in (first, second))
    if figures - other_figures and other_figures - figures:
        return False
    if _share_evidence(first, second):
        return True
    return (margin >= 0 or _is_bare(first, second)) and not _differ(
        first.in_context, second.in_context
    )


_figures = lru_cache(maxsize=65_536)(numbers)


def _is_bare(*goldens: Golden) -> bool:
    return any(g.origin == "imported" and g.answerable and not g.reference for g in goldens)


def _share_evidence(first: Golden, second: Golden) -> bool:
    return any(
        one.doc_id == other.doc_id and (one.quote in other.quote or other.quote in one.quote)
        for one in first.evidence
        for other in second.evidence
    )


def _differ(first: str, second: str) -> bool:
    """Names and numbers tell questions apart, and models barely notice them."""
    words, other_words = set(stems(first)), set(stems(second))
    letters, other_letters = set(_LETTER.findall(first)), set(_LETTER.findall(second))
    return bool(
        (names(first) - other_words and names(second) - words)
        or (letters - other_letters and other_letters - letters)
        or (numbers(first) - numbers(second) and numbers(second) - numbers(first))
        # A number within a name may be on one side only: 'COVID-19' and 'the coronavirus'.
        or numbers(_IN_A_NAME.sub("", first)) - numbers(second)
        or numbers(_IN_A_NAME.sub("", second)) - numbers(first)
    )


def _paraphrases(llm: Prompter, first: Golden, second: Golden) -> bool:
    pair = {"first": first, "second": second}
    material = {name: {"question": g.in_context, "answer": g.reference} for name, g in pair.items()}
    return llm.ask(_PROMPT, material, Same).same


PARAPHRASES = Method("paraphrases", _paraphrases)
