"""Values kept by the hash of what produced them: a JSON file each, safe across processes."""

import json
from typing import Any

from ragsynth.records import digest
from ragsynth.store.files import Files


class Cache:
    def __init__(self, files: Files) -> None:
        self.files = files

    def get(self, key: str) -> Any | None:
        try:
            value = json.loads(self.files.read(_name(key)))
        except (FileNotFoundError, ValueError):  # a power cut can leave an empty file
            return None
        self.files.touch(_name(key))  # pruning goes by last use
        return value

    def put(self, key: str, value: Any) -> None:
        with self.files.writing(_name(key)) as file:
            file.write(json.dumps(value).encode())


def _name(key: str) -> str:
    name = digest(key, length=32)
    return f"{name[:2]}/{name}.json"
