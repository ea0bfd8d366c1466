"""Where the embedded models run, and in what arithmetic. One choice holds for the process."""

import threading
from typing import Any

_cpu_only = False
# One model runs at a time: torch uses every core, and the tokenizers are not safe across threads.
BUSY = threading.Lock()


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
