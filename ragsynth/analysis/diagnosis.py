"""Puts a low-scoring question down to retrieval, generation or the target itself."""

from collections.abc import Iterator, Sequence
from typing import Literal

from ragsynth.analysis.refusals import declined, is_wrongly_refused
from ragsynth.records import Diagnosis, Sample, Score
from ragsynth.settings import LOCAL

# Half of a two-hop question's evidence, or one unsupported claim in three, is already a fault.
ENOUGH = 0.7
# Evidence at rank 2 has a precision of 0.5, which is not worth anyone's time.
POOR = 0.5
# The local judge is wrong about some claims, so a lone one counts only under this probability.
_SURELY_UNSUPPORTED = 0.2

# The most direct measure comes first.
RECALL = ("evidence_recall", "id_recall", "context_recall", "string_recall")
PRECISION = ("evidence_precision", "context_precision", "string_precision", "context_utilization")

CAUSES: dict[str, tuple[Literal["retrieval", "generation", "target"], str]] = {
    "target_failed": (
        "target",
        "The target gave no usable reply. Read the errors, and try `ragsynth check-target`.",
    ),
    "evidence_missed": (
        "retrieval",
        "The evidence was not retrieved. Check that it is indexed, then try more contexts, "
        "hybrid search, or another chunk size or embedding model.",
    ),
    "ranked_low": (
        "retrieval",
        "Useful contexts came after useless ones. Try a reranker, or fewer contexts.",
    ),
    "refused_with_evidence": (
        "generation",
        "The system declined though it had the evidence. Soften the prompt's rule on declining, "
        "and check that the contexts reach the model whole.",
    ),
    "refused": (
        "generation",
        "The system declined. Read the contexts to see whether it had the evidence, and check the "
        "prompt's rule on declining.",
    ),
    "answered_unanswerable": (
        "generation",
        "The system answered what the documents do not say. Tell the model to decline when the "
        "contexts hold no answer.",
    ),
    "contradicted": (
        "generation",
        "The answer says the opposite of a context, or gives another value. Look for tables and "
        "near-duplicate passages that the model misreads, or try a stronger one.",
    ),
    "unsupported": (
        "generation",
        "The answer claims what the contexts do not support. Tell the model to use only the "
        "contexts, lower its temperature, or try a stronger one.",
    ),
    "off_question": (
        "generation",
        "The answer does not address the question. Put the question last in the prompt, and ask "
        "for a direct answer.",
    ),
    "partial": (
        "generation",
        "The answer gives only a part of what was asked. Ask the model to answer every part, and "
        "check that its length is not capped.",
    ),
    "incorrect": (
        "generation",
        "The answer differs from the reference. Check the reference, then look for outdated or "
        "conflicting contexts.",
    ),
}


def diagnose(sample: Sample, scores: Sequence[Score]) -> Diagnosis | None:
    """Returns the earliest fault in the pipeline, since later ones follow from it, or else None."""
    cause = next(causes_of(sample, scores), None)
    if cause is None:
        return None
    stage, advice = CAUSES[cause]
    return Diagnosis(sample.golden.golden_id, stage, cause, advice)


def last_words(scores: Sequence[Score]) -> dict[str, Score]:
    """Returns a score for each metric. Where both tiers gave a value, the LLM judge's counts."""
    ordered = sorted(scores, key=lambda score: (score.value is not None, score.judge != LOCAL))
    return {score.metric: score for score in ordered}


def causes_of(sample: Sample, scores: Sequence[Score]) -> Iterator[str]:
    """Yields every fault that fits, the earliest in the pipeline first."""
    scored = last_words(scores)
    values = {metric: score.value for metric, score in scored.items() if score.value is not None}

    def first(*metrics: str) -> float | None:
        return next((values[metric] for metric in metrics if metric in values), None)

    def under(limit: float, *metrics: str) -> bool:
        value = first(*metrics)
        return value is not None and value < limit

    reply = sample.reply
    if reply.error is not None:
        yield "target_failed"
        return
    declines = declined(sample, scores)
    refused, right = is_wrongly_refused(sample, scores), values.get("correctness", 0) >= ENOUGH
    if not sample.golden.answerable and reply.response is not None and declines != "wholly":
        yield "answered_unanswerable"
    if not sample.golden.answerable or (declines == "wholly" and not refused):
        return
    # The answer may also stand in a passage other than the evidence.
    elsewhere = values.get("context_recall", 0) >= ENOUGH or (
        right and values.get("faithfulness", 0) >= ENOUGH
    )
    nothing = reply.retrieved_contexts == () and first(*RECALL) is None
    if missed := nothing or (under(ENOUGH, *RECALL) and not elsewhere):
        yield "evidence_missed"
    if refused:
        yield "refused" if missed or first(*RECALL) is None else "refused_with_evidence"
        return
    claims = scored["faithfulness"].verdicts if "faithfulness" in scored else ()
    facts = scored["correctness"].verdicts if "correctness" in scored else ()
    invented = any(not c.verdict and (c.probability or 0) < _SURELY_UNSUPPORTED for c in claims)
    limit = ENOUGH if "faithfulness" in values else POOR
    if any(claim.stance == "contradicted" for claim in claims):
        yield "contradicted"
    elif invented or under(limit, "faithfulness", "faithfulness_confidence"):
        yield "unsupported"
    if any(fact.stance == "contradicted" for fact in facts):
        yield "incorrect"
    elif not right and (declines == "partly" or values.get("correctness", 0) > 0):
        yield "partial"
    elif not right and under(POOR, "answer_relevancy"):
        yield "off_question"
    elif under(POOR, "correctness", "factual_correctness"):
        yield "incorrect"
    # Evidence that was not retrieved has no rank.
    ranked = [name for name in PRECISION if "context" in name or not under(ENOUGH, *RECALL)]
    if not missed and under(POOR, *ranked):
        yield "ranked_low"
