"""The steps, run as tasks and published as artifacts."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.events import emit_event
from prefect.runtime import flow_run

from ragsynth.errors import GateFailed, RagsynthError
from ragsynth.orchestration.runner import task_runner
from ragsynth.pipeline import baseline, report, staleness
from ragsynth.pipeline import build as building
from ragsynth.pipeline import evaluate as evaluating
from ragsynth.pipeline import monitor as monitoring
from ragsynth.pipeline import refresh as refreshing
from ragsynth.pipeline.job import Runner
from ragsynth.pipeline.results import BuildResult, Incomplete, Scored
from ragsynth.progress import log
from ragsynth.report.comparison import comparison_markdown
from ragsynth.report.health import health_markdown
from ragsynth.report.markdown import escape
from ragsynth.settings import Settings
from ragsynth.settings.secrets import scrub
from ragsynth.store.store import Store
from ragsynth.target.webhook import check_webhook, notify

Outcome = TypeVar("Outcome", BuildResult, Scored)


def build(corpus: str, name: str, size: int, settings: Settings, *, extend: bool = False) -> str:
    """Returns the run's id."""

    def step(runner: Runner) -> BuildResult:
        return building.build(Path(corpus), name, size, settings, extend=extend, runner=runner)

    return _published(step, settings).run.run_id


def refresh_if_stale(name: str | None, settings: Settings) -> str | None:
    """Returns the run's id, or None if the set is up to date."""
    golden_set = Store(settings.outputs).golden_set(name)
    if not staleness.count_stale(golden_set, settings):
        return None

    def step(runner: Runner) -> BuildResult:
        return refreshing.refresh(golden_set.name, settings, runner=runner)

    try:
        return _published(step, settings).run.run_id
    except Incomplete as short:  # a smaller set that is true is still worth evaluating
        if short.outcome.run.version is None:
            raise
        get_run_logger().warning("%s", short)
        return short.run_id


def evaluate(
    name: str | None,
    settings: Settings,
    *,
    label: str | None = None,
    meta: Mapping[str, str] | None = None,
) -> str:
    """Returns the run's id."""

    def step(runner: Runner) -> Scored:
        return evaluating.evaluate(
            name, settings, runner=runner, label=label, meta=dict(meta or {})
        )

    return _published(step, settings).run.run_id


def check_against_baseline(run_id: str, settings: Settings) -> None:
    """Raises on a regression. The first run of a set and target becomes their baseline."""
    comparison = baseline.against_baseline(run_id, settings)
    page = report.report(run_id, None, settings)
    if comparison is None:
        get_run_logger().info("This run is now the baseline. Report: %s", page)
        return
    create_markdown_artifact(comparison_markdown(comparison), key="ragsynth-comparison")
    get_run_logger().info("%s Report: %s", comparison.headline, page)
    if comparison.failed:
        raise GateFailed(f"{comparison.headline} Report: {page}", "regression", run_id)


def monitor(traffic: str, settings: Settings) -> str | None:
    """Raises on an alert. Returns the run's id, or None if nothing was sampled."""
    with _running(settings) as runner:
        health = monitoring.monitor(Path(traffic), settings, runner=runner)
    create_markdown_artifact(health_markdown(health), key="ragsynth-monitor")
    if health.status == "alert":
        raise GateFailed(health.headline, "alert", health.run_id)
    level = logging.INFO if health.status == "healthy" else logging.WARNING
    get_run_logger().log(level, "%s", health.headline)
    return health.run_id


@contextmanager
def alerting(settings: Settings) -> Iterator[None]:
    """Whatever fails inside is announced once, by event and webhook, and still fails the flow."""
    check_webhook(settings.webhook)
    try:
        yield
    except Exception as error:
        message = scrub(str(error))
        run_id = error.run_id if isinstance(error, RagsynthError) else None
        emit_event(
            event=f"ragsynth.{error.kind if isinstance(error, GateFailed) else 'failure'}",
            resource={"prefect.resource.id": f"ragsynth.run.{run_id or flow_run.id}"},
            payload={"message": message, "run_id": run_id},
        )
        if settings.webhook and (
            problem := notify(settings.webhook, f"{flow_run.flow_name}: {message}")
        ):
            get_run_logger().error("The webhook was not notified: %s", problem)
        raise


def _published(step: Callable[[Runner], Outcome], settings: Settings) -> Outcome:
    try:
        with _running(settings) as runner:
            outcome = step(runner)
    except Incomplete as short:
        _publish(short.outcome)
        raise
    _publish(outcome)
    return outcome


@contextmanager
def _running(settings: Settings) -> Iterator[Runner]:
    relay, level = _Relay(get_run_logger()), log.level
    log.addHandler(relay)
    log.setLevel(logging.INFO)
    try:
        with task_runner(settings) as runner:
            yield runner
    finally:
        log.removeHandler(relay)
        log.setLevel(level)


class _Relay(logging.Handler):
    def __init__(self, logger: Any) -> None:
        super().__init__()
        self._logger = logger

    def emit(self, record: logging.LogRecord) -> None:
        self._logger.log(record.levelno, "%s", record.getMessage())


def _publish(outcome: BuildResult | Scored) -> None:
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
