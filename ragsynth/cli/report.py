"""report."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ragsynth.cli.invocation import Invocation, command
from ragsynth.report.blocks import printable


@command()
def report(
    cli: Invocation,
    run: Annotated[
        str | None, Argument(help="A run id, a label or an exported run. Default: the newest.")
    ] = None,
    html: Annotated[
        Path | None, Option(help="The file to write. Default: reports/RUN.html in the store.")
    ] = None,
    base: Annotated[
        str | None, Option(help="The run to compare with. Default: the pinned baseline.")
    ] = None,
) -> None:
    """Write one self-contained page about a run, and print its path."""
    from ragsynth.pipeline import report as step

    path = step.report(run, html, cli.settings(), base=base)
    cli.show({"path": path}, printable(str(path)))
