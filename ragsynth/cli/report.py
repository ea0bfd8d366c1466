"""report."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ragsynth.cli.gate import Budget, Rescore
from ragsynth.cli.invocation import JUDGING, Invocation, command
from ragsynth.report.blocks import printable


@command(*JUDGING)
def report(
    cli: Invocation,
    runs: Annotated[
        list[str] | None, Argument(help="Run ids, labels or exported runs. Default: the newest.")
    ] = None,
    html: Annotated[
        Path | None, Option(help="The file to write. Default: reports/RUN.html in the store.")
    ] = None,
    base: Annotated[
        str | None, Option(help="The run to compare with. Default: the pinned baseline.")
    ] = None,
    rescore: Rescore = False,
    budget: Budget = None,
) -> None:
    """Write one self-contained page about a run, or one that ranks several, and print its path."""
    from ragsynth.pipeline import report as step

    settings = cli.settings(compare={"budget": budget})
    if runs and len(runs) > 1:
        named = [base, *(run for run in runs if run != base)] if base else runs
        path = step.report_sweep(named, html, settings, rescore=rescore)
    else:
        path = step.report(runs[0] if runs else None, html, settings, base=base, rescore=rescore)
    cli.show({"path": path}, printable(str(path)))
