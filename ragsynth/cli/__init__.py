"""The command line. Each command imports what it needs when it runs, so that --help is quick."""

import typer

from ragsynth.cli import history, scoring

app = typer.Typer(
    help="Tells you whether your RAG system got better or worse, and why.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _name, _command in {
    "evaluate": scoring.evaluate,
    "score": scoring.score,
    "check-target": scoring.check_target,
    "resume": scoring.resume,
    "sql": history.sql,
    "runs": history.runs,
    "prune": history.prune,
}.items():
    app.command(_name)(_command)


def main() -> None:
    app(prog_name="ragsynth")
