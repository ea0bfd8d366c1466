"""Compares one base run with one or more candidates, to tell whether the system got worse."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ragsynth.analysis.clusters import EPSILON
from ragsynth.analysis.gate import Change, Status, decide
from ragsynth.analysis.pairing import FAILURE_RATE, RATES, Pairing, name_of, pair
from ragsynth.analysis.slices import split
from ragsynth.errors import InputError
from ragsynth.records import Evaluation
from ragsynth.settings.gates import CompareSettings

FALLS_SHOWN = 5
_WORST_FIRST: tuple[Status, ...] = ("regressed", "inconclusive", "improved", "unchanged")


@dataclass(frozen=True)
class Side:
    """A side is one run, with what its scores cost in context and time."""

    run_id: str
    name: str
    n_questions: int
    context_chars: float | None  # the mean over replies
    latency_p95_ms: float | None


@dataclass(frozen=True)
class Fall:
    metric: str
    golden_id: str
    user_input: str
    base: float
    new: float


@dataclass(frozen=True)
class Slice:
    value: str
    changes: tuple[Change, ...]


@dataclass(frozen=True)
class ComparedRun:
    run: Side
    status: Status
    failed: bool
    headline: str
    n_shared: int
    n_clusters: int
    changes: tuple[Change, ...]
    falls: tuple[Fall, ...]
    slices: tuple[Slice, ...]
    meta: dict[str, tuple[str | None, str | None]]  # the values that differ: base, new
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Comparison:
    failed: bool
    headline: str
    base: Side
    candidates: tuple[ComparedRun, ...]
    tolerance: float
    strict: bool
    rule: str
    by: str | None


def compare_runs(
    base: Evaluation,
    new: Sequence[Evaluation],
    settings: CompareSettings,
    by: str | None = None,
    notes: Sequence[str] = (),
) -> Comparison:
    """Each candidate gets the verdict that it would get alone."""
    candidates = tuple(_candidate(base, each, settings, by, [*notes]) for each in new)
    headline = candidates[0].headline
    if len(candidates) > 1:
        verdicts = ", ".join(f"{each.run.name} {each.status}" for each in candidates)
        headline = " ".join(f"Against {name_of(base.run)}: {verdicts}.".split())
    return Comparison(
        failed=any(each.failed for each in candidates),
        headline=headline,
        base=_side(base),
        candidates=candidates,
        tolerance=settings.tolerance,
        strict=settings.strict,
        rule=settings.rule,
        by=by,
    )


def fails(status: Status, strict: bool) -> bool:
    return status == "regressed" or (strict and status == "inconclusive")


def failed_by_target(evaluation: Evaluation) -> bool:
    """A run also fails when its judge does, and that is no fault of the system under test."""
    unanswered = sum(sample.reply.error is not None for sample in evaluation.samples)
    unjudged = {score.golden_id for score in evaluation.scores if score.status == "judge_failed"}
    return evaluation.run.status == "failed" and unanswered >= len(unjudged)


def _candidate(
    base: Evaluation, new: Evaluation, settings: CompareSettings, by: str | None, notes: list[str]
) -> ComparedRun:
    pairing = pair(base, new)
    changes = decide(pairing.family(pairing.goldens), settings)
    notes += pairing.notes
    if base.run.status == "failed":
        notes.append(f"The base run failed: {base.run.reason}")
    elif failed_by_target(new):
        notes.append(f"The new run failed, which is a regression by itself: {new.run.reason}")
        changes = [
            replace(c, status="regressed") if c.metric == FAILURE_RATE else c for c in changes
        ]
    elif new.run.status == "failed":
        raise InputError(
            f"{name_of(new.run)} says nothing about the system, since its judge failed. Add "
            f"--rescore to judge its replies again. {new.run.reason}"
        )
    status = min((change.status for change in changes), key=_WORST_FIRST.index)
    if status != "regressed" and all(change.metric in RATES for change in changes):
        raise InputError(
            f"{name_of(base.run)} and {name_of(new.run)} share no scored metric. "
            "Add --rescore to score both with the same ones."
        )
    meta = {
        key: (base.run.meta.get(key), new.run.meta.get(key))
        for key in sorted({*base.run.meta, *new.run.meta})
        if base.run.meta.get(key) != new.run.meta.get(key)
    }
    if len(meta) > 1:
        notes.append(
            f"Warning: more than one setting changed ({', '.join(meta)}), so a difference "
            "cannot be put down to any one of them."
        )
    return ComparedRun(
        run=_side(new),
        status=status,
        failed=fails(status, settings.strict),
        headline=_headline(name_of(base.run), name_of(new.run), status, changes),
        n_shared=len(pairing.goldens),
        n_clusters=len(set(pairing.clusters.values())),
        changes=tuple(changes),
        falls=_falls(pairing),
        slices=_slices(pairing, by, settings) if by else (),
        meta=meta,
        notes=tuple(note.strip() for note in notes),
    )


def _headline(base: str, new: str, status: Status, changes: Sequence[Change]) -> str:
    def listed(wanted: Status) -> str:
        return ", ".join(
            change.metric + ("" if change.difference is None else f" {change.difference:+.2f}")
            for change in changes
            if change.status == wanted
        )

    line = {
        "regressed": f"{new} regressed against {base}: {listed('regressed')}.",
        "inconclusive": f"{new} is inconclusive against {base}: {listed('inconclusive')}.",
        "improved": f"{new} improved on {base}: {listed('improved')}.",
        "unchanged": f"{new} is unchanged from {base}.",
    }[status]
    if status == "inconclusive" and listed("improved"):
        line += f" Better: {listed('improved')}."
    return " ".join(line.split())


def _falls(pairing: Pairing) -> tuple[Fall, ...]:
    questions = {golden.golden_id: golden.user_input for golden in pairing.goldens}
    falls: list[Fall] = []
    for metric, values in pairing.values.items():
        sign = -1 if metric in RATES else 1
        losses = {golden: sign * (old - now) for golden, (old, now) in values.items()}
        worst = sorted(losses, key=lambda golden: -losses[golden])[:FALLS_SHOWN]
        falls += [
            Fall(metric, golden, questions[golden], *map(float, values[golden]))
            for golden in worst
            if losses[golden] > EPSILON
        ]
    return tuple(falls)


def _slices(pairing: Pairing, by: str, settings: CompareSettings) -> tuple[Slice, ...]:
    """All slices form one family, so that many small ones do not turn up a false regression."""
    if by in ("document", "doc_id", "group"):
        # Such a slice speaks of its own cluster alone, so there each question counts.
        pairing = replace(pairing, clusters={golden: golden for golden in pairing.clusters})
    cells = [
        (value, pairs)
        for value, goldens in split(pairing.goldens, by).items()
        for pairs in pairing.family(goldens)
        if len(pairs.base)
    ]
    found: dict[str, list[Change]] = {}
    for (value, _), change in zip(cells, decide([p for _, p in cells], settings), strict=True):
        found.setdefault(value, []).append(change)
    return tuple(Slice(value, tuple(changes)) for value, changes in found.items())


def _side(evaluation: Evaluation) -> Side:
    replies = [sample.reply for sample in evaluation.samples if sample.reply.error is None]
    sizes = [sum(map(len, c)) for reply in replies if (c := reply.retrieved_contexts) is not None]
    latencies = [reply.latency_ms for reply in replies if reply.latency_ms is not None]
    return Side(
        run_id=evaluation.run.run_id,
        name=name_of(evaluation.run),
        n_questions=len(evaluation.samples),
        context_chars=float(np.mean(sizes)) if sizes else None,
        latency_p95_ms=float(np.percentile(latencies, 95)) if latencies else None,
    )
