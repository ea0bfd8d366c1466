"""Sets a time limit on work that cannot be interrupted."""

import contextvars
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from ragsynth.errors import Stopped
from ragsynth.target.faults import too_slow

Result = TypeVar("Result")
_GRACE = 0.5  # seconds for which a reply is still awaited once the run is halted


def within(seconds: float, work: Callable[[], Result], halt: threading.Event) -> Result:
    """Late work is left behind on a daemon thread, so it cannot keep the process alive."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    context, deadline = contextvars.copy_context(), time.monotonic() + seconds
    threading.Thread(target=context.run, args=(run,), name="ragsynth-target", daemon=True).start()
    while (left := deadline - time.monotonic()) > 0:
        was_halted = halt.is_set()
        if wait([future], min(left, _GRACE)).done:
            return future.result()
        if was_halted:
            raise Stopped("Interrupted.")
    raise too_slow(seconds)
