"""A scheduled job's figures as CloudWatch metrics, where `cloudwatch_namespace` asks for them."""

import os
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

from ragsynth.analysis.estimates import leading
from ragsynth.progress import log
from ragsynth.records import Estimate
from ragsynth.settings import Settings
from ragsynth.settings.secrets import scrub
from ragsynth.store.store import open_store


def means_of(estimates: Iterable[Estimate]) -> dict[str, float]:
    return {name: each.mean for name, each in leading(estimates).items() if each.mean is not None}


def publish_age(settings: Settings) -> None:
    """An alarm looks back a week at most, so a daily job has to say that a weekly one is late."""
    if settings.cloudwatch_namespace:
        runs = open_store(settings).runs()
        done = (r for r in runs if (r.kind, r.status) == ("evaluate", "complete"))
        if newest := next((r for r in done if settings.system in (None, r.system)), None):
            age = datetime.now(UTC) - newest.started_at
            publish("evaluate", {"DaysSinceRun": age.total_seconds() / 86_400}, settings)


def publish(job: str, figures: Mapping[str, float], settings: Settings) -> None:
    """A failure to publish is a warning: it must not hide the job's own result."""
    if not settings.cloudwatch_namespace:
        return
    import boto3
    from botocore.exceptions import BotoCoreError, ClientError

    names = {"Job": job, "System": settings.system}
    dimensions = [{"Name": name, "Value": value} for name, value in names.items() if value]
    data = [{"MetricName": n, "Value": v, "Dimensions": dimensions} for n, v in figures.items()]
    try:
        client = boto3.client("cloudwatch", region_name=os.environ.get("AWS_REGION"))
        client.put_metric_data(Namespace=settings.cloudwatch_namespace, MetricData=data)
    except (BotoCoreError, ClientError) as error:
        log.warning("The metrics were not published to CloudWatch: %s", scrub(str(error)))
