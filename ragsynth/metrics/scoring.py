"""The scoring stage: a row for each sample and metric, with a value or a status and a reason."""

import inspect
import numbers
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ragsynth.errors import InputError, ModelFailure
from ragsynth.metrics.arithmetic import Result
from ragsynth.metrics.catalogue import METRICS, Metric
from ragsynth.protocols import Judge, Models
from ragsynth.records import Sample, Score, ScoreStatus, digest
from ragsynth.settings import Settings
from ragsynth.text.claims import SPLITTING_VERSION

OwnMetric = Callable[[dict[str, Any]], float | None]


@dataclass(frozen=True)
class Scorer:
    """A scorer is one metric with its judge, or with none where it needs no model."""

    name: str
    metric: Metric
    judge: Judge | None = None
    only: frozenset[str] | None = None  # the goldens that it scores, when not all

    def takes(self, sample: Sample) -> bool:
        return self.only is None or sample.golden.golden_id in self.only

    def fingerprint(self) -> str:
        """What is as it was in the first release adds nothing, so its fingerprints are ours."""
        if not (self.judge and self.metric.method):
            return digest(self.name, self.metric.variant, None)
        identity = self.judge.identity(self.metric.method)
        splitting = [] if SPLITTING_VERSION == 1 else [SPLITTING_VERSION]
        core = digest(self.name, self.metric.variant, identity.core, *splitting)
        unusual = identity.surroundings
        return f"{core}-{digest(unusual, length=8)}" if unusual else core

    def outcome(self, sample: Sample) -> tuple[ScoreStatus, Result]:
        if sample.reply.error:
            return "target_failed", Result(None, reason=sample.reply.error)
        if reason := self.metric.lacks(sample):
            return "not_applicable", Result(None, reason=reason)
        try:
            result = self.metric.compute(sample, *([self.judge] if self.judge else []))
        except ModelFailure as failure:
            return "judge_failed", Result(None, reason=str(failure))
        if result.value is None:
            return "not_applicable", result
        if not 0 <= result.value <= 1:  # NaN too
            return "judge_failed", Result(None, reason=f"{result.value} is not between 0 and 1")
        return "scored", result


def scorers_for(
    metrics: Mapping[str, Metric], drawn: frozenset[str] | None, models: Models
) -> list[Scorer]:
    """With `drawn`, the judge scores only those goldens, and the embedded judge scores all."""
    scorers = []
    for name, metric in metrics.items():
        if metric.method is None:
            scorers.append(Scorer(name, metric))
            continue
        chosen, embedded = models.judge.can(metric.method), models.embedded_judge.can(metric.method)
        if not (chosen or embedded):
            raise InputError(f"{name} needs an LLM as its judge: name one with --judge.")
        if embedded and (drawn is not None or not chosen):
            scorers.append(Scorer(name, metric, models.embedded_judge))
        if chosen:
            scorers.append(Scorer(name, metric, models.judge, drawn))
    return scorers


def score(
    samples: list[Sample],
    models: Models,
    *,
    metrics: Mapping[str, Metric],
    drawn: frozenset[str] | None = None,
) -> list[Score]:
    scorers = [(each, each.fingerprint()) for each in scorers_for(metrics, drawn, models)]
    for scorer, _ in scorers:
        if scorer.judge and (method := scorer.metric.method) and method.to_embed:
            usable = (s for s in samples if not (s.reply.error or scorer.metric.lacks(s)))
            cases = [(s.question, s.response) for s in usable if scorer.takes(s)]
            scorer.judge.prepare(method, cases, models.map)

    def rows(judged: bool, sample: Sample) -> list[Score]:
        found = []
        for scorer, fingerprint in scorers:
            if bool(scorer.judge) == judged and scorer.takes(sample):
                status, result = scorer.outcome(sample)
                judge = scorer.judge.name if scorer.judge else "none"
                row = result.value, status, result.reason, judge, fingerprint, result.verdicts
                found.append(Score(sample.golden.golden_id, scorer.name, *row))
        return found

    # What needs no judge is bound by the CPU, and may be a user's code, so it goes one by one.
    counted = [rows(False, sample) for sample in samples]
    if any(scorer.judge for scorer, _ in scorers):
        for some, more in zip(counted, models.map(partial(rows, True), samples), strict=True):
            some += more
    order = list(metrics)
    return [row for some in counted for row in sorted(some, key=lambda r: order.index(r.metric))]


def configured(
    names: Sequence[str], settings: Settings, own: Mapping[str, OwnMetric]
) -> dict[str, Metric]:
    table = METRICS | {name: _own(function) for name, function in own.items()}
    if settings.evidence_rank or settings.evidence_chars:
        plain = table["evidence_recall"]
        cut = {"rank": settings.evidence_rank, "budget": settings.evidence_chars}
        table["evidence_recall"] = replace(
            plain, needs=f"{plain.needs} rank", compute=partial(plain.compute, **cut), variant=cut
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
    return Metric(None, "", compute, variant=source)
