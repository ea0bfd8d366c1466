"""evaluate, score, check-target and resume."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ragsynth.cli.invocation import JUDGING, SPENDING, DryRun, Invocation, command, pairs
from ragsynth.cli.results import as_object, show_forecast, show_outcome, shown_if_short
from ragsynth.errors import InputError, Stopped
from ragsynth.records import Golden
from ragsynth.report.blocks import Block, Heading, Paragraph, Table, shorten

if TYPE_CHECKING:
    from ragsynth.pipeline.results import ScoreResult
    from ragsynth.settings import Settings

Label = Annotated[str | None, Option(help="A name for the run, to compare it by.")]
Meta = Annotated[list[str] | None, Option(help="KEY=VALUE: a fact about the system under test.")]
_RAW_SHOWN = 4000  # characters


@command("target", "system", "batch", "judge_share", "seed", *JUDGING)
def evaluate(
    cli: Invocation,
    name: Annotated[str | None, Argument(help="NAME or NAME@VERSION; else the newest set.")] = None,
    label: Label = None,
    meta: Meta = None,
    gate: Annotated[
        bool, Option("--gate", help="Then compare with the pinned baseline, and alert.")
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Ask the target a set's questions, and score the replies."""
    from ragsynth.pipeline.evaluate import evaluate as step

    if gate and not dry_run:
        _gated(cli, lambda given: step(name, given, label=label, meta=pairs(meta, "--meta")))
        return
    settings = cli.settings()
    if dry_run:
        from ragsynth.pipeline import estimate

        show_forecast(cli, estimate.of_evaluation(name, settings))
    else:
        show_outcome(cli, lambda: step(name, settings, label=label, meta=pairs(meta, "--meta")))


def _gated(cli: Invocation, evaluated: Callable[["Settings"], "ScoreResult"]) -> None:
    from ragsynth.pipeline import gating
    from ragsynth.report.comparison import comparison_blocks
    from ragsynth.settings.loading import alert_settings
    from ragsynth.target.webhook import check_webhook

    settings = alert_settings(cli.config)
    try:
        check_webhook((settings := cli.settings()).webhook)
        outcome = shown_if_short(cli, lambda: evaluated(settings))
        checked = gating.check(outcome.run.run_id, settings)
        compared = () if checked.comparison is None else comparison_blocks(checked.comparison)
        more = {"comparison": checked.comparison, "report": checked.report}
        cli.show(
            as_object(outcome) | more, [*outcome.blocks(), *compared, Paragraph(checked.summary)]
        )
        checked.require_passed()
    except Exception as error:
        gating.alert(error, "evaluate", "ragsynth evaluate", settings)
        raise


@command("columns", "system", "batch", "judge_share", "seed", *JUDGING)
def score(
    cli: Invocation,
    source: Annotated[
        str, Argument(metavar="FILE_OR_RUN", help="Samples, or a run's id or label.")
    ],
    label: Label = None,
    meta: Meta = None,
    dry_run: DryRun = False,
) -> None:
    """Score recorded replies as a new run. Calls no target."""
    from ragsynth.pipeline.score import score as step

    settings = cli.settings()
    if dry_run:
        from ragsynth.pipeline import estimate

        show_forecast(cli, estimate.of_scoring(source, settings))
    else:
        given = {"meta": pairs(meta, "--meta")} if meta else {}
        show_outcome(cli, lambda: step(source, settings, label=label, **given))


@command("target")
def check_target(
    cli: Invocation,
    question: Annotated[str, Option(help="What to ask.")] = "What is this documentation about?",
    tag: Annotated[list[str] | None, Option(help="NAME=VALUE, for {tag:NAME}.")] = None,
) -> None:
    """Ask one question; show the raw reply and what was read from it."""
    from ragsynth.target import probe

    asked = Golden("check", question, tags=pairs(tag, "--tag"))
    raw, reply = probe(cli.settings().target, asked)

    def blocks() -> Iterator[Block]:
        yield Heading(f"Raw reply ({reply.latency_ms:.0f} ms)")
        yield from map(Paragraph, raw[:_RAW_SHOWN].splitlines() or ["(nothing)"])
        if len(raw) > _RAW_SHOWN:
            yield Paragraph(f"… and {len(raw) - _RAW_SHOWN:,} more characters; --json has all.")
        if not reply.error:
            contexts, ids = reply.retrieved_contexts, reply.retrieved_context_ids
            rows = [["answer", "(not given)" if reply.response is None else reply.response]]
            rows += [["contexts", "(not given)" if contexts is None else str(len(contexts))]]
            rows += [[f"context {n}", shorten(text)] for n, text in enumerate(contexts or (), 1)]
            rows += [["ids", "(not given)" if ids is None else ", ".join(ids)]]
            reported = {"tokens": reply.tokens, "cost": reply.cost}
            rows += [[name, f"{value:g}"] for name, value in reported.items() if value is not None]
            yield Heading("Read from it")
            yield Table(["Part", "Value"], rows)

    cli.show({"question": question, "raw": raw, **vars(reply)}, blocks())
    if reply.error:
        raise (InputError if reply.fault == "mapping" else Stopped)(reply.error)


@command("target", *(flag for flag in SPENDING if flag != "cache"))
def resume(cli: Invocation, run: Annotated[str, Argument(help="The run's id.")]) -> None:
    """Finish a run that stopped early. Caps count from zero, and are those given now."""
    from ragsynth.pipeline.resume import resume as step

    show_outcome(cli, lambda: step(run, cli.settings(), target_given=bool(cli.flags["target"])))
