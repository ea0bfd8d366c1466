"""Values kept by the hash of what produced them: a JSON file each, safe across processes."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ragsynth.records import digest
from ragsynth.store.atomic import atomic


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: str) -> Any | None:
        path = self._path(key)
        try:
            value = json.loads(path.read_bytes())
        except (FileNotFoundError, ValueError):  # a power cut can leave an empty file
            return None
        with suppress(OSError):
            path.touch()  # pruning goes by last use
        return value

    def put(self, key: str, value: Any) -> None:
        with atomic(self._path(key)) as file:
            file.write(json.dumps(value).encode())

    def files(self) -> Iterator[Path]:
        return self.folder.glob("*/*")

    def _path(self, key: str) -> Path:
        name = digest(key, length=32)
        return self.folder / name[:2] / f"{name}.json"
