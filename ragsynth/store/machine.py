"""This machine's own folder, for copies of what lies in a bucket. It is safe to delete."""

from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    folder = user_cache_path("ragsynth")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds users' documents
    return folder
