"""Writes a rendered result where the user asked for it."""

from pathlib import Path

from ragsynth.errors import InputError
from ragsynth.settings.places import require_local


def write_text(path: Path, text: str) -> None:
    require_local(path)
    # In place, not by rename: the path may be a CI server's summary file, or /dev/stdout.
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
