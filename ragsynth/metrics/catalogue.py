"""Every metric, what it needs, and which to use for the data at hand."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from ragsynth.errors import InputError
from ragsynth.metrics import citations, claims, evidence, matching, ranking
from ragsynth.metrics.arithmetic import Result
from ragsynth.metrics.citations import CITATIONS
from ragsynth.metrics.claims import AGREEMENT, CLAIMS, CONFIDENCE, DECLINES, FACTS
from ragsynth.metrics.relevancy import RELEVANCE, answer_relevancy
from ragsynth.metrics.retrieval import (
    RETRIEVAL,
    context_precision,
    context_recall,
    context_utilization,
)
from ragsynth.protocols import Method
from ragsynth.records import Sample

Group = Literal["retrieval", "generation"]

# What a metric may need: how to tell that a sample has it, and what to say when it has not.
NEEDS: dict[str, tuple[Callable[[Sample], bool], str]] = {
    "answerable": (lambda s: s.golden.answerable, "the question is unanswerable"),
    "response": (lambda s: s.reply.response is not None, "the target gives no answer"),
    "contexts": (lambda s: s.reply.retrieved_contexts is not None, "the target gives no contexts"),
    "rank": (lambda s: s.reply.ranked, "the contexts are citations, with no rank"),
    "ids": (lambda s: s.reply.retrieved_context_ids is not None, "the target gives no context ids"),
    "reference": (lambda s: bool((s.golden.reference or "").strip()), "there is no reference"),
    "evidence": (lambda s: bool(s.golden.evidence), "there are no reference contexts"),
    "reference_ids": (lambda s: bool(s.golden.reference_context_ids), "there are no reference ids"),
    "sources": (
        lambda s: (
            ranking.has_ids(s) or bool(s.golden.evidence and s.reply.retrieved_contexts is not None)
        ),
        "there are neither ids nor contexts, with their references",
    ),
}


@dataclass(frozen=True)
class Metric:
    group: Group | None
    needs: str  # keys of NEEDS, with spaces between
    compute: Callable[..., Result]  # of a sample and, if there is a method, a judge
    method: Method[..., Any] | None = None  # what it asks of the judge
    variant: object = None  # whatever else the user chose that changes the values
    revision: int = 0  # raise it when our own code changes the values
    longest: int | None = None  # characters of a response that a judge reads

    def lacks(self, sample: Sample) -> str | None:
        """Returns why the metric does not apply to this sample, or None if it does."""
        checks = (NEEDS[need] for need in self.needs.split())
        return next((reason for has, reason in checks if not has(sample)), None)

    def too_long(self, sample: Sample) -> str | None:
        if self.longest is None or len(sample.response) <= self.longest:
            return None
        return f"the response is longer than max_response_chars, which is {self.longest:,}"


def _retrieval(needs: str, *how: Any, revision: int = 0) -> Metric:
    return replace(Metric("retrieval", f"answerable {needs}", *how), revision=revision)


_generation = partial(Metric, "generation")

METRICS = {
    "faithfulness": _generation("response contexts", claims.faithfulness, CLAIMS),
    "answer_relevancy": _generation("answerable response", answer_relevancy, RELEVANCE),
    "context_precision": _retrieval("contexts rank reference", context_precision, RETRIEVAL),
    "context_recall": _retrieval("contexts reference", context_recall, RETRIEVAL),
    "correctness": _generation("answerable response reference", claims.correctness, FACTS),
    "faithfulness_confidence": _generation(
        "response contexts", claims.faithfulness_confidence, CONFIDENCE
    ),
    "context_utilization": _retrieval("contexts rank response", context_utilization, RETRIEVAL),
    "factual_correctness": _generation(
        "answerable response reference", claims.factual_correctness, AGREEMENT
    ),
    "citation_precision": _generation("response contexts", citations.citation_precision, CITATIONS),
    "citation_recall": _generation("response contexts", citations.citation_recall, CITATIONS),
    "abstention": _generation("response", claims.abstention, DECLINES),
    "evidence_recall": _retrieval("contexts evidence", evidence.evidence_recall, revision=1),
    "evidence_precision": _retrieval(
        "contexts rank evidence", evidence.evidence_precision, revision=1
    ),
    "id_recall": _retrieval("ids reference_ids", matching.id_recall),
    "id_precision": _retrieval("ids reference_ids", matching.id_precision),
    "string_recall": _retrieval("contexts evidence", matching.string_recall),
    "string_precision": _retrieval("contexts rank evidence", matching.string_precision),
    "mrr": _retrieval("sources rank", ranking.mrr),
    "ndcg": _retrieval("sources rank", ranking.ndcg),
}
DEFAULT = ("faithfulness", "answer_relevancy", "context_precision", "context_recall", "correctness")
WITHOUT_REFERENCE = ("faithfulness", "answer_relevancy", "context_utilization")
# Those that tell systems apart come first. The string metrics need chunks like the evidence.
FAST = tuple(name for name in METRICS if name.startswith(("evidence_", "id_", "string_")))


def stage_of(name: str) -> Group | None:
    """Returns None for a user's own metric."""
    return METRICS[name].group if name in METRICS else None


def traits(sample: Sample) -> set[str]:
    """The needs that this sample meets, and 'unanswerable' if it is."""
    met = {need for need, (has, _) in NEEDS.items() if has(sample)}
    return met if sample.golden.answerable else met | {"unanswerable"}


def require_known(names: Sequence[str], own: Collection[str] = ()) -> None:
    for name in names:
        if name not in (*METRICS, *own, "fast", "default") and ":" not in name:
            raise InputError(
                f"Unknown metric '{name}'. Use default, fast, {', '.join(METRICS)}, "
                "or module:function for one of your own."
            )


def choose(asked: Sequence[str], seen: Collection[str]) -> list[str]:
    """Spells out `default` and `fast`, given the traits seen in any sample."""
    default = DEFAULT if "reference" in seen else WITHOUT_REFERENCE
    groups = {
        "default": (*default, "abstention") if "unanswerable" in seen else default,
        "fast": [name for name in FAST if set(METRICS[name].needs.split()) <= set(seen)],
    }
    chosen = [name for entry in asked or ["default"] for name in groups.get(entry, [entry])]
    if not chosen:
        raise InputError(
            "No fast metric fits this data. They need retrieved_contexts with reference_contexts, "
            "or retrieved_context_ids with reference_context_ids."
        )
    return list(dict.fromkeys(chosen))
