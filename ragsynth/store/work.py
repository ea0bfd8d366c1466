"""A run's work in progress, saved as it arrives."""

import shutil
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from ragsynth.errors import InputError
from ragsynth.store.atomic import atomic

Record = TypeVar("Record")


adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class Work:
    """Named lists of records, a JSON line each. A list is either put whole or appended to."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._appending = threading.Lock()

    def has(self, name: str) -> bool:
        return self._path(name).exists()

    def names(self, folder: str) -> list[str]:
        return sorted(f"{folder}/{path.stem}" for path in self.folder.glob(f"{folder}/*.jsonl"))

    def put(self, name: str, records: Iterable[object]) -> None:
        with atomic(self._path(name)) as file:
            file.writelines(_line(record) for record in records)

    def append(self, name: str, record: object) -> None:
        path = self._path(name)
        path.parent.mkdir(exist_ok=True)
        with self._appending, path.open("ab") as file:
            file.write(_line(record))

    def read(self, name: str, kind: type[Record]) -> Iterator[Record]:
        """Lists that were put whole."""
        with self._path(name).open("rb") as file:
            yield from (adapter(kind).validate_json(line) for line in file if line.strip())

    def one(self, name: str, kind: type[Record]) -> Record:
        [record] = self.read(name, kind)
        return record

    def appended(self, name: str, kind: type[Record]) -> Iterator[Record]:
        """Passes over a line that a kill or a full disk cut short."""
        if self.has(name):
            with self._path(name).open("rb") as file:
                for line in file:
                    with suppress(ValidationError):
                        yield adapter(kind).validate_json(line)

    def remove(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    @contextmanager
    def held(self) -> Iterator[None]:
        """The system frees the lock when its process dies, which tells running from killed."""
        try:
            # Not at once: someone may be asking is_held() this instant.
            lock = self._lock().acquire(timeout=1)
        except Timeout:
            raise InputError(f"Run {self.folder.name} is still running.") from None
        with lock:
            yield

    def is_held(self) -> bool:
        if not self.folder.exists():
            return False
        try:
            with self._lock().acquire(timeout=0):
                return False
        except Timeout:
            return True
        except OSError:  # a store that we may only read
            return False

    def _lock(self) -> FileLock:
        return FileLock(self.folder / "lock")

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.jsonl"


def _line(record: object) -> bytes:
    # The line break comes first, so that a record never continues a line that was cut short.
    return b"\n" + adapter(type(record)).dump_json(record)
