"""The stages of `build` and `evaluate`, each as a named Prefect task."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

from prefect import Task, get_run_logger
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run

from ragsynth.candidates import Candidate
from ragsynth.curation.filters import chosen
from ragsynth.pipeline import build, evaluate, ingest
from ragsynth.pipeline.build_plan import plan_build
from ragsynth.pipeline.lifecycle import HERE, Host, Job
from ragsynth.pipeline.results import BuildResult, Incomplete, ScoreResult
from ragsynth.progress import log
from ragsynth.protocols import Answer, Arguments
from ragsynth.records import Corpus, digest
from ragsynth.report.markdown import escape
from ragsynth.settings import Settings

Outcome = TypeVar("Outcome", BuildResult, ScoreResult)


def as_task(name: str, function: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """The records go round Prefect, which would copy, hash and walk through all of them."""

    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Answer:
        answers = []

        def run() -> None:
            with _logged():
                answers.append(function(*args, **kwargs))

        Task(run, name=name, task_run_name=name, cache_policy=NO_CACHE, persist_result=False)()
        return answers[0]

    return call


def host(settings: Settings, *asked: object) -> Host:
    """`asked` tells the runs of one flow apart, so that a retry carries on with the right one."""
    key = digest(flow_run.id, asked)
    if settings.runner == "threads":
        return Host(HERE.workers, key)
    from ragsynth.orchestration.dask import dask_workers

    return Host(dask_workers, key)


@contextmanager
def building(
    corpus: Corpus, name: str, size: int | None, settings: Settings, *, extend: bool = False
) -> Iterator[build.Build]:
    plan = plan_build(corpus, name, size, settings, extend)
    given = host(settings, corpus.path, size, extend)
    with _logged(), build.start_build("build", corpus, name, plan, settings, given) as started:
        yield started


@contextmanager
def evaluating(
    name: str | None,
    settings: Settings,
    *,
    label: str | None = None,
    meta: Mapping[str, str] | None = None,
) -> Iterator[Job]:
    fields: dict[str, Any] = {"label": label, "meta": dict(meta or {})}
    with (
        _logged(),
        evaluate.start_evaluation(name, settings, host(settings, meta), **fields) as job,
    ):
        yield job


def chunk_corpus(corpus: str, settings: Settings) -> Corpus:
    return as_task("chunk-corpus", ingest.read)(Path(corpus), settings)


def apply_filters(started: build.Build, candidates: Iterable[Candidate]) -> list[Candidate]:
    screened = list(candidates)
    for each in chosen(started.screening.settings):
        screened = as_task(f"filter-{each.name}", each.apply)(screened, started.screening)
    return screened


def published(function: Callable[Arguments, Outcome]) -> Callable[Arguments, str]:
    """Makes a function publish its result, also when that falls short, and return the run's id."""

    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> str:
        try:
            outcome = function(*args, **kwargs)
        except Incomplete as short:
            _publish(short.outcome)
            raise
        _publish(outcome)
        return outcome.run.run_id

    return call


choose_passages = as_task("choose-passages", build.choose_passages)
write_questions = as_task("write-questions", build.write_questions)
find_answers = as_task("find-answers", build.find_answers)
write_follow_ups = as_task("write-follow-ups", build.write_follow_ups)
keep_passed = as_task("keep-passed", build.keep_passed)
save_set = published(as_task("save-set", build.save_set))

load_goldens = as_task("load-goldens", evaluate.load_goldens)
ask_target = as_task("ask-target", evaluate.ask_target)
judge_replies = as_task("judge-replies", evaluate.judge_replies)
save_scores = published(as_task("save-scores", evaluate.save_scores))


@contextmanager
def _logged() -> Iterator[None]:
    """Sends our notes to the log of the present task, or else of the flow."""
    handlers, level, propagate = log.handlers, log.level, log.propagate
    others = [handler for handler in handlers if not isinstance(handler, _Relay)]
    log.handlers = [*others, _Relay(get_run_logger())]
    log.propagate = False  # Prefect's handler on the root would print each note again
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.handlers, log.propagate = handlers, propagate
        log.setLevel(level)


class _Relay(logging.Handler):
    def __init__(self, logger: Any) -> None:
        super().__init__()
        self._logger = logger

    def emit(self, record: logging.LogRecord) -> None:
        self._logger.log(record.levelno, "%s", record.getMessage())


def _publish(outcome: BuildResult | ScoreResult) -> None:
    run = outcome.run
    description = escape(f"Run {run.run_id} on {run.dataset}@{run.version}: {run.status}")
    tables: dict[str, Iterable[object]] = (
        {"quality": outcome.card, "review": outcome.review}
        if isinstance(outcome, BuildResult)
        else {"metrics": outcome.estimates, "diagnosis": outcome.causes}
    )
    for key, records in tables.items():
        if rows := [dict(vars(record)) for record in records]:
            create_table_artifact(rows, key=f"ragsynth-{key}", description=description)
