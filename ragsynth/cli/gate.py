"""compare and baseline."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ragsynth.cli.invocation import JUDGING, Invocation, command, pairs
from ragsynth.report.blocks import MISSING, Paragraph, Table

_RUN = "A run id, a label or an exported run."
Rescore = Annotated[
    bool, Option("--rescore", help="First judge the stored replies with today's judge.")
]
Budget = Annotated[
    int | None, Option(help="Characters of context at which several runs' recall is compared.")
]


@command(*JUDGING)
def compare(
    cli: Invocation,
    base: Annotated[str, Argument(help=_RUN)],
    new: Annotated[list[str], Argument(help="One or more runs to hold against it.")],
    by: Annotated[str | None, Option(help="Slice by language, type, document or a tag.")] = None,
    rescore: Rescore = False,
    strict: Annotated[
        bool | None, Option("--strict/--no-strict", help="Fail on inconclusive too.")
    ] = None,
    tolerance: Annotated[
        float | None, Option(help="The smallest drop that counts. Default: 0.05.")
    ] = None,
    rule: Annotated[
        str | None, Option(help="test (the default), or threshold: fail on any such drop.")
    ] = None,
    floor: Annotated[
        list[str] | None, Option(help="METRIC=VALUE: fail if the new run's mean is under it.")
    ] = None,
    max_latency_ms: Annotated[
        float | None, Option(help="Fail if the new run's p95 latency is over this.")
    ] = None,
    max_context_chars: Annotated[
        float | None, Option(help="Fail if the new run's mean context size is over this.")
    ] = None,
    budget: Budget = None,
    markdown: Annotated[Path | None, Option(help="Also write Markdown to this file.")] = None,
    junit: Annotated[Path | None, Option(help="Also write JUnit XML to this file.")] = None,
) -> int:
    """Say whether NEW is worse than BASE, and exit 1 if it is."""
    from ragsynth.pipeline import compare as step
    from ragsynth.report.comparison import comparison_blocks, comparison_markdown
    from ragsynth.report.junit import comparison_junit
    from ragsynth.report.saving import write_text

    flags = {"strict": strict, "tolerance": tolerance, "rule": rule, "budget": budget}
    limits = {"max_latency_ms": max_latency_ms, "max_context_chars": max_context_chars}
    floors = {**cli.settings().compare.floor, **pairs(floor, "--floor")}
    settings = cli.settings(compare={**flags, **limits, "floor": floors})
    comparison = step.compare(base, new, settings, by=by, rescore=rescore)
    if markdown:
        write_text(markdown, comparison_markdown(comparison))
    if junit:
        write_text(junit, comparison_junit(comparison))
    # `compare | head` closes the pipe, which must not turn a regression into a pass.
    cli.show(comparison, comparison_blocks(comparison))
    return int(comparison.failed)


@command("system")
def baseline_set(cli: Invocation, run: Annotated[str, Argument(help="A run id or label.")]) -> None:
    """Pin the run that later runs of its set and target are compared with."""
    from ragsynth.pipeline.baseline import set_baseline

    pin = set_baseline(run, cli.settings())
    cli.show(pin, f"The baseline is now {pin.run_id}.")


@command()
def baseline_show(cli: Invocation) -> None:
    """List the pinned run of each set and target."""
    from ragsynth.pipeline.baseline import baselines

    pins = baselines(cli.settings())
    rows = [
        [
            pin.dataset or MISSING,
            pin.system or MISSING,
            pin.target or MISSING,
            pin.run_id,
            f"{pin.pinned_at:%Y-%m-%d %H:%M}",
        ]
        for pin in pins
    ]
    table = Table(("Set", "System", "Target", "Run", "Pinned (UTC)"), rows)
    none = Paragraph("No baseline is pinned. Pin one with `ragsynth baseline set RUN`.")
    cli.show(pins, [table if pins else none])
