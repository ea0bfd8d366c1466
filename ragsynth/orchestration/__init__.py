"""What the flows in `flows/` are made of. Call these inside a Prefect flow."""

from ragsynth.orchestration import stages
from ragsynth.orchestration.operations import (
    alerting,
    build,
    check_against_baseline,
    evaluate,
    monitor,
    refresh_if_stale,
)
from ragsynth.settings import load_settings

__all__ = [
    "alerting",
    "build",
    "check_against_baseline",
    "evaluate",
    "load_settings",
    "monitor",
    "refresh_if_stale",
    "stages",
]
