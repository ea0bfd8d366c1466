"""Models from the Hugging Face hub, by name."""

import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from ragsynth.errors import InputError

Loaded = TypeVar("Loaded")

# Transformers changes process-wide state while it builds a model, so two loads must not overlap.
_LOADING = threading.RLock()


def load(loader: Callable[..., Loaded], name: str, **kwargs: Any) -> Loaded:
    """Calls `loader(name, **kwargs)`, using the network only if the model is not on disk yet."""
    with _LOADING:
        _silence()
        try:
            return loader(name, local_files_only=True, **kwargs)
        except Exception:  # each loader has its own way to say that a file is missing
            return _download(loader, name, kwargs)


def _download(loader: Callable[..., Loaded], name: str, kwargs: dict[str, Any]) -> Loaded:
    try:
        return loader(name, **kwargs)
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(
            f"Cannot load the model {name}: {cause} Check the name and the connection to the "
            "Hugging Face hub, or set HF_HOME to a cache that holds the model."
        ) from error


def _silence() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub.utils import logging as hub_logging
    from transformers.utils import logging

    hub_logging.set_verbosity_error()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
