"""calibrate."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ragsynth.cli.invocation import Invocation, command
from ragsynth.report.blocks import Paragraph


@command("metrics", "seed")
def calibrate(
    cli: Invocation,
    run: Annotated[str, Argument(help="A run id, a label or an exported run.")],
    labels: Annotated[
        str, Argument(help="A sheet of id, metric and label; or another judge's run.")
    ],
    sample: Annotated[
        int | None, Option(min=1, help="Write LABELS instead: this many random replies to label.")
    ] = None,
) -> None:
    """Hold the judge against a person's labels, or against another judge."""
    from ragsynth.pipeline import calibrate as step
    from ragsynth.report.calibration import calibration_blocks

    if sample:
        rows = step.draw_sheet(run, Path(labels), sample, cli.settings())
        advice = Paragraph(
            f"Wrote {rows} rows to {labels}. Fill in the column 'label' from the top down, then "
            "run this again without --sample."
        )
        cli.show({"path": labels, "rows": rows}, [advice])
    else:
        found = step.calibrate(run, labels, cli.settings())
        cli.show(found, calibration_blocks(found))
