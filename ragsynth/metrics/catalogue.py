"""Every metric, what it needs, and which to use for the data at hand."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from ragsynth.errors import InputError
from ragsynth.metrics import claims, evidence, matching
from ragsynth.metrics.arithmetic import Result
from ragsynth.metrics.claims import CLAIMS, CONFIDENCE, CORRECTNESS, DECLINES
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
}


@dataclass(frozen=True)
class Metric:
    group: Group | None
    needs: str  # keys of NEEDS, with spaces between
    compute: Callable[..., Result]  # of a sample and, if there is a method, a judge
    method: Method[..., Any] | None = None  # what it asks of the judge
    variant: object = None  # whatever else changes the values, for the fingerprint

    def lacks(self, sample: Sample) -> str | None:
        """Returns why the metric does not apply to this sample, or None if it does."""
        checks = (NEEDS[need] for need in self.needs.split())
        return next((reason for has, reason in checks if not has(sample)), None)


def _retrieval(needs: str, *how: Any) -> Metric:
    return Metric("retrieval", f"answerable {needs}", *how)


_generation = partial(Metric, "generation")

METRICS = {
    "faithfulness": _generation("response contexts", claims.faithfulness, CLAIMS),
    "answer_relevancy": _generation("answerable response", answer_relevancy, RELEVANCE),
    "context_precision": _retrieval("contexts rank reference", context_precision, RETRIEVAL),
    "context_recall": _retrieval("contexts reference", context_recall, RETRIEVAL),
    "faithfulness_confidence": _generation(
        "response contexts", claims.faithfulness_confidence, CONFIDENCE
    ),
    "context_utilization": _retrieval("contexts rank response", context_utilization, RETRIEVAL),
    "factual_correctness": _generation(
        "answerable response reference", claims.factual_correctness, CORRECTNESS
    ),
    "id_precision": _retrieval("ids reference_ids", matching.id_precision),
    "id_recall": _retrieval("ids reference_ids", matching.id_recall),
    "string_precision": _retrieval("contexts rank evidence", matching.string_precision),
    "string_recall": _retrieval("contexts evidence", matching.string_recall),
    "evidence_recall": _retrieval("contexts evidence", evidence.evidence_recall),
    "evidence_precision": _retrieval("contexts rank evidence", evidence.evidence_precision),
    "abstention": _generation("response", claims.abstention, DECLINES),
}
DEFAULT = ("faithfulness", "answer_relevancy", "context_precision", "context_recall")
WITHOUT_REFERENCE = ("faithfulness", "answer_relevancy", "context_utilization")
FAST = tuple(name for name, metric in METRICS.items() if metric.method is None)


def stage_of(name: str) -> Group | None:
    """Returns None for a user's own metric."""
    return METRICS[name].group if name in METRICS else None


def traits(sample: Sample) -> set[str]:
    """The needs that this sample meets, and 'unanswerable' if it is."""
    met = {need for need, (has, _) in NEEDS.items() if has(sample)}
    return met if sample.golden.answerable else met | {"unanswerable"}


def require_known(names: Sequence[str], own: Collection[str] = ()) -> None:
    for name in names:
        if name not in (*METRICS, *own, "fast", "default"):
            raise InputError(f"Unknown metric '{name}'. Use default, fast, {', '.join(METRICS)}.")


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
