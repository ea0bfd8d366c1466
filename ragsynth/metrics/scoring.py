"""The scoring stage: a row for each sample and metric, with a value or a status and a reason."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ragsynth.errors import InputError, ModelFailure
from ragsynth.metrics.arithmetic import Result
from ragsynth.metrics.catalogue import METRICS, Metric
from ragsynth.metrics.findings import response_of
from ragsynth.metrics.own import OwnMetric, own_metric, require_free
from ragsynth.protocols import Judge, Models
from ragsynth.records import Sample, Score, ScoreStatus, digest
from ragsynth.settings import Settings
from ragsynth.target.function import import_function
from ragsynth.text.claims import SPLITTING_VERSION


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
        """Returns CHOSEN.OURS-SURROUNDINGS. A part is left out where 0.1 would match without it."""
        metric = self.metric
        if not (self.judge and metric.method):
            ours = f".{digest(metric.revision, length=8)}" if metric.revision else ""
            return digest(self.name, metric.variant, None) + ours
        identity = self.judge.identity(metric.method)
        ours = digest(identity.ours, SPLITTING_VERSION, metric.revision, length=8)
        unusual = f"-{digest(identity.surroundings, length=8)}" if identity.surroundings else ""
        return f"{digest(self.name, metric.variant, identity.chosen)}.{ours}{unusual}"

    def outcome(self, sample: Sample) -> tuple[ScoreStatus, Result]:
        if sample.reply.error:
            return "target_failed", Result(None, reason=sample.reply.error)
        if reason := self.metric.lacks(sample):
            return "not_applicable", Result(None, reason=reason)
        if reason := self.metric.too_long(sample):
            return "judge_failed", Result(None, reason=reason)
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
            short = (s for s in usable if not scorer.metric.too_long(s))
            cases = [(response_of(s),) for s in short if scorer.takes(s)]
            scorer.judge.prepare(method, cases, models.map)

    def rows(judged: bool, sample: Sample) -> list[Score]:
        found = []
        for scorer, fingerprint in scorers:
            if bool(scorer.judge) == judged and scorer.takes(sample):
                status, result = scorer.outcome(sample)
                judge = scorer.judge.name if scorer.judge else "none"
                row = result.value, status, result.reason, judge, fingerprint, result.verdicts
                found.append(Score(sample.golden.golden_id, scorer.name, *row, result.declined))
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
    """Returns the metrics by the names under which their scores are stored."""
    table = {
        name: replace(metric, longest=settings.max_response_chars)
        if metric.method and "response" in metric.needs
        else metric
        for name, metric in METRICS.items()
    }
    table |= {name: own_metric(function) for name, function in own.items()}
    if settings.evidence_rank or settings.evidence_chars:
        plain = table["evidence_recall"]
        cut = {"rank": settings.evidence_rank, "budget": settings.evidence_chars}
        table["evidence_recall"] = replace(
            plain, needs=f"{plain.needs} rank", compute=partial(plain.compute, **cut), variant=cut
        )
    chosen: dict[str, Metric] = {}
    for name in names:
        if ":" in name:
            short = name.partition(":")[2]
            require_free(short, {*chosen} - {*METRICS})
            chosen[short] = own_metric(import_function(name, "metric"))
        elif name in table:
            chosen[name] = table[name]
        else:
            raise InputError(
                f"The metric '{name}' is a Python function: pass it, or name it as module:function."
            )
    return chosen
