"""Holds a judge against a person's labels, or against another judge."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ragsynth.analysis import agreement
from ragsynth.analysis.clusters import EPSILON, Codes, encode
from ragsynth.analysis.intervals import mean_interval
from ragsynth.analysis.ppi import corrected_mean
from ragsynth.errors import InputError
from ragsynth.records import Evaluation, Sample

PASS_MARK = 0.5
DIFFERENCES_SHOWN = 10
FEW_LABELS = 30

Labels = Mapping[str, Mapping[str, float]]  # metric, golden: from 0 to 1
_Columns = dict[tuple[str, str], dict[str, float]]  # (metric, judge), golden


@dataclass(frozen=True)
class Figure:
    value: float | None
    ci_low: float | None = None
    ci_high: float | None = None


@dataclass(frozen=True)
class Difference:
    golden_id: str
    user_input: str
    response: str | None
    score: float
    label: float


@dataclass(frozen=True)
class Agreement:
    metric: str
    judge: str
    against: str  # "labels", or the other judge
    n_labelled: int
    n_good: int
    roc_auc: Figure
    kappa: Figure  # with scores from PASS_MARK up counted as good
    best_threshold: float | None
    kappa_at_best: float | None
    length_bias: Figure
    judge_mean: Figure
    corrected_mean: Figure
    differences: tuple[Difference, ...]


@dataclass(frozen=True)
class Calibration:
    run_id: str
    agreements: tuple[Agreement, ...]
    notes: tuple[str, ...]


def against_labels(evaluation: Evaluation, labels: Labels, seed: int = 0) -> Calibration:
    others = {(metric, "labels"): dict(values) for metric, values in labels.items()}
    return _calibrate(evaluation, _columns(evaluation), others, [], seed)


def against_run(evaluation: Evaluation, other: Evaluation, seed: int = 0) -> Calibration:
    """The other run's scores stand in for labels. Given one run twice, its two tiers are held."""
    own, others = _columns(evaluation), _columns(other)
    if other.run.run_id == evaluation.run.run_id:
        others = {(m, judge): v for (m, judge), v in own.items() if judge not in ("local", "none")}
        own = {key: values for key, values in own.items() if key not in others}
    replies = {sample.golden.golden_id: _judged(sample) for sample in evaluation.samples}
    same = {key for s in other.samples if replies.get(key := s.golden.golden_id) == _judged(s)}
    notes = []
    if left_out := len(replies) - len(same):
        notes.append(f"Left out {left_out} replies that the other run does not hold word for word.")
    others = {
        (metric, judge): {golden: value for golden, value in values.items() if golden in same}
        for (metric, judge), values in others.items()
        if judge != "none"
    }
    return _calibrate(evaluation, own, others, notes, seed)


def _judged(sample: Sample) -> tuple[object, ...]:
    return sample.golden.user_input, sample.reply.response, sample.reply.retrieved_contexts


def _columns(evaluation: Evaluation) -> _Columns:
    columns: _Columns = {}
    for score in evaluation.scores:
        if score.value is not None:
            columns.setdefault((score.metric, score.judge), {})[score.golden_id] = score.value
    return columns


def _calibrate(
    evaluation: Evaluation, own: _Columns, others: _Columns, notes: list[str], seed: int
) -> Calibration:
    samples = {sample.golden.golden_id: sample for sample in evaluation.samples}
    agreements = []
    for (metric, against), labels in others.items():
        for (name, judge), scores in own.items():
            if name != metric or not (labels.keys() & scores.keys()):
                continue
            found = _agreement(metric, judge, against, scores, labels, samples, seed)
            agreements.append(found)
            notes += _cautions(found, unscored=len(labels) - found.n_labelled)
        if against == "labels" and not any(found.metric == metric for found in agreements):
            notes.append(f"{metric}: none of the {len(labels)} labelled rows has a score.")
    if not agreements:
        raise InputError(
            f"Run {evaluation.run.run_id} has no score for any reply and metric of the other side. "
            "Label rows that were scored, or give another judge's scores of the same replies: "
            "`ragsynth score RUN --judge MODEL` makes them."
        )
    return Calibration(evaluation.run.run_id, tuple(agreements), tuple(notes))


def _cautions(found: Agreement, unscored: int) -> list[str]:
    name, notes = f"{found.metric} ({found.judge})", []
    if unscored:
        notes.append(f"{name}: left out {unscored} labelled rows that this judge gave no score.")
    if found.n_good in (0, found.n_labelled):
        notes.append(f"{name}: the labels are all alike, so agreement cannot be measured.")
    elif found.n_labelled < FEW_LABELS:
        notes.append(f"{name}: {found.n_labelled} labels give rough figures. Aim for 50 or more.")
    bias = found.length_bias
    if bias.ci_low is not None and bias.ci_high is not None and bias.ci_low * bias.ci_high > 0:
        favoured = "longer" if bias.ci_low > 0 else "shorter"
        notes.append(
            f"{name}: the judge favours {favoured} answers beyond what the labels explain."
        )
    return notes


def _agreement(
    metric: str,
    judge: str,
    against: str,
    scored: Mapping[str, float],
    labelled: Mapping[str, float],
    samples: Mapping[str, Sample],
    seed: int,
) -> Agreement:
    ids = sorted(labelled.keys() & scored.keys())
    clusters = {golden: samples[golden].golden.cluster for golden in scored}
    scores = np.array([scored[golden] for golden in ids], dtype=float)
    labels = np.array([labelled[golden] for golden in ids], dtype=float)
    lengths = np.array([len(samples[golden].reply.response or "") for golden in ids], dtype=float)
    good, codes = labels >= PASS_MARK, encode([clusters[golden] for golden in ids])

    def figure(statistic: Callable[[Codes], float | None]) -> Figure:
        if (value := statistic(np.arange(len(ids)))) is None:
            return Figure(None)
        return Figure(value, *agreement.resampled(statistic, codes, seed) or ())

    threshold = agreement.best_threshold(scores, good)
    everything = np.array(list(scored.values()), dtype=float)
    whole = mean_interval(everything, encode(list(clusters.values())))
    corrected, interval = corrected_mean(scored, {key: labelled[key] for key in ids}, clusters)
    return Agreement(
        metric=metric,
        judge=judge,
        against=against,
        n_labelled=len(ids),
        n_good=int(good.sum()),
        roc_auc=figure(lambda at: agreement.roc_auc(scores[at], good[at])),
        kappa=figure(lambda at: agreement.kappa(scores[at] >= PASS_MARK, good[at])),
        best_threshold=threshold,
        kappa_at_best=None if threshold is None else agreement.kappa(scores >= threshold, good),
        length_bias=figure(lambda at: agreement.length_bias(scores[at], labels[at], lengths[at])),
        judge_mean=Figure(float(everything.mean()), *whole or ()),
        corrected_mean=Figure(corrected, *interval or ()),
        differences=_differences(ids, scored, labelled, samples),
    )


def _differences(
    ids: Sequence[str],
    scored: Mapping[str, float],
    labelled: Mapping[str, float],
    samples: Mapping[str, Sample],
) -> tuple[Difference, ...]:
    gaps = {golden: abs(scored[golden] - labelled[golden]) for golden in ids}
    return tuple(
        Difference(
            golden_id=golden,
            user_input=samples[golden].golden.user_input,
            response=samples[golden].reply.response,
            score=scored[golden],
            label=labelled[golden],
        )
        for golden in sorted(ids, key=lambda golden: -gaps[golden])[:DIFFERENCES_SHOWN]
        if gaps[golden] > EPSILON
    )
