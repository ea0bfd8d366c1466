"""A step of `prefect deploy`, so that a schedule that lacks its settings is created paused."""

from pathlib import Path
from typing import Any

from ragsynth.errors import InputError
from ragsynth.progress import log
from ragsynth.settings import load_settings


def is_ready(parameters: dict[str, Any]) -> dict[str, bool]:
    """`parameters` are the deployment's: a monitor needs its log, and an evaluation a target."""
    try:
        settings = load_settings(parameters.get("config"), target=parameters.get("target"))
        if "log" in parameters and not Path(parameters["log"]).exists():
            raise InputError(f"There is no log at {parameters['log']}.")
        if "log" not in parameters and not settings.target.url:
            raise InputError("No url is set under [target].")
    except InputError as error:
        log.warning("A schedule is paused until you deploy it again: %s", error)
        return {"ready": False}
    return {"ready": True}
