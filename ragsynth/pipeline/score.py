"""Scoring recorded replies: plan, batches, commit."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from ragsynth.analysis.diagnosis import diagnose
from ragsynth.analysis.estimates import estimate
from ragsynth.errors import InputError
from ragsynth.local.judge import LocalJudge
from ragsynth.metrics import catalogue
from ragsynth.metrics.llm_judge import LlmJudge
from ragsynth.metrics.scoring import OwnMetric, Scorer, configured
from ragsynth.models.providers import is_local, require_usable
from ragsynth.pipeline.job import Job, Runner, in_process
from ragsynth.pipeline.lifecycle import started
from ragsynth.pipeline.results import Cause, Incomplete, Scored, usage_of
from ragsynth.progress import announce_local_work, log
from ragsynth.records import Diagnosis, RunKind, Sample, Score, digest
from ragsynth.settings import LOCAL, Settings
from ragsynth.sheets import read_samples
from ragsynth.store.conversion import score_tables
from ragsynth.store.store import Store
from ragsynth.store.work import adapter
from ragsynth.text.prompts import read_prompts

LEAST_JUDGED = 50  # by the LLM, when it judges a share; fewer make its correction too noisy


@dataclass(frozen=True)
class Plan:
    metrics: tuple[str, ...]
    prompts: dict[str, str]
    drawn: frozenset[str] | None  # the goldens that the LLM judges, when not all
    samples: int
    notes: tuple[str, ...]


def score(source: str, settings: Settings, **options: Any) -> Scored:
    """`source` is a file of samples, or a stored run's id or label."""
    samples, fields = samples_in(source, settings)
    return score_samples(samples, settings, **(fields | options))


def samples_in(source: str, settings: Settings) -> tuple[Iterable[Sample], dict[str, Any]]:
    """The samples, and what a run that scores them again inherits."""
    path = Path(source)
    store = Store(settings.outputs)
    if path.exists() or (path.suffix and source not in {run.label for run in store.runs()}):
        return read_samples(path, settings.columns), {"source": str(path.resolve())}
    run = store.find_run(source)
    inherited = {name: getattr(run, name) for name in ("dataset", "version", "target", "meta")}
    return store.samples(run.run_id), {"source": run.run_id, **inherited}


def score_samples(
    samples: Iterable[Sample],
    settings: Settings,
    *,
    kind: RunKind = "score",
    own: Mapping[str, OwnMetric] | None = None,
    runner: Runner = in_process,
    **fields: Any,
) -> Scored:
    """`fields` are those of the Run: label, meta, source, dataset and so on."""
    require_ready(settings, own or {})

    def plan(job: Job) -> None:
        save_batches(job, "samples", samples)
        _save_plan(job)

    with started(kind, settings, plan, runner, **fields) as job:
        job.functions.update(own or {})
        return finish_scoring(job)


def require_ready(settings: Settings, own: Mapping[str, OwnMetric]) -> None:
    """Refuses bad settings before a target is asked or a file is read."""
    check_metrics(settings, own)
    unjudged = {"fast", *catalogue.FAST, *own}
    if settings.judge != LOCAL and not unjudged.issuperset(settings.metrics or ["default"]):
        require_usable(settings.judge, settings)
        require_usable(settings.embedder, settings)


def check_metrics(settings: Settings, own: Mapping[str, OwnMetric]) -> None:
    catalogue.require_known(settings.metrics, own)
    read_prompts(settings.prompts)
    if is_local(settings.judge) and settings.judge != LOCAL:
        raise InputError("The embedded judge is `local`; its models cannot be swapped.")
    if settings.judge_share and settings.judge == LOCAL:
        raise InputError("--judge-share is the share for an LLM judge: name one with --judge.")


def save_batches(job: Job, folder: str, records: Iterable[object]) -> None:
    remaining = iter(records)
    batches = iter(lambda: list(islice(remaining, job.settings.batch_size)), [])
    for number, batch in enumerate(batches):
        job.work.put(f"{folder}/{number:06}", batch)


def finish_scoring(job: Job) -> Scored:
    if not job.work.has("plan"):
        _save_plan(job)
    plan = job.work.one("plan", Plan)
    _announce(job, plan)
    names = [name for name in job.work.names("samples") if not job.work.has(_scores_of(name))]
    job.batches(score_batch, names, "Scoring")
    return _commit(job, plan)


def make_plan(samples: Iterable[Sample], settings: Settings) -> Plan:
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
    metrics = catalogue.choose(settings.metrics, seen)
    notes = []
    if "reference" not in seen and "default" in (settings.metrics or ["default"]):
        notes.append("The samples have no references, so the metrics are those that need none.")
    if "answer_relevancy" in metrics and settings.judge == LOCAL:
        notes.append(
            "The local judge writes no questions: its answer_relevancy is a model's relevance of "
            "response to question."
        )
    drawn = None
    if settings.judge_share:
        size = max(LEAST_JUDGED, math.ceil(settings.judge_share * len(ids)))
        drawn = frozenset(sorted(ids, key=lambda each: digest(settings.seed, each))[:size])
    return Plan(tuple(metrics), read_prompts(settings.prompts), drawn, len(ids), tuple(notes))


def scorers(job: Job, plan: Plan) -> list[Scorer]:
    """Those that have work: of the metrics that need no judge, the local judge, the LLM."""
    settings = job.settings
    metrics = configured(plan.metrics, settings, job.functions)
    judged = {name: metric for name, metric in metrics.items() if metric.method}
    hosted = (
        {} if settings.judge == LOCAL else {n: m for n, m in judged.items() if not m.local_only}
    )
    local = {n: m for n, m in judged.items() if n not in hosted or plan.drawn is not None}
    found = [Scorer({n: m for n, m in metrics.items() if n not in judged}, None)]
    if local:
        found.append(Scorer(local, LocalJudge()))
    if hosted:
        judge = LlmJudge(job.llm(settings.judge), job.embedder(), plan.prompts)
        found.append(Scorer(hosted, judge))
    return [scorer for scorer in found if scorer.metrics]


