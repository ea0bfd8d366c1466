"""Whole jobs for a flow, and its gate."""

import logging
from collections.abc import Mapping
from pathlib import Path

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact

from ragsynth.errors import GateFailed
from ragsynth.orchestration import stages
from ragsynth.orchestration.stages import as_task, host, published
from ragsynth.pipeline import gating, staleness
from ragsynth.pipeline import monitor as monitoring
from ragsynth.pipeline.refresh import refresh
from ragsynth.pipeline.results import Incomplete
from ragsynth.report.comparison import comparison_markdown
from ragsynth.report.health import health_markdown
from ragsynth.settings import Settings
from ragsynth.store.store import open_store


def build(corpus: str, name: str, size: int, settings: Settings, *, extend: bool = False) -> str:
    """Runs all the stages of a build, and returns the run's id."""
    documents = stages.chunk_corpus(corpus, settings)
    with stages.building(documents, name, size, settings, extend=extend) as run:
        while passages := stages.choose_passages(run):
            candidates = stages.find_answers(run, stages.write_questions(run, passages))
            candidates = stages.apply_filters(run, candidates)
            stages.keep_passed(run, stages.write_follow_ups(run, candidates))
        return stages.save_set(run)


def evaluate(
    name: str | None,
    settings: Settings,
    *,
    label: str | None = None,
    meta: Mapping[str, str] | None = None,
) -> str:
    """Runs all the stages of an evaluation, and returns the run's id."""
    with stages.evaluating(name, settings, label=label, meta=meta) as run:
        samples = stages.ask_target(run, stages.load_goldens(run))
        return stages.save_scores(run, stages.judge_replies(run, samples))


def refresh_if_stale(name: str | None, settings: Settings) -> str | None:
    """Returns the run's id, or None if the set is up to date."""
    golden_set = open_store(settings).golden_set(name)
    if not staleness.count_stale(golden_set, settings):
        return None
    task = published(as_task("refresh-set", refresh))
    try:
        return task(golden_set.name, settings, host=host(settings))
    except Incomplete as short:  # a smaller set that is true is still worth evaluating
        if short.outcome.run.version is None:
            raise
        get_run_logger().warning("%s", short)
        return short.run_id


def check_against_baseline(run_id: str, settings: Settings) -> None:
    """Raises on a regression. The first run of a set and target becomes their baseline."""
    checked = as_task("compare-with-baseline", gating.check)(run_id, settings)
    if checked.comparison is not None:
        create_markdown_artifact(comparison_markdown(checked.comparison), key="ragsynth-comparison")
    get_run_logger().info("%s", checked.summary)
    checked.require_passed()


def monitor(traffic: str, settings: Settings) -> str | None:
    """Raises on an alert. Returns the run's id, or None if nothing was sampled."""
    task = as_task("judge-traffic", monitoring.monitor)
    health = task(Path(traffic), settings, host=host(settings, traffic))
    create_markdown_artifact(health_markdown(health), key="ragsynth-monitor")
    if health.status == "alert":
        raise GateFailed(health.headline, "alert", health.run_id)
    level = logging.INFO if health.status == "healthy" else logging.WARNING
    get_run_logger().log(level, "%s", health.headline)
    return health.run_id
