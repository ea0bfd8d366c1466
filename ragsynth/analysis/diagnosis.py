"""Puts a low-scoring question down to retrieval, generation or the target itself."""

from collections.abc import Mapping, Sequence
from typing import Literal

from ragsynth.records import Diagnosis, Sample, Score
from ragsynth.settings import LOCAL
from ragsynth.text.refusals import is_refusal

# Half of a two-hop question's evidence, or one unsupported claim in three, is already a fault.
ENOUGH = 0.7
# Evidence at rank 2 has a precision of 0.5, which is not worth anyone's time.
POOR = 0.5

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
    cause = _cause(sample, {s.metric: s.value for s in ordered if s.value is not None})
    if cause is None:
        return None
    stage, advice = CAUSES[cause]
    return Diagnosis(sample.golden.golden_id, stage, cause, advice)


def _cause(sample: Sample, values: Mapping[str, float]) -> str | None:
    def first(*metrics: str) -> float | None:
        return next((values[metric] for metric in metrics if metric in values), None)

    def under(limit: float, *metrics: str) -> bool:
        value = first(*metrics)
        return value is not None and value < limit

    reply = sample.reply
    if reply.error is not None:
        return "target_failed"
    refused = reply.response is not None and is_refusal(reply.response)
    if not sample.golden.answerable:
        answered = reply.response is not None and not refused
        wrong = values["abstention"] < POOR if "abstention" in values else answered
        return "answered_unanswerable" if wrong else None
    if under(ENOUGH, *_RECALL) or (reply.retrieved_contexts == () and first(*_RECALL) is None):
        return "evidence_missed"
    if refused or under(POOR, "abstention"):
        return "refused" if first(*_RECALL) is None else "refused_with_evidence"
    if under(
        ENOUGH if "faithfulness" in values else POOR, "faithfulness", "faithfulness_confidence"
    ):
        return "unsupported"
    if under(POOR, "answer_relevancy"):
        return "off_question"
    if under(POOR, "factual_correctness"):
        return "incorrect"
    return "ranked_low" if under(POOR, *_PRECISION) else None
