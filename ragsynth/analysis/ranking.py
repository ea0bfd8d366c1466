"""Ranks several configurations on the questions that they share, and says which are tied."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ragsynth.analysis.clusters import EPSILON, clusters_of, encode
from ragsynth.analysis.diagnosis import RECALL
from ragsynth.analysis.gate import ALPHA, Pairs, p_worse
from ragsynth.analysis.intervals import mean_interval
from ragsynth.analysis.limits import Side, side_of
from ragsynth.metrics.catalogue import stage_of
from ragsynth.metrics.evidence import evidence_recall
from ragsynth.records import Evaluation, Sample, Score

# The first of these that every run has stands for quality.
_QUALITY = ("correctness", "factual_correctness", *RECALL, "faithfulness")

_Column = Mapping[str, float]  # by golden


@dataclass(frozen=True)
class Standing:
    mean: float
    ci_low: float | None
    ci_high: float | None
    is_best: bool
    is_tied: bool  # with the best, which is so too


@dataclass(frozen=True)
class Ranked:
    run: Side
    quality: Standing
    recall_at_budget: Standing | None
    meta: dict[str, str | None]  # the values in which the runs differ


@dataclass(frozen=True)
class Ranking:
    metric: str
    budget: int | None  # characters of context
    by_budget: bool  # whether that decides the order, since more context buys recall for free
    n_questions: int
    rows: tuple[Ranked, ...]  # the best first


def rank(runs: Sequence[Evaluation], budget: int | None = None) -> Ranking | None:
    """Returns None if the runs share no scored question."""
    clusters = clusters_of(sample.golden for sample in runs[0].samples)
    for metric in dict.fromkeys([*_QUALITY, *(each.metric for each in runs[0].estimates)]):
        if shared := _shared(columns := [_column(run, metric) for run in runs]):
            break
    else:
        return None
    quality, sides = _standings(columns, shared, clusters), list(map(side_of, runs))
    at_budget: Sequence[Standing | None] = [None] * len(runs)
    if sizes := [side.context_chars for side in sides if side.context_chars]:
        budget = budget or int(float(f"{np.median(sizes):.2g}"))
        recalls = [_recalls(run.samples, budget) for run in runs]
        if with_evidence := _shared(recalls):
            at_budget = _standings(recalls, with_evidence, clusters)
    keys = dict.fromkeys(key for run in runs for key in run.run.meta)
    differing = [key for key in keys if len({run.run.meta.get(key) for run in runs}) > 1]
    rows = [
        Ranked(side, found, recall, {key: run.run.meta.get(key) for key in differing})
        for side, found, recall, run in zip(sides, quality, at_budget, runs, strict=True)
    ]
    by_budget = at_budget[0] is not None and stage_of(metric) == "retrieval"

    def order(row: Ranked) -> tuple[float, ...]:
        recall = row.recall_at_budget.mean if row.recall_at_budget else 0.0
        first, second = (recall, row.quality.mean) if by_budget else (row.quality.mean, recall)
        return -first, -second, row.run.context_chars or 0.0

    return Ranking(
        metric,
        budget if at_budget[0] else None,
        by_budget,
        len(shared),
        tuple(sorted(rows, key=order)),
    )


def _column(run: Evaluation, metric: str) -> _Column:
    """A question that the target failed counts as 0, so that failing wins nothing."""
    tiers: dict[str, list[Score]] = defaultdict(list)
    for score in (each for each in run.scores if each.metric == metric):
        tiers[score.judge].append(score)
    return {
        score.golden_id: score.value or 0.0
        for score in max(tiers.values(), key=len, default=[])
        if score.status in ("scored", "target_failed")
    }


def _recalls(samples: Sequence[Sample], budget: int) -> _Column:
    return {
        sample.golden.golden_id: evidence_recall(sample, budget=budget).value or 0.0
        for sample in samples
        if sample.golden.answerable and sample.golden.evidence
    }


def _shared(columns: Sequence[_Column]) -> list[str]:
    return [golden for golden in columns[0] if all(golden in column for column in columns)]


def _standings(
    columns: Sequence[_Column], goldens: Sequence[str], clusters: Mapping[str, str]
) -> list[Standing]:
    """The true best is among the tied 19 times in 20: it must survive a test against each other."""
    values = np.array([[column[golden] for golden in goldens] for column in columns])
    codes, means = encode([clusters[golden] for golden in goldens]), values.mean(axis=1)
    best, level = values[means.argmax()], ALPHA / max(1, len(columns) - 1)
    return [
        Standing(
            float(row.mean()),
            low,
            high,
            is_best=bool(row.mean() >= best.mean() - EPSILON),
            is_tied=p_worse(Pairs("", best, row, codes)) > level,
        )
        for row in values
        for low, high in [mean_interval(row, codes) or (None, None)]
    ]
