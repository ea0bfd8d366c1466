"""A metric of the user's own: a function from one row to a number."""

import inspect
import numbers
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from ragsynth.errors import InputError, ModelFailure
from ragsynth.metrics.arithmetic import Result
from ragsynth.metrics.catalogue import Metric
from ragsynth.records import Sample, as_messages

OwnMetric = Callable[[dict[str, Any]], float | None]

# The names that 0.1 had. A function may share a later metric's name, and then takes its place.
_TAKEN = {
    *("fast", "default", "abstention", "answer_relevancy", "factual_correctness", "faithfulness"),
    *("faithfulness_confidence", "context_utilization"),
    *(f"{a}_{b}" for a in ("context", "id", "string", "evidence") for b in ("precision", "recall")),
}


def require_free(name: str, others: Collection[str]) -> None:
    if not name.isidentifier() or name in _TAKEN or name in others:
        raise InputError(f"A metric of your own needs a name of its own, not '{name}'.")


def own_metric(function: OwnMetric) -> Metric:
    if not callable(function):
        raise InputError(f"A metric of your own is a function, not a {type(function).__name__}.")

    def compute(sample: Sample) -> Result:
        try:
            value = function(_row(sample))
        except Exception as error:
            raise ModelFailure(f"{type(error).__name__}: {error}") from error
        if value is None:
            return Result(None, reason="the metric returned None")
        if not (isinstance(value, numbers.Real) or hasattr(value, "__float__")):
            raise ModelFailure(f"the metric returned a {type(value).__name__}, not a number")
        return Result(float(value))

    source = None
    with suppress(OSError, TypeError):  # typed at a prompt, or not a plain function
        source = inspect.getsource(function)
    return Metric(None, "", compute, variant=source)


def _row(sample: Sample) -> dict[str, Any]:
    golden, reply = sample.golden, sample.reply
    return {
        "golden_id": golden.golden_id,
        "user_input": golden.user_input,
        "history": as_messages(golden.history),
        "reference": golden.reference,
        "key_facts": list(golden.key_facts),
        "reference_contexts": golden.reference_contexts,
        "reference_context_ids": list(golden.reference_context_ids),
        "response": reply.response,
        "retrieved_contexts": list(sample.contexts),
        "retrieved_context_ids": list(reply.retrieved_context_ids or ()),
        "latency_ms": reply.latency_ms,
        "tags": dict(golden.tags),
    }
