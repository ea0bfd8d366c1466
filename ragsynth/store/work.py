"""A run's work in progress, saved as it arrives."""

import hashlib
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, Generic, TypeVar

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from ragsynth.errors import InputError
from ragsynth.store.atomic import atomic

Record = TypeVar("Record")


adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class Work:
    """Work is named lists of records, a JSON line each. A list is put whole or appended to."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._appending = threading.Lock()

    def has(self, name: str) -> bool:
        return self._path(name).exists()

    def names(self, folder: str) -> list[str]:
        paths = self.folder.glob(f"{folder}/*.jsonl")
        return sorted(path.relative_to(self.folder).with_suffix("").as_posix() for path in paths)

    def put(self, name: str, records: Iterable[object]) -> None:
        with atomic(self._path(name)) as file:
            file.writelines(_line(record) for record in records)

    def append(self, name: str, record: object) -> None:
        path = self._path(name)
        path.parent.mkdir(exist_ok=True)
        with self._appending, path.open("ab") as file:
            file.write(_line(record))

    def lines(self, name: str) -> Iterator[bytes]:
        with self._path(name).open("rb") as file:
            yield from filter(bytes.strip, file)

    def read(self, name: str, kind: type[Record]) -> Iterator[Record]:
        return map(adapter(kind).validate_json, self.lines(name))

    def one(self, name: str, kind: type[Record]) -> Record:
        [record] = self.read(name, kind)
        return record

    def journal(self, folder: str, kind: type[Record]) -> Iterator[Record]:
        """Reads the lists in a folder, passing over a line that a kill or a full disk cut short."""
        for name in self.names(folder):
            for line in self.lines(name):
                with suppress(ValidationError):
                    yield adapter(kind).validate_json(line)

    def put_batches(self, folder: str, records: Iterable[object], size: int) -> None:
        for number, batch in enumerate(batched(records, size)):
            self.put(f"{folder}/{number:06}", batch)

    def batches(self, folder: str, kind: type[Record]) -> "Batches[Record]":
        return Batches(self, self.names(folder), kind)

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


class Batches(Generic[Record]):
    """These records stay on disk, and can be gone through any number of times."""

    def __init__(self, work: Work, names: list[str], kind: type[Record]) -> None:
        self._work, self._names, self._kind = work, names, kind

    def __iter__(self) -> Iterator[Record]:
        return (record for name in self._names for record in self._work.read(name, self._kind))

    def __len__(self) -> int:
        return sum(1 for name in self._names for _ in self._work.lines(name))


def batched(records: Iterable[Record], size: int) -> Iterator[list[Record]]:
    remaining = iter(records)
    return iter(lambda: list(islice(remaining, size)), [])


def content_hash(records: Iterable[object]) -> str:
    return hashlib.sha256(b"".join(map(_line, records))).hexdigest()[:24]


def _line(record: object) -> bytes:
    # The line break comes first, so that a record never continues a line that was cut short.
    return b"\n" + adapter(type(record)).dump_json(record)
