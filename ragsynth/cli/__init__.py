"""The command line. Each command imports what it needs when it runs, so that --help is quick."""

import atexit
import gc
import io
import sys
from importlib import metadata
from typing import Annotated

import typer

from ragsynth.cli import calibrate, gate, history, models, monitor, report, scoring, sets, workspace

app = typer.Typer(
    help="Tells you whether your RAG system got better or worse, and why.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _name, _command in {
    "demo": workspace.demo,
    "init": workspace.init,
    "ingest": sets.ingest,
    "build": sets.build,
    "import": sets.import_,
    "export": sets.export,
    "refresh": sets.refresh,
    "evaluate": scoring.evaluate,
    "score": scoring.score,
    "check-target": scoring.check_target,
    "check-models": models.check_models,
    "resume": scoring.resume,
    "compare": gate.compare,
    "monitor": monitor.monitor,
    "calibrate": calibrate.calibrate,
    "report": report.report,
    "sql": history.sql,
    "runs": history.runs,
    "prune": history.prune,
    "serve-rag": workspace.serve_rag,
    "up": workspace.up,
}.items():
    app.command(_name)(_command)

_baseline = typer.Typer(
    help="The run that a set and target are compared with.", no_args_is_help=True
)
_baseline.command("set")(gate.baseline_set)
_baseline.command("show")(gate.baseline_show)
app.add_typer(_baseline, name="baseline")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"ragsynth {metadata.version('ragsynth')}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_show_version, help="Show the version and exit.")


@app.callback()
def _options(version: Annotated[bool, _VERSION] = False) -> None:
    pass


def main() -> None:
    gc.set_threshold(50_000)  # at Python's 700, it keeps sweeping what litellm and torch imported
    if isinstance(sys.stdout, io.TextIOWrapper):  # Japanese text, on a terminal that lacks it
        sys.stdout.reconfigure(errors="backslashreplace")
    atexit.register(gc.freeze)  # else it sweeps them once more as it exits, for a second
    app(prog_name="ragsynth")
