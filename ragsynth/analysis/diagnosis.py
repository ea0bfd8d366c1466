"""Puts a low-scoring question down to retrieval, generation or the target itself."""

from collections.abc import Sequence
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
_RECALL = ("evidence_recall", "id_recall", "context_recall", "string_recall")
_PRECISION = ("evidence_precision", "context_precision", "string_precision", "context_utilization")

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
        "The system declined, and no score says whether it had the evidence. Read the contexts, "
        "or add a recall metric.",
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
    # Where both tiers scored a metric, the LLM judge has the last word.
    ordered = sorted(scores, key=lambda score: score.judge != LOCAL)
    cause = _cause(sample, ordered)
    if cause is None:
        return None
    stage, advice = CAUSES[cause]
    return Diagnosis(sample.golden.golden_id, stage, cause, advice)


def _cause(sample: Sample, scores: Sequence[Score]) -> str | None:
    scored = {score.metric: score for score in scores if score.value is not None}
    values = {metric: score.value or 0.0 for metric, score in scored.items()}

    def first(*metrics: str) -> float | None:
        return next((values[metric] for metric in metrics if metric in values), None)

    def under(limit: float, *metrics: str) -> bool:
        value = first(*metrics)
        return value is not None and value < limit

    reply = sample.reply
    if reply.error is not None:
        return "target_failed"
    declines = declined(sample, scores)
    if not sample.golden.answerable:
        answered = reply.response is not None and declines != "wholly"
        return "answered_unanswerable" if answered else None
    refused, right = is_wrongly_refused(sample, scores), values.get("correctness", 0) >= ENOUGH
    if declines == "wholly" and not refused:
        return None
    # The answer may also stand in a passage other than the evidence.
    elsewhere = values.get("context_recall", 0) >= ENOUGH or (
        right and values.get("faithfulness", 0) >= ENOUGH
    )
    nothing = reply.retrieved_contexts == () and first(*_RECALL) is None
    if nothing or (under(ENOUGH, *_RECALL) and not elsewhere):
        return "evidence_missed"
    if refused:
        return "refused" if first(*_RECALL) is None else "refused_with_evidence"
    claims = scored["faithfulness"].verdicts if "faithfulness" in scored else ()
    if any(claim.stance == "contradicted" for claim in claims):
        return "contradicted"
    invented = any(not c.verdict and (c.probability or 0) < _SURELY_UNSUPPORTED for c in claims)
    limit = ENOUGH if "faithfulness" in values else POOR
    if invented or under(limit, "faithfulness", "faithfulness_confidence"):
        return "unsupported"
    facts = scored["correctness"].verdicts if "correctness" in scored else ()
    if any(fact.stance == "contradicted" for fact in facts):
        return "incorrect"
    if not right and (declines == "partly" or values.get("correctness", 0) > 0):
        return "partial"
    if not right and under(POOR, "answer_relevancy"):
        return "off_question"
    if under(POOR, "correctness", "factual_correctness"):
        return "incorrect"
    # Evidence that was not retrieved has no rank.
    ranked = [name for name in _PRECISION if "context" in name or not under(ENOUGH, *_RECALL)]
    return "ranked_low" if under(POOR, *ranked) else None
