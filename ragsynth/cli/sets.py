"""ingest, build, import, export and refresh."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ragsynth.cli.invocation import SPENDING, DryRun, Invocation, command
from ragsynth.cli.results import show_forecast, show_outcome
from ragsynth.errors import InputError
from ragsynth.report.blocks import Block, Paragraph, Table, printable

CorpusPath = Annotated[Path, Argument(help="A folder, a file or an s3:// URL.")]
CorpusOption = Annotated[
    Path | None, Option(help="The documents; else those that the set records.")
]
Name = Annotated[str, Option(help="The set's name.")]
Filters = Annotated[str | None, Option(help="The filters to run, with commas between.")]
_MODELS = ("llm", "judge", "embedder", *SPENDING)


@command()
def ingest(cli: Invocation, corpus: CorpusPath) -> None:
    """Read and chunk documents, and nothing more."""
    from ragsynth.pipeline.ingest import ingest as step

    run, read = step(corpus, cli.settings())
    skipped = [{"doc_id": d.doc_id, "reason": d.reason} for d in read.documents if d.reason]
    counts = {"read": len(read.documents) - len(skipped), "chunks": len(read.chunks)}

    def blocks() -> Iterator[Block]:
        if skipped:
            yield Table(
                ["Skipped", "Why"], [[str(cell) for cell in row.values()] for row in skipped]
            )
        yield Paragraph(
            f"{counts['read']} documents read, {len(skipped)} skipped; {counts['chunks']} chunks."
        )

    cli.show({"run_id": run.run_id, "corpus": read.path, **counts, "skipped": skipped}, blocks())


@command("seed", "columns", *_MODELS)
def build(
    cli: Invocation,
    corpus: CorpusPath,
    name: Name = "default",
    size: Annotated[
        int | None, Option(help="How many goldens: 50, or all of --from-queries.")
    ] = None,
    extend: Annotated[bool, Option("--extend", help="Keep what the set holds.")] = False,
    queries: Annotated[Path | None, Option(help="Real queries, to set style and targets.")] = None,
    from_queries: Annotated[
        Path | None, Option(help="Real queries, to become the goldens.")
    ] = None,
    mask: Annotated[
        bool, Option("--mask", help="Hide emails, phones and keys in queries.")
    ] = False,
    mix: Annotated[str | None, Option(help="Shares by type: factoid=3,how_to=1.")] = None,
    audience: Annotated[str | None, Option(help="Who asks the questions.")] = None,
    filters: Filters = None,
    dry_run: DryRun = False,
) -> None:
    """Write a new version of a golden set from documents."""
    from ragsynth.pipeline import estimate
    from ragsynth.pipeline.build import build as step

    flags = {"queries": queries, "mix": mix, "audience": audience, "filters": filters}
    settings = cli.settings(build={**flags, "from_queries": from_queries, "mask": mask or None})
    if dry_run:
        show_forecast(cli, estimate.of_build(corpus, name, size, settings, extend))
    else:
        show_outcome(cli, lambda: step(corpus, name, size, settings, extend=extend))


@command("columns", *_MODELS)
def import_(
    cli: Invocation,
    file: Annotated[Path, Argument(help="CSV, TSV, xlsx, JSON, JSONL or Parquet.")],
    name: Name,
    corpus: CorpusOption = None,
    filters: Filters = None,
    find_evidence: Annotated[
        bool, Option("--find-evidence", help="Locate evidence for rows with only an answer.")
    ] = False,
    extend: Annotated[bool, Option("--extend", help="Keep what the set holds.")] = False,
) -> None:
    """Store your own questions, or a reviewed export, as the next version of a set."""
    from ragsynth.pipeline.importing import import_set
    from ragsynth.settings.places import whole_name
    from ragsynth.sheets import read_sheet
    from ragsynth.store.mirror import local_files

    settings = cli.settings(build={"filters": filters or ()})
    sheet, source = read_sheet(local_files(file)[0], settings.columns), whole_name(file)
    show_outcome(
        cli,
        lambda: import_set(
            sheet,
            name,
            settings,
            path=corpus,
            find_evidence=find_evidence,
            extend=extend,
            source=source,
        ),
    )


@command()
def export(
    cli: Invocation,
    name: Annotated[str, Argument(help="NAME or NAME@VERSION; with --run, a run's id or label.")],
    file: Annotated[Path, Argument(help="Its extension chooses the format.")],
    run: Annotated[bool, Option("--run", help="Export a run, as a baseline to commit.")] = False,
    review: Annotated[bool, Option("--review", help="A plain sheet for a subject expert.")] = False,
    failed: Annotated[
        bool, Option("--failed", help="With --run: the rows that went wrong, as such a sheet.")
    ] = False,
) -> None:
    """Write a golden set, or a run, to a file."""
    from ragsynth.pipeline.exporting import export_run, export_set
    from ragsynth.store.store import open_store

    if (failed and not run) or (review and run and not failed):
        raise InputError("--review is for a set, and --failed goes with --run.")
    store = open_store(cli.settings())
    if run:
        rows = export_run(store, name, file, only_failed=failed)
    else:
        rows = export_set(store, name, file, for_review=review)
    cli.show({"file": file, "rows": rows}, printable(f"Wrote {rows} questions to {file}."))


@command("seed", *_MODELS)
def refresh(
    cli: Invocation,
    name: Annotated[str, Argument(help="The set.")],
    corpus: CorpusOption = None,
    top_up: Annotated[bool, Option(help="Replace the goldens that retire.")] = True,
) -> None:
    """Carry a set over to edited documents, as a new version."""
    from ragsynth.pipeline.refresh import refresh as step

    show_outcome(cli, lambda: step(name, cli.settings(), path=corpus, top_up=top_up))
