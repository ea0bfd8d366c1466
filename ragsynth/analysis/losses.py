"""Which questions got worse between two runs, and why. A fault that both have is not counted."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ragsynth.analysis.clusters import EPSILON
from ragsynth.analysis.diagnosis import CAUSES, PRECISION, RECALL, causes_of, last_words
from ragsynth.analysis.pairing import Pairing
from ragsynth.analysis.rates import MISSING_RATE, Row
from ragsynth.analysis.slices import FIRST, FOLLOW_UP, columns_of, turn_of

NOTICEABLE = 0.2  # a smaller fall in one question's score is within a judge's noise
DOCUMENTS_NAMED = 5
_MANY = 0.25  # of the follow-ups
_TIMES_AS_OFTEN = 3

_CAUSE_OF_A_FALL = {
    **dict.fromkeys(RECALL, "evidence_missed"),
    **dict.fromkeys((*PRECISION, "id_precision", "mrr", "ndcg"), "ranked_low"),
    **dict.fromkeys(("faithfulness", "faithfulness_confidence"), "unsupported"),
    "correctness": "partial",
    "factual_correctness": "incorrect",
    "answer_relevancy": "off_question",
    **dict.fromkeys(("citation_precision", "citation_recall"), "miscited"),
}
# Only a comparison finds the last three.
ADVICE: dict[str, tuple[str, str]] = {
    **CAUSES,
    "miscited": (
        "generation",
        "The answer cites less, or cites contexts that do not support it. Check how the contexts "
        "are numbered in the prompt.",
    ),
    "part_missing": (
        "target",
        "The reply lost its answer, its contexts, or what a metric needs. Read one with "
        "`ragsynth check-target`.",
    ),
    "scored_lower": ("your own", "A metric of your own fell."),
}


@dataclass(frozen=True)
class NewFault:
    stage: str
    cause: str
    advice: str
    questions: int


@dataclass(frozen=True)
class DocumentLoss:
    document: str
    fell: int
    questions: int


def losses(pairing: Pairing) -> dict[str, str]:
    """Returns the cause for each question that got worse."""
    missing = pairing.values.get(MISSING_RATE, {})
    found = {
        golden: "part_missing" if missing.get(golden) == (0, 1) else next(_causes(*rows), None)
        for golden, rows in pairing.rows.items()
    }
    return {golden: cause for golden, cause in found.items() if cause}


def new_faults(lost: Mapping[str, str]) -> tuple[NewFault, ...]:
    counts = Counter(lost.values()).most_common()
    return tuple(NewFault(ADVICE[cause][0], cause, ADVICE[cause][1], n) for cause, n in counts)


def worst_documents(pairing: Pairing, lost: Mapping[str, str]) -> tuple[DocumentLoss, ...]:
    homes = {golden.golden_id: columns_of(golden).get("document") for golden in pairing.goldens}
    asked, fell = Counter(homes.values()), Counter(homes[golden] for golden in lost)
    found = [DocumentLoss(name, count, asked[name]) for name, count in fell.items() if name]
    return tuple(sorted(found, key=lambda each: (-each.fell, each.questions))[:DOCUMENTS_NAMED])


def follow_up_note(pairing: Pairing, lost: Mapping[str, str]) -> str | None:
    """Says so where many follow-ups fell, and far more often than first turns did."""
    turns = {golden.golden_id: turn_of(golden) for golden in pairing.goldens}
    asked, fell = Counter(turns.values()), Counter(turns[golden] for golden in lost)
    later, first = (fell[turn] / max(1, asked[turn]) for turn in (FOLLOW_UP, FIRST))
    if fell[FOLLOW_UP] < 2 or later < max(_MANY, _TIMES_AS_OFTEN * first):
        return None
    beside = f", against {fell[FIRST]} of {asked[FIRST]} first turns" if asked[FIRST] else ""
    return (
        f"{fell[FOLLOW_UP]} of {asked[FOLLOW_UP]} follow-ups fell{beside}. Check that the system "
        "reads the history, and how it rewrites a follow-up into a query."
    )


def _causes(before: Row, after: Row) -> Iterator[str]:
    if before.sample.reply.error is not None:
        return
    old, new = last_words(before.scores), last_words(after.scores)
    fell = [
        _CAUSE_OF_A_FALL.get(metric, "scored_lower")
        for metric, score in new.items()
        if metric in old and metric != "abstention" and score.value is not None
        if (old[metric].value or 0) - score.value >= NOTICEABLE - EPSILON
    ]
    had, has = list(causes_of(*before)), list(causes_of(*after))
    fresh: Sequence[str] = [cause for cause in has if _kind(cause) not in map(_kind, had)]
    # Retrieval comes first, as what follows it may only be its effect.
    if "evidence_missed" in has and "evidence_missed" in (*fell, *fresh):
        yield "evidence_missed"
    # A lesser fault in the place of a worse one is no loss.
    is_loss = fell or not had or {"target_failed", "refused"} & set(map(_kind, fresh))
    yield from fresh if is_loss else ()
    yield from sorted(fell, key=list(ADVICE).index)


def _kind(cause: str) -> str:
    return cause.removesuffix("_with_evidence")
