"""Notes and progress bars, on stderr so that stdout holds results alone."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("ragsynth")


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[float], None]]:
    """Yields a function that advances the bar. Only a terminal shows it."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not (console.is_terminal or console.is_jupyter),
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda steps: bar.advance(task, steps)


def announce_local_work(what: str, seconds: float, flag: str) -> None:
    if seconds >= 60:
        log.info(
            "%s with the embedded models takes about %d minutes on 2 CPU cores, after a one-time "
            "download. A hosted model is faster and better: %s PROVIDER/MODEL.",
            what,
            max(2, round(seconds / 60)),
            flag,
        )
