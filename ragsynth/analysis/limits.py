"""Limits that a run must keep by itself, whatever its baseline did."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ragsynth.analysis.clusters import EPSILON
from ragsynth.analysis.diagnosis import POOR, causes_of
from ragsynth.analysis.estimates import leading
from ragsynth.analysis.pairing import name_of
from ragsynth.errors import InputError
from ragsynth.metrics.catalogue import stage_of
from ragsynth.records import Evaluation, Golden, Score
from ragsynth.settings.gates import CompareSettings
from ragsynth.text.words import normalise

MUST_PASS = "must_pass"
_NO = ("", "0", "0.0", "false", "no", "n", "いいえ", "×")


@dataclass(frozen=True)
class Side:
    """A side is one run, with what its scores cost in context, time and money."""

    run_id: str
    name: str
    n_questions: int
    context_chars: float | None  # the mean over replies
    latency_p95_ms: float | None
    cost: float | None = None  # the mean over replies, where the target reports it


@dataclass(frozen=True)
class Limit:
    name: str
    kept: bool
    message: str


def side_of(evaluation: Evaluation) -> Side:
    replies = [sample.reply for sample in evaluation.samples if sample.reply.error is None]
    sizes = [sum(map(len, c)) for reply in replies if (c := reply.retrieved_contexts) is not None]
    latencies = [reply.latency_ms for reply in replies if reply.latency_ms is not None]
    costs = [reply.cost for reply in replies if reply.cost is not None]
    return Side(
        run_id=evaluation.run.run_id,
        name=name_of(evaluation.run),
        n_questions=len(evaluation.samples),
        context_chars=float(np.mean(sizes)) if sizes else None,
        latency_p95_ms=float(np.percentile(latencies, 95)) if latencies else None,
        cost=float(np.mean(costs)) if costs else None,
    )


def limits_of(evaluation: Evaluation, settings: CompareSettings) -> Iterator[Limit]:
    """A limit on what the run did not measure is an error, never a pass."""
    side, means = side_of(evaluation), leading(evaluation.estimates)
    for metric, floor in settings.floor.items():
        if metric not in means:
            raise InputError(
                f"There is a floor for {metric}, which {side.name} did not score. "
                f"It has: {', '.join(means)}."
            )
        mean = means[metric].mean
        seen = "has no value" if mean is None else f"is {mean:.3g}"
        kept = mean is not None and mean >= floor - EPSILON
        yield Limit(f"floor of {metric}", kept, f"{metric} {seen}, with a floor of {floor:g}")
    for name, what, value, limit in (
        ("max_latency_ms", "p95 latency", side.latency_p95_ms, settings.max_latency_ms),
        ("max_context_chars", "mean context size", side.context_chars, settings.max_context_chars),
    ):
        if limit is not None and value is not None:
            yield Limit(
                name, value <= limit, f"{what} is {value:,.0f}, with a {name} of {limit:,g}"
            )
        elif limit is not None and evaluation.run.status == "complete":
            raise InputError(f"{name} is set, but {side.name} has no {what}.")
    yield from _must_pass(evaluation)


def must_pass(golden: Golden) -> bool:
    """The tag may be a column of its own, or a word in another."""
    named = {
        normalise(name).replace(" ", "_").replace("-", "_"): v for name, v in golden.tags.items()
    }
    if MUST_PASS in named:
        return normalise(named[MUST_PASS]) not in _NO
    return any(MUST_PASS in value for name, value in named.items() if name in ("tag", "tags"))


def _must_pass(evaluation: Evaluation) -> Iterator[Limit]:
    scores: dict[str, list[Score]] = defaultdict(list)
    for score in evaluation.scores:
        scores[score.golden_id].append(score)
    for sample in (each for each in evaluation.samples if must_pass(each.golden)):
        own = scores[sample.golden.golden_id]
        faults = [cause for cause in causes_of(sample, own) if cause != "ranked_low"]
        faults += [
            f"{s.metric} {s.value:.2f}"
            for s in own
            if stage_of(s.metric) is None and s.value is not None and s.value < POOR
        ]
        if any(s.status == "judge_failed" for s in own):
            faults.append("it could not be judged")
        elif sample.golden.answerable and all(s.value is None for s in own):
            faults.append("it has no score")
        outcome = f"failed ({faults[0]})" if faults else "passed"
        message = f"the must_pass question '{sample.question[:80]}' {outcome}"
        yield Limit(f"{MUST_PASS} {sample.golden.golden_id}", not faults, message)