def score_batch(job: Job, name: str) -> None:
    plan = job.keep("plan", lambda: job.work.one("plan", Plan))
    samples = list(job.work.read(name, Sample))
    scores: list[Score] = []
    panel = scorers(job, plan)
    for scorer in panel:
        heard = drawn_from(samples, plan) if isinstance(scorer.judge, LlmJudge) else samples
        is_local_judge = isinstance(scorer.judge, LocalJudge)
        hear = job.counted(
            partial(_remembered, job, scorer) if is_local_judge else scorer.score,
            len(heard) * len(panel),
        )
        if isinstance(scorer.judge, LlmJudge):
            _prepare(job, scorer, scorer.judge, heard)
            rows = job.each(hear, heard)
        else:  # bound by the CPU, so threads would gain nothing
            rows = [job.guarded(hear, sample) for sample in heard]
        scores += [score for row in rows for score in row]
    place = {sample.golden.golden_id: at for at, sample in enumerate(samples)}
    scores.sort(key=lambda score: (place[score.golden_id], plan.metrics.index(score.metric)))
    job.work.put(_scores_of(name), scores)


def drawn_from(samples: Iterable[Sample], plan: Plan) -> list[Sample]:
    return [s for s in samples if plan.drawn is None or s.golden.golden_id in plan.drawn]


def _prepare(job: Job, scorer: Scorer, judge: LlmJudge, samples: list[Sample]) -> None:
    if "answer_relevancy" in scorer.metrics:
        pairs = [
            (sample.golden.user_input, sample.reply.response or "")
            for sample in samples
            if scorer.applies("answer_relevancy", sample)
        ]
        judge.prepare_relevance(pairs, job.each)


def _remembered(job: Job, scorer: Scorer, sample: Sample) -> list[Score]:
    """The local judge's price is time, so its scores are cached too."""
    key = digest(scorer.fingerprints, sample.golden, replace(sample.reply, latency_ms=None))
    rows = adapter(list[Score])
    if (kept := job.cache.get(key)) is not None:
        return list(rows.validate_python(kept))
    scores = scorer.score(sample)
    job.cache.put(key, rows.dump_python(scores, mode="json"))
    return scores


def _save_plan(job: Job) -> None:
    job.work.put("plan", [make_plan(_stored(job, "samples", Sample), job.settings)])


def _announce(job: Job, plan: Plan) -> None:
    judges = [scorer.judge for scorer in scorers(job, plan) if scorer.judge]
    for judge in judges:
        if isinstance(judge, LocalJudge):
            log.info("Judge: local (%s)", ", ".join(judge.models))
            seconds = plan.samples * judge.seconds_per_sample
            announce_local_work(f"Judging {plan.samples} samples", seconds, "--judge")
            job.run = replace(job.run, judge=LOCAL)
        else:
            embedder = job.embedder().name if "answer_relevancy" in plan.metrics else None
            log.info("Judge: %s%s", judge.name, f"; embedder: {embedder}" if embedder else "")
            job.run = replace(job.run, judge=judge.name, embedder=embedder)


def _commit(job: Job, plan: Plan) -> Scored:
    def samples() -> Iterator[Sample]:
        return _stored(job, "samples", Sample)

    def scores() -> Iterator[Score]:
        return _stored(job, "scores", Score)

    clusters: dict[str, str] = {}
    diagnoses: list[Diagnosis] = []
    failures: Counter[str] = Counter()
    why_not: dict[str, str | None] = {}
    by_golden = (list(rows) for _, rows in groupby(scores(), lambda score: score.golden_id))
    for sample, rows in zip(samples(), by_golden, strict=True):
        clusters[sample.golden.golden_id] = sample.golden.cluster
        why_not |= {r.metric: r.reason for r in rows if r.status == "not_applicable"}
        diagnoses += filter(None, [diagnose(sample, rows)])
        failures.update([f"{r.status}: {r.reason}" for r in rows if "failed" in r.status][:1])
    estimates = tuple(estimate(scores(), clusters))
    # By metric too: when the LLM judges a small share, all of it failing is few of the samples.
    worst = max((e.n_target_failed + e.n_judge_failed) / e.n_total for e in estimates)
    reason = None
    if max(worst, failures.total() / plan.samples) > job.settings.max_failure_share:
        reason = (
            f"{failures.total()} of {plan.samples} samples failed, which is past "
            f"max_failure_share. Most often, {failures.most_common(1)[0][0]}"
        )
    usage = usage_of(job.calls())
    tables = score_tables(samples(), scores)
    tables |= {"metric_history": map(vars, estimates), "diagnoses": map(vars, diagnoses)}
    run = job.commit(tables, "failed" if reason else "complete", reason)
    counted = Counter((each.stage, each.cause, each.advice) for each in diagnoses).most_common()
    unused = dict.fromkeys(e.metric for e in estimates if e.n_not_applicable == e.n_total)
    notes = (*plan.notes, *(f"{metric} does not apply: {why_not[metric]}." for metric in unused))
    scored = Scored(run, estimates, tuple(Cause(*c, n) for c, n in counted), usage, notes)
    if reason:
        raise Incomplete(scored)
    return scored


def _stored(job: Job, folder: str, kind: Any) -> Iterator[Any]:
    return (record for name in job.work.names(folder) for record in job.work.read(name, kind))


def _scores_of(samples: str) -> str:
    return samples.replace("samples/", "scores/")
