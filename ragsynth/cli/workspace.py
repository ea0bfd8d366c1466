"""init, demo, serve-rag and up."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ragsynth.cli.invocation import SPENDING, Invocation, command
from ragsynth.cli.results import as_object
from ragsynth.cli.sets import CorpusPath
from ragsynth.errors import require_installed
from ragsynth.report.blocks import Block, Heading, Paragraph, printable

Port = Annotated[int, Option(min=0, max=65535, help="On 127.0.0.1.")]
_NEXT = (
    "SELECT label, metric, mean, ci_low, ci_high FROM metric_history ORDER BY metric, started_at",
    "SELECT user_input, reference FROM goldens",
    "SELECT filter, count(*) AS n FROM rejects GROUP BY filter",
)


@command()
def init(cli: Invocation, folder: Annotated[Path, Argument(metavar="[DIR]")] = Path()) -> None:
    """Write a workspace: settings, prefect.yaml, flows and the sample corpus."""
    from ragsynth.pipeline.workspace import write_workspace

    written, kept = write_workspace(folder)
    lines = [f"Wrote {len(written)} files to {folder.resolve()}."]
    lines += [f"Kept your {path}." for path in kept]
    lines += ["Next: `ragsynth demo`, or `ragsynth up` for the Prefect deployments."]
    cli.show({"written": written, "kept": kept}, map(Paragraph, lines))


@command("llm", "judge", "embedder", "seed", *SPENDING)
def demo(
    cli: Invocation, size: Annotated[int, Option(help="How many goldens to write.")] = 12
) -> None:
    """Run the whole job on the sample corpus, with no key."""
    from ragsynth.pipeline.demo import demo as step
    from ragsynth.report.comparison import comparison_blocks

    settings = cli.settings()
    done = step(settings, size)
    where = "" if settings.outputs == Path("outputs") else f" --outputs '{settings.outputs}'"

    def blocks() -> Iterator[Block]:
        yield Heading(f"1. The golden set: {done.made.size} questions")
        yield from done.made.blocks()
        yield Heading("2. The sample RAG system, over HTTP")
        yield from done.healthy.blocks()
        yield Heading("3. A weakened one, with tiny chunks and one context, against it")
        yield from comparison_blocks(done.comparison)
        yield Heading("Try next")
        yield from (Paragraph(f'ragsynth sql "{query}"{where}') for query in _NEXT)
        yield Heading("The report")
        yield Paragraph(str(done.report))

    summary = {"set": as_object(done.made), "comparison": done.comparison, "report": done.report}
    cli.show(as_object(done.healthy) | summary, blocks())


@command()
def serve_rag(
    cli: Invocation,
    corpus: CorpusPath,
    port: Port = 8000,
    top_k: Annotated[int, Option(min=1, help="Contexts for each question.")] = 3,
    chunk_size: Annotated[int | None, Option(help="In characters. Default: 1000.")] = None,
) -> None:
    """Serve a small RAG system, as a first target and a baseline."""
    from ragsynth.pipeline.demo import sample_rag

    settings = cli.settings(corpus={"chunk_size": chunk_size})
    with sample_rag(corpus, settings, top_k, port) as url, suppress(KeyboardInterrupt):
        cli.show({"url": url}, printable(f"Serving {corpus} at {url}. Ctrl-C stops it."))
        threading.Event().wait()


@command()
def up(cli: Invocation, port: Port = 4200) -> None:
    """Start a Prefect server, the pool, the deployments and a worker. Ctrl-C stops them."""
    require_installed("prefect", "`ragsynth up`")
    from ragsynth.orchestration.stack import stack

    with stack(port) as running, suppress(KeyboardInterrupt):
        text = (
            f"Prefect is up at {running.url.removesuffix('/api')}. In another terminal:\n"
            f"  export PREFECT_API_URL={running.url}\n"
            "  prefect deployment run build-golden-set/default --watch"
        )
        cli.show({"api_url": running.url}, text)
        running.wait()
