"""Every metric, what it needs, and which to use for the data at hand."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from ragsynth.errors import InputError
from ragsynth.metrics import evidence, judged, matching
from ragsynth.metrics.arithmetic import Result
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
    needs: tuple[str, ...]
    compute: Callable[..., Result]  # of a Hearing if there is a method, else of a Sample
    method: str | None = None  # the judge's
    variant: object = None  # whatever else changes the values, for the fingerprint
    local_only: bool = False


def _retrieval(needs: str, compute: Callable[..., Result], method: str | None = None) -> Metric:
    return Metric("retrieval", ("answerable", *needs.split()), compute, method)


def _generation(needs: str, compute: Callable[..., Result], method: str) -> Metric:
    local_only = compute is judged.faithfulness_confidence
    return Metric("generation", tuple(needs.split()), compute, method, local_only=local_only)


METRICS = {
    "faithfulness": _generation("response contexts", judged.faithfulness, "claims"),
    "answer_relevancy": _generation("answerable response", judged.answer_relevancy, "relevance"),
    "context_precision": _retrieval(
        "contexts rank reference", judged.context_precision, "retrieval"
    ),
    "context_recall": _retrieval("contexts reference", judged.context_recall, "retrieval"),
    "faithfulness_confidence": _generation(
        "response contexts", judged.faithfulness_confidence, "claims"
    ),
    "context_utilization": _retrieval(
        "contexts rank response", judged.context_utilization, "retrieval"
    ),
    "factual_correctness": _generation(
        "answerable response reference", judged.factual_correctness, "correctness"
    ),
    "id_precision": _retrieval("ids reference_ids", matching.id_precision),
    "id_recall": _retrieval("ids reference_ids", matching.id_recall),
    "string_precision": _retrieval("contexts rank evidence", matching.string_precision),
    "string_recall": _retrieval("contexts evidence", matching.string_recall),
    "evidence_recall": _retrieval("contexts evidence", evidence.evidence_recall),
    "evidence_precision": _retrieval("contexts rank evidence", evidence.evidence_precision),
    "abstention": _generation("response", judged.abstention, "declines"),
}
DEFAULT = ("faithfulness", "answer_relevancy", "context_precision", "context_recall")
WITHOUT_REFERENCE = ("faithfulness", "answer_relevancy", "context_utilization")
FAST = tuple(name for name, metric in METRICS.items() if metric.method is None)


def stage_of(name: str) -> Group | None:
    """None for a user's own metric."""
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
        "fast": [name for name in FAST if set(METRICS[name].needs) <= set(seen)],
    }
    chosen = [name for entry in asked or ["default"] for name in groups.get(entry, [entry])]
    if not chosen:
        raise InputError(
            "No fast metric fits this data. They need retrieved_contexts with reference_contexts, "
            "or retrieved_context_ids with reference_context_ids."
        )
    return list(dict.fromkeys(chosen))
