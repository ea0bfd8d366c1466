"""The ways in which work can go wrong. Each message names the cause and what to do next."""

from importlib.util import find_spec


class RagsynthError(Exception):
    """An expected failure is shown as one message, with no traceback."""

    exit_code = 3
    run_id: str | None = None  # set once the error has ended a run


class InputError(RagsynthError):
    """Bad input or settings."""

    exit_code = 2


class Stopped(RagsynthError):
    """The run stopped early, fell short or failed. The work so far is saved."""


class ModelFailure(RagsynthError):
    """A model gave no usable reply for one item. The rest of the run goes on."""


class TooLong(ModelFailure):
    """The prompt does not fit the model's context."""


class Unusable(ModelFailure):
    """The model replied, but never in full or in the shape asked for."""


class Deferred(ModelFailure):
    """The call was gathered to be sent with others, or to be counted, and has no reply yet."""


class GateFailed(RagsynthError):
    """The work was done, and its result is a regression or an alert."""

    exit_code = 1

    def __init__(self, message: str, kind: str = "regression", run_id: str | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.run_id = run_id


def require_installed(package: str, purpose: str) -> None:
    """Raises if this is the light install, which leaves the heavy packages out."""
    if find_spec(package) is None:
        raise InputError(
            f"{purpose} needs {package}, which the light install leaves out: run `pip install .` "
            "in a checkout of ragsynth, or give pip its git URL without #subdirectory."
        )
