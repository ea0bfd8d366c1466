"""sql, runs and prune."""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Argument, Option

from ragsynth.cli.invocation import Invocation, command
from ragsynth.progress import log
from ragsynth.report.blocks import Block, Paragraph, Table

_RUN_COLUMNS = "run_id, kind, status, started_at, label, dataset, version, target, judge, reason"


@command()
def sql(cli: Invocation, query: Annotated[str, Argument(help="DuckDB SQL.")]) -> None:
    """Query the store. `SHOW TABLES` lists the views."""
    _show_query(cli, query)


@command()
def runs(
    cli: Invocation, limit: Annotated[int, Option(min=1, help="How many to list.")] = 50
) -> None:
    """List the runs, newest first."""
    from ragsynth.store.store import open_store

    for clash in open_store(cli.settings()).clashes().values():
        log.warning("%s", clash)
    _show_query(cli, f"SELECT {_RUN_COLUMNS} FROM runs ORDER BY started_at DESC LIMIT {limit}")


@command()
def prune(
    cli: Invocation,
    older_than: Annotated[float, Option(min=0, metavar="DAYS", help="Keep what is newer.")],
    dry_run: Annotated[bool, Option("--dry-run", help="List it and delete nothing.")] = False,
) -> None:
    """Delete old cache entries and runs. Golden sets and baselines stay."""
    from ragsynth.pipeline.publishing import publish_age
    from ragsynth.store.pruning import prune as step
    from ragsynth.store.store import open_store

    pruned = step(open_store(cli.settings()), older_than, dry_run=dry_run)
    if not dry_run:
        publish_age(cli.settings())
    summary = (
        f"{'Would delete' if dry_run else 'Deleted'} {len(pruned.runs)} runs and "
        f"{pruned.cache_entries} cache entries: {pruned.bytes / 1e6:.1f} MB."
    )
    cli.show({"dry_run": dry_run, **vars(pruned)}, map(Paragraph, [*pruned.runs, summary]))


def _show_query(cli: Invocation, query: str) -> None:
    from ragsynth.store.store import open_store
    from ragsynth.store.tables import plain_rows

    table = open_store(cli.settings()).query(query)
    rows = plain_rows(table)

    def blocks() -> Iterator[Block]:
        yield Table(table.column_names, [[_cell(value) for value in row.values()] for row in rows])
        yield Paragraph(f"({len(rows)} row{'' if len(rows) == 1 else 's'})")

    cli.show(rows, blocks())


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return str(round(value, 4)) if abs(value) >= 0.01 else f"{value:.3g}"
    if hasattr(value, "microsecond"):
        return str(value.replace(microsecond=0, tzinfo=None))
    return "NULL" if value is None else str(value)
