"""monitor."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ragsynth.cli.invocation import JUDGING, Invocation, command

_EXIT_CODES = {"healthy": 0, "warning": 0, "alert": 1, "too_little_traffic": 3}


@command(*JUDGING, "columns")
def monitor(
    cli: Invocation,
    log: Annotated[Path, Argument(help="A file of samples with a timestamp column.")],
    share: Annotated[float | None, Option(help="The share to judge. Default: 0.05.")] = None,
    hours: Annotated[float | None, Option(help="How far back to look. Default: 24.")] = None,
    warn: Annotated[float | None, Option(help="Warn under this. Default: 0.75.")] = None,
    alert: Annotated[float | None, Option(help="Exit 1 under this. Default: 0.60.")] = None,
    dataset: Annotated[
        str | None, Option(help="The set to measure drift against. Default: the newest.")
    ] = None,
) -> int:
    """Judge a sample of production traffic, and exit 1 if its faithfulness is too low."""
    from ragsynth.pipeline import monitor as step
    from ragsynth.report.health import health_blocks

    flags = {"share": share, "hours": hours, "warn": warn, "alert": alert, "dataset": dataset}
    health = step.monitor(log, cli.settings(monitor=flags))
    cli.show(health, health_blocks(health))
    return _EXIT_CODES[health.status]
