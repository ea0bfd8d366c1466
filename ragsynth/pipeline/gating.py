"""The weekly check of a run against its pinned baseline, and its alerts."""

from dataclasses import dataclass

from ragsynth.analysis.comparison import Comparison
from ragsynth.errors import GateFailed
from ragsynth.pipeline.baseline import against_baseline
from ragsynth.pipeline.publishing import means_of, publish
from ragsynth.pipeline.report import report
from ragsynth.progress import log
from ragsynth.settings import Settings
from ragsynth.settings.places import Place
from ragsynth.settings.secrets import scrub
from ragsynth.store.store import open_store
from ragsynth.target.webhook import notify


@dataclass(frozen=True)
class Checked:
    run_id: str
    comparison: Comparison | None  # None if the run has become the baseline
    report: Place

    @property
    def summary(self) -> str:
        found = (
            "This run is now the baseline." if self.comparison is None else self.comparison.headline
        )
        return f"{found} Report: {self.report}"

    def require_passed(self) -> None:
        if self.comparison is not None and self.comparison.failed:
            raise GateFailed(self.summary, "regression", self.run_id)


def check(run_id: str, settings: Settings) -> Checked:
    if settings.cloudwatch_namespace:
        means = means_of(open_store(settings).evaluation(run_id).estimates)
        publish("evaluate", means | {"DaysSinceRun": 0}, settings)
    comparison = against_baseline(run_id, settings)
    if comparison is None or not comparison.failed:
        publish("evaluate", {"Regression": 0, "Failure": 0}, settings)
    return Checked(run_id, comparison, report(run_id, None, settings))


def alert(error: BaseException, job: str, title: str, settings: Settings) -> str:
    """Tells the webhook and CloudWatch of a job that did not pass, and returns the message."""
    message = scrub(str(error) or type(error).__name__)
    if not isinstance(error, GateFailed):
        publish(job, {"Failure": 1}, settings)
    elif job == "evaluate":
        publish(job, {"Regression": 1, "Failure": 0}, settings)
    text = f"{title}: {message}"
    if settings.webhook and (problem := notify(settings.webhook, text, settings.webhook_format)):
        log.error("The webhook was not notified: %s", problem)
    return message
