"""One sample in, one row out for each metric: a value, or a status and a reason."""

import inspect
import numbers
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from ragsynth.errors import InputError, ModelFailure
from ragsynth.metrics.arithmetic import Result
from ragsynth.metrics.catalogue import METRICS, NEEDS, Metric
from ragsynth.metrics.judged import Hearing
from ragsynth.protocols import Judge
from ragsynth.records import Sample, Score, ScoreStatus, digest
from ragsynth.settings import Settings

OwnMetric = Callable[[dict[str, Any]], float | None]


class Scorer:
    """Some metrics and their judge; no judge for metrics that need none."""

    def __init__(self, metrics: Mapping[str, Metric], judge: Judge | None) -> None:
        self.metrics = metrics
        self.judge = judge
        self.fingerprints = {
            name: digest(name, m.variant, judge.identity(m.method) if judge and m.method else None)
            for name, m in metrics.items()
        }

    def applies(self, name: str, sample: Sample) -> bool:
        return not (sample.reply.error or _lacking(self.metrics[name], sample))

    def score(self, sample: Sample) -> list[Score]:
        subject = Hearing(sample, self.judge) if self.judge else sample
        judge = self.judge.name if self.judge else "none"
        scores = []
        for name, metric in self.metrics.items():
            status, result = _outcome(metric, sample, subject)
            scores.append(
                Score(
                    sample.golden.golden_id,
                    name,
                    result.value,
                    status,
                    result.reason,
                    judge,
                    self.fingerprints[name],
                    result.verdicts,
                )
            )
        return scores


def _outcome(metric: Metric, sample: Sample, subject: object) -> tuple[ScoreStatus, Result]:
    if sample.reply.error:
        return "target_failed", Result(None, reason=sample.reply.error)
    if reason := _lacking(metric, sample):
        return "not_applicable", Result(None, reason=reason)
    try:
        result = metric.compute(subject)
    except ModelFailure as failure:
        return "judge_failed", Result(None, reason=str(failure))
    if result.value is None:
        return "not_applicable", result
    if not 0 <= result.value <= 1:  # NaN too
        return "judge_failed", Result(None, reason=f"{result.value} is not between 0 and 1")
    return "scored", result


def _lacking(metric: Metric, sample: Sample) -> str | None:
    return next((NEEDS[need][1] for need in metric.needs if not NEEDS[need][0](sample)), None)


def configured(
    names: Sequence[str], settings: Settings, own: Mapping[str, OwnMetric]
) -> dict[str, Metric]:
    table = METRICS | {name: _own(function) for name, function in own.items()}
    if settings.evidence_rank or settings.evidence_chars:
        plain = table["evidence_recall"]
        cut = {"rank": settings.evidence_rank, "budget": settings.evidence_chars}
        table["evidence_recall"] = replace(
            plain, needs=(*plain.needs, "rank"), compute=partial(plain.compute, **cut), variant=cut
        )
    if missing := [name for name in names if name not in table]:
        raise InputError(
            f"The metric '{missing[0]}' is a Python function: run this from Python, and pass it."
        )
    return {name: table[name] for name in names}


def _own(function: OwnMetric) -> Metric:
    def compute(sample: Sample) -> Result:
        golden, reply = sample.golden, sample.reply
        row = {
            "user_input": golden.user_input,
            "reference": golden.reference,
            "reference_contexts": golden.reference_contexts,
            "response": reply.response,
            "retrieved_contexts": list(reply.retrieved_contexts or ()),
            "tags": dict(golden.tags),
        }
        try:
            value = function(row)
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
    return Metric(None, (), compute, variant=source)
