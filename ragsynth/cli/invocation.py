"""What all commands share: options, output, and how errors become exit codes."""

import dataclasses
import inspect
import json
import logging
import math
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from ragsynth.errors import InputError, RagsynthError, Stopped
from ragsynth.progress import log
from ragsynth.report.blocks import Block, printable

if TYPE_CHECKING:
    from ragsynth.settings import Settings


def _flag(kind: Any, name: str, help_text: str) -> Any:
    return Annotated[kind | None, typer.Option(name, help=help_text, show_default=False)]


# Flags that stand for settings, by the setting's name. A command lists those that it takes.
FLAGS = {
    "outputs": _flag(
        Path, "--outputs", "The store: a folder, or s3://BUCKET/PREFIX. Default: outputs."
    ),
    "llm": _flag(str, "--llm", "The model that writes: a litellm name, or local."),
    "judge": _flag(str, "--judge", "The model that judges: a litellm name, or local."),
    "embedder": _flag(str, "--embedder", "The embedding model: a litellm name, or local."),
    "seed": _flag(int, "--seed", "Seeds every random choice."),
    "target": _flag(str, "--target", "The system under test: a URL, or module:function."),
    "system": _flag(str, "--system", "A name for what is tested. Baselines and trends follow it."),
    "metrics": _flag(str, "--metrics", "Names with commas between, or default, or fast."),
    "judge_share": _flag(float, "--judge-share", "The LLM judges this share; local judges all."),
    "columns": _flag(
        list[str], "--column", "OURS=YOURS: the header or the path that holds a column."
    ),
    "concurrency": _flag(int, "--concurrency", "Model calls in flight at once."),
    "max_calls": _flag(int, "--max-calls", "Stop before making more model calls than this."),
    "max_cost": _flag(float, "--max-cost", "Stop before spending more US dollars than this."),
    "batch": _flag(bool, "--batch/--no-batch", "Judge through the batch API, at half the price."),
    "cache": _flag(bool, "--cache/--no-cache", "Reuse the model replies of earlier runs."),
}
SPENDING = ("concurrency", "max_calls", "max_cost", "cache")
JUDGING = ("judge", "embedder", "metrics", *SPENDING)
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Estimate calls, tokens and cost; call nothing.")
]
_CONFIG = _flag(Path, "--config", "The settings file. Default: ragsynth.toml.")
_JSON = Annotated[bool, typer.Option("--json", help="Print the result as one JSON value.")]


@dataclasses.dataclass
class Invocation:
    """A command gets this first: where its settings come from and its result goes."""

    config: Path | None
    as_json: bool
    flags: dict[str, Any]
    stdout: TextIO
    shown: bool = False

    def settings(self, **flags: Any) -> "Settings":
        """`flags` are the command's own, such as `compare={"tolerance": tolerance}`."""
        from ragsynth.settings import load_settings

        columns = pairs(self.flags.get("columns"), "--column") or None
        return load_settings(self.config, **(self.flags | {"columns": columns} | flags))

    def show(self, value: object, text: Iterable[Block] | str) -> None:
        """`value`, which may hold records, with --json; else the blocks, or a string as it is."""
        with _ignoring_a_closed_pipe(self.stdout), redirect_stdout(self.stdout):
            if self.as_json:
                # Python's own escapes for what the terminal lacks are not JSON's.
                is_utf8 = (self.stdout.encoding or "utf8").lower().replace("-", "") == "utf8"
                print(json.dumps(_plain(value), indent=2, ensure_ascii=not is_utf8))
            elif isinstance(text, str):
                print(text)
            else:
                from ragsynth.report.terminal import print_blocks

                print_blocks(text)
        self.shown = True


def command(*flags: str) -> Callable[[Callable[..., int | None]], Callable[..., None]]:
    """Gives a function `(cli: Invocation, ...)` the shared options. It may return an exit code."""
    names = ("outputs", *flags)

    def decorate(function: Callable[..., int | None]) -> Callable[..., None]:
        def run(*, config: Path | None, as_json: bool, **given: Any) -> None:
            cli = Invocation(config, as_json, {name: given.pop(name) for name in names}, sys.stdout)
            raise typer.Exit(_exit_code(cli, lambda: function(cli, **given)))

        shared: list[tuple[str, Any, Any]] = [(name, FLAGS[name], None) for name in names]
        shared += [("config", _CONFIG, None), ("as_json", _JSON, False)]
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters = list(inspect.signature(function).parameters.values())[1:]
        parameters += [inspect.Parameter(n, keyword, annotation=a, default=d) for n, a, d in shared]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        run.__name__, run.__doc__ = function.__name__, function.__doc__
        return run

    return decorate


def pairs(given: list[str] | None, flag: str) -> dict[str, str]:
    split = [item.partition("=") for item in given or []]
    for key, equals, _ in split:
        if not (key and equals):
            raise InputError(f"{flag} takes KEY=VALUE, not '{key}{equals}'.")
    return {key: value for key, _, value in split}


def _exit_code(cli: Invocation, work: Callable[[], int | None]) -> int:
    handler = _Notes()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        with redirect_stdout(sys.stderr):  # whatever a library or a user's target prints
            return work() or 0
    except typer.Exit as done:
        return done.exit_code
    except KeyboardInterrupt:
        failure: RagsynthError = Stopped("Interrupted.")
    except RagsynthError as error:
        failure = error
    except OSError as error:
        failure = InputError(f"{error.filename or 'A file'}: {error.strerror or error}.")
    except Exception as error:  # Python would exit 1, which a pipeline reads as a regression
        traceback.print_exc()
        failure = Stopped(f"Unexpected {type(error).__name__}; this is a bug in ragsynth.")
    finally:
        log.removeHandler(handler)
    with _ignoring_a_closed_pipe(sys.stderr):
        print(printable(f"Error: {failure}"), file=sys.stderr)
    if cli.as_json and not cli.shown:
        cli.show({"error": str(failure), "run_id": failure.run_id}, "")
    return failure.exit_code


@contextmanager
def _ignoring_a_closed_pipe(stream: TextIO) -> Iterator[None]:
    """`ragsynth ... | head` must not change the exit code, now or when Python flushes at exit."""
    try:
        yield
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        with _ignoring_a_closed_pipe(sys.stderr):
            print(printable(prefix + record.getMessage()), file=sys.stderr)


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if value is None or isinstance(value, str | int):
        return value
    if hasattr(value, "__float__"):
        number = float(value)
        if not math.isfinite(number):
            return None
        # DuckDB's sums of whole numbers arrive as decimals.
        return int(value) if str(value).lstrip("-").isdigit() else number
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
