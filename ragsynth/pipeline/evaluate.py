"""`evaluate`: from a golden set and a target to stored scores. `finish` reads as its stages."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice
from typing import Any

from ragsynth.analysis.clusters import clusters_of
from ragsynth.analysis.diagnosis import diagnose
from ragsynth.analysis.estimates import estimate
from ragsynth.errors import InputError, Stopped
from ragsynth.metrics import catalogue
from ragsynth.metrics.catalogue import Metric
from ragsynth.metrics.own import OwnMetric
from ragsynth.metrics.scoring import configured, score, scorers_for
from ragsynth.pipeline.batching import Batcher, require_batches
from ragsynth.pipeline.lifecycle import HERE, Host, Job, started, unstarted
from ragsynth.pipeline.results import Cause, Incomplete, ScoreResult, usage_of
from ragsynth.pipeline.staleness import warn_if_stale
from ragsynth.progress import announce_local_work, log
from ragsynth.protocols import Model, Models
from ragsynth.records import Diagnosis, Golden, Sample, Score, digest
from ragsynth.settings import Settings
from ragsynth.settings.secrets import masked
from ragsynth.store.conversion import score_tables
from ragsynth.store.store import open_store
from ragsynth.store.work import Batches
from ragsynth.target import open_target

LEAST_JUDGED = 50  # by the LLM, when it judges a share; fewer make its correction too noisy
_TRIAL = 5  # questions asked before a target that answers none is given up on

Samples = Collection[Sample] | Batches[Sample]
OwnMetrics = Mapping[str, OwnMetric]


@dataclass(frozen=True)
class ScoringPlan:
    metrics: dict[str, Metric]
    drawn: frozenset[str] | None  # the goldens that the LLM judges, when not all
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Judged:
    samples: Samples
    scores: Batches[Score]
    notes: tuple[str, ...]


def evaluate(
    name: str | None,
    settings: Settings,
    *,
    function: Callable[[str], Any] | None = None,
    own: OwnMetrics | None = None,
    **fields: Any,
) -> ScoreResult:
    """`fields` are those of the Run: label and meta."""
    with start_evaluation(name, settings, function=function, own=own, **fields) as job:
        return finish(job, own)


def finish(job: Job, own: OwnMetrics | None = None) -> ScoreResult:
    goldens = load_goldens(job)
    samples = ask_target(job, goldens)
    judged = judge_replies(job, samples, own)
    return save_scores(job, judged)


def load_goldens(job: Job) -> list[Golden]:
    return list(job.work.batches("goldens", Golden))


def ask_target(job: Job, goldens: Collection[Golden]) -> Batches[Sample]:
    """Every reply is saved before any is scored."""
    if not goldens:
        raise InputError("There is no question to ask.")
    if (job.run.target or "").startswith("python:") and job.worker.target is None:
        job.worker.target = _Gone()
    stage = partial(_ask, width=job.settings.target.concurrency)
    # A wrong address or field name is one message, not a row for each question.
    trial = [sample.reply for sample in job.runner.workers.run(stage, [*islice(goldens, _TRIAL)])]
    if (faults := {reply.fault for reply in trial}) == {"mapping"}:
        job.commit({}, "failed", trial[0].error)  # it would resume with the same settings
        raise InputError(trial[0].error)
    if faults == {"unreachable"}:
        job.coordinator.forget_replies()
        raise Stopped(trial[0].error)
    return job.runner.run_batches("Asking the target", stage, goldens, Sample)


def judge_replies(job: Job, samples: Samples, own: OwnMetrics | None = None) -> Judged:
    plan = plan_scoring(job, samples, own)
    scorers = scorers_for(plan.metrics, plan.drawn, job.models)
    used: dict[str, Model] = {}
    for judge in dict.fromkeys(scorer.judge for scorer in scorers if scorer.judge):
        used["judge"] = job.models.judge if used else judge
        log.info("Judge: %s", judge.description)
        seconds = len(samples) * judge.abilities.seconds_a_sample
        announce_local_work(f"Judging {len(samples)} samples", seconds, "--judge")
    if _embeds(job, plan.metrics):
        used["embedder"] = job.models.embedder
        log.info("Embedder: %s", job.models.embedder.name)
    job.record_models(**used)
    stage = partial(score, metrics=plan.metrics, drawn=plan.drawn)
    salt = [scorer.fingerprint() for scorer in scorers], sorted(plan.drawn or ())
    if job.settings.batch:
        judge = job.models.judge
        asked = {n: m for n, m in plan.metrics.items() if m.method and judge.can(m.method)}
        Batcher(job).prepare(partial(score, metrics=asked, drawn=plan.drawn), samples)
    scores = job.runner.run_batches("Scoring", stage, samples, Score, salt=salt)
    return Judged(samples, scores, plan.notes)


def save_scores(job: Job, judged: Judged) -> ScoreResult:
    clusters = clusters_of(sample.golden for sample in judged.samples)
    diagnoses: list[Diagnosis] = []
    failures: Counter[str] = Counter()
    why_not: dict[str, str | None] = {}
    by_golden = (list(rows) for _, rows in groupby(judged.scores, lambda score: score.golden_id))
    for sample, rows in zip(judged.samples, by_golden, strict=True):
        why_not |= {r.metric: r.reason for r in rows if r.status == "not_applicable"}
        diagnoses += filter(None, [diagnose(sample, rows)])
        failures.update([f"{r.status}: {r.reason}" for r in rows if "failed" in r.status][:1])
    estimates = tuple(estimate(judged.scores, clusters))
    # By metric too: when the LLM judges a small share, all of it failing is few of the samples.
    worst = max((e.n_target_failed + e.n_judge_failed) / e.n_total for e in estimates)
    reason = None
    if max(worst, failures.total() / len(clusters)) > job.settings.max_failure_share:
        reason = (
            f"{failures.total()} of {len(clusters)} samples failed, which is past "
            f"max_failure_share. Most often, {failures.most_common(1)[0][0]}"
        )
    usage = usage_of(job.coordinator.calls())
    tables = score_tables(judged.samples, judged.scores)
    tables |= {"metric_history": map(vars, estimates), "diagnoses": map(vars, diagnoses)}
    run = job.commit(tables, "failed" if reason else "complete", reason)
    counted = Counter((each.stage, each.cause, each.advice) for each in diagnoses).most_common()
    unused = dict.fromkeys(e.metric for e in estimates if e.n_not_applicable == e.n_total)
    notes = (*judged.notes, *(f"{metric} does not apply: {why_not[metric]}." for metric in unused))
    result = ScoreResult(run, estimates, tuple(Cause(*c, n) for c, n in counted), usage, notes)
    if reason:
        raise Incomplete(result)
    return result


@contextmanager
def start_evaluation(
    name: str | None,
    settings: Settings,
    host: Host = HERE,
    *,
    function: Callable[[str], Any] | None = None,
    own: OwnMetrics | None = None,
    **fields: Any,
) -> Iterator[Job]:
    golden_set = open_store(settings).golden_set(name)
    shown = masked(settings.target).url
    if function:
        shown = f"python:{getattr(function, '__qualname__', type(function).__name__)}"
    fields |= {"dataset": golden_set.name, "version": golden_set.version, "target": shown}
    new = unstarted(settings, "evaluate", **fields)
    new.worker.target = open_target(settings.target, function, new.coordinator.halt)
    new.worker.target.require(golden_set.goldens)
    require_ready(new, own)
    warn_if_stale(golden_set, settings)
    asked = len(golden_set.goldens), golden_set.name, golden_set.version
    log.info("Asking %s the %d questions of %s@%d", shown, *asked)
    save_input = partial(new.work.put_batches, "goldens", golden_set.goldens, settings.batch_size)
    with started(new, save_input, host) as job:
        yield job


def require_ready(job: Job, own: OwnMetrics | None = None, *, to_call: bool = True) -> None:
    """Refuses bad settings before a target is asked or a file is read."""
    settings, models = job.settings, job.models
    catalogue.require_known(settings.metrics, own or {})
    if settings.judge_share and models.judge is models.embedded_judge:
        raise InputError("--judge-share is the share for an LLM judge: name one with --judge.")
    metrics = configured(catalogue.choose(settings.metrics, catalogue.NEEDS), settings, own or {})
    for scorer in scorers_for(metrics, frozenset() if settings.judge_share else None, models):
        if scorer.judge and to_call:
            scorer.judge.require()
    if settings.batch:
        require_batches(settings)
    if to_call and _embeds(job, metrics):
        models.embedder.require()


def plan_scoring(job: Job, samples: Iterable[Sample], own: OwnMetrics | None = None) -> ScoringPlan:
    settings = job.settings
    seen: set[str] = set()
    ids = []
    for sample in samples:
        seen |= catalogue.traits(sample)
        ids.append(sample.golden.golden_id)
        if sample.reply.error:  # it might have had either part
            seen |= {"contexts", "response"}
    if not {"contexts", "response", "ids"} & seen:
        raise InputError(
            "There is nothing to score: no response and no retrieved_contexts column. Map yours "
            "with --column response=NAME, or ask a target with `ragsynth import` and `evaluate`."
        )
    metrics = configured(catalogue.choose(settings.metrics, seen), settings, own or {})
    notes = []
    if "reference" not in seen and "default" in (settings.metrics or ["default"]):
        notes.append("The samples have no references, so the metrics are those that need none.")
    if "answer_relevancy" in metrics and not _embeds(job, metrics):
        notes.append(
            "The local judge writes no questions: its answer_relevancy is a model's relevance of "
            "response to question."
        )
    drawn = None
    if settings.judge_share:
        size = max(LEAST_JUDGED, math.ceil(settings.judge_share * len(ids)))
        drawn = frozenset(sorted(ids, key=lambda each: digest(settings.seed, each))[:size])
    return ScoringPlan(metrics, drawn, tuple(notes))


def _embeds(job: Job, metrics: Mapping[str, Metric]) -> bool:
    return any(job.models.judge.embeds(m.method) for m in metrics.values() if m.method)


def _ask(goldens: list[Golden], models: Models, *, width: int) -> list[Sample]:
    return list(map(Sample, goldens, models.map(models.target, goldens, width)))


class _Gone:
    def require(self, goldens: Collection[Golden]) -> None:
        return None

    def ask(self, golden: Golden) -> Any:
        raise InputError("This run's target was a Python callable, which only its own process has.")
