"""What the flows in `flows/` are made of. Call these inside a Prefect flow."""

from ragsynth.orchestration import stages
from ragsynth.orchestration.alerts import alert_if_unannounced, alerting, load_settings
from ragsynth.orchestration.operations import (
    build,
    check_against_baseline,
    evaluate,
    monitor,
    refresh_if_stale,
)

__all__ = [
    "alert_if_unannounced",
    "alerting",
    "build",
    "check_against_baseline",
    "evaluate",
    "load_settings",
    "monitor",
    "refresh_if_stale",
    "stages",
]
