"""The steps that prefect.yaml names."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from ragsynth.errors import InputError
from ragsynth.progress import log
from ragsynth.settings import load_settings
from ragsynth.settings.loading import WORKSPACE
from ragsynth.settings.places import place_of


def is_ready(parameters: dict[str, Any]) -> dict[str, bool]:
    """Tells whether a schedule has its settings: a monitor its log, an evaluation its target."""
    try:
        settings = load_settings(parameters.get("config"), target=parameters.get("target"))
        if isinstance(place := place_of(parameters.get("log", ".")), Path) and not place.exists():
            raise InputError(f"There is no log at {parameters['log']}.")
        if "log" not in parameters and not settings.target.url:
            raise InputError("No url is set under [target].")
    except InputError as error:
        log.warning("A schedule is paused until you deploy it again: %s", error)
        return {"ready": False}
    return {"ready": True}


def enter_workspace() -> dict[str, str]:
    """A flow run goes to the worker's own workspace, wherever it was deployed from."""
    folders = [named] if (named := os.environ.get(WORKSPACE)) else _working_folders()
    for folder in folders:
        if Path(folder, "flows").is_dir():
            os.chdir(folder)
            return {"directory": str(Path.cwd())}
    raise InputError(
        f"This worker has no workspace. Start it in a folder that holds flows/, or set {WORKSPACE} "
        "to one. `ragsynth init` writes it."
    )


def _working_folders() -> list[str]:
    """The worker starts each flow run in a temporary folder, and is one of its ancestors."""
    folders = []
    for process in (psutil.Process(), *psutil.Process().parents()):
        with suppress(psutil.Error):
            folders.append(process.cwd())
    return folders
