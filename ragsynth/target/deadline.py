"""Sets a time limit on work that cannot be interrupted."""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from ragsynth.target.faults import too_slow

Result = TypeVar("Result")


def within(seconds: float, work: Callable[[], Result]) -> Result:
    """Late work is left behind on a daemon thread, so it cannot keep the process alive."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    context = contextvars.copy_context()
    threading.Thread(target=context.run, args=(run,), name="ragsynth-target", daemon=True).start()
    if not wait([future], seconds).done:
        raise too_slow(seconds)
    return future.result()
