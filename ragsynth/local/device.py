"""Where the embedded models run, and in what arithmetic. One choice holds for the process."""

import ctypes
import sys
import threading
import time
from typing import Any

_TRIM_EVERY = 2  # seconds
_cpu_only = False


class _Busy:
    """One model runs at a time: torch uses every core, and the tokenizers are not thread-safe.

    glibc keeps what each thread has freed, which comes to gigabytes unless it is handed back.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._trim = sys.platform == "linux" and getattr(ctypes.CDLL(None), "malloc_trim", None)
        self._trimmed = 0.0

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *error: object) -> None:
        self._lock.release()
        if self._trim and time.monotonic() - self._trimmed > _TRIM_EVERY:
            self._trimmed = time.monotonic()
            self._trim(0)


BUSY = _Busy()


def choose(device: str) -> None:
    """Takes the setting `device`: auto or cpu."""
    global _cpu_only
    _cpu_only = device == "cpu"


def accelerator() -> Any | None:
    """Returns the GPU to use, or None for the CPU."""
    import torch

    if _cpu_only or not torch.accelerator.is_available():
        return None
    return torch.accelerator.current_accelerator()


def arithmetic() -> str:
    """Names how the models compute here, which moves their scores a little."""
    import torch

    if gpu := accelerator():
        return str(gpu.type)
    # The eight-bit layers need oneDNN's kernels for x86.
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return "int8" if x86 and torch.backends.mkldnn.is_available() else "float32"
