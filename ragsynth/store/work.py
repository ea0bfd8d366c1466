"""A run's work in progress, saved as it arrives."""

import hashlib
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import islice
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from ragsynth.errors import InputError, Stopped
from ragsynth.store.files import Busy, Entry, Files

Record = TypeVar("Record")
_SUFFIX = ".jsonl"


adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class Work:
    """Work is named lists of records, a JSON line each. A list is put whole or appended to."""

    def __init__(self, files: Files, run_id: str) -> None:
        self.files = files
        self._run_id = run_id
        self._lock = files.lock()

    def has(self, name: str) -> bool:
        return self.files.entry(name + _SUFFIX) is not None

    def names(self, folder: str) -> list[str]:
        return sorted(each.key.removesuffix(_SUFFIX) for each in self._lists(folder))

    def put(self, name: str, records: Iterable[object]) -> None:
        with self.files.writing(name + _SUFFIX) as file:
            file.writelines(_line(record) for record in records)

    def append(self, name: str, record: object) -> None:
        self.files.append(name + _SUFFIX, _line(record))

    def lines(self, name: str) -> Iterator[bytes]:
        return filter(bytes.strip, io.BytesIO(self.files.read(name + _SUFFIX)))

    def read(self, name: str, kind: type[Record]) -> Iterator[Record]:
        return map(adapter(kind).validate_json, self.lines(name))

    def one(self, name: str, kind: type[Record]) -> Record:
        [record] = self.read(name, kind)
        return record

    def journal(self, folder: str, kind: type[Record]) -> Iterator[Record]:
        """Reads the lists in a folder, passing over a line that a kill or a full disk cut short."""
        for path in self.files.on_disk(self._lists(folder)):
            with suppress(FileNotFoundError), path.open("rb") as file:
                for line in file:
                    with suppress(ValidationError):
                        yield adapter(kind).validate_json(line)

    def put_batches(self, folder: str, records: Iterable[object], size: int) -> None:
        for number, batch in enumerate(batched(records, size)):
            self.put(f"{folder}/{number:06}", batch)

    def batches(self, folder: str, kind: type[Record]) -> "Batches[Record]":
        return Batches(self, self.names(folder), kind)

    def remove(self, *names: str) -> None:
        self.files.delete(name + _SUFFIX for name in names)

    def discard(self) -> None:
        self._lock.give_up()
        self.files.clear()

    @contextmanager
    def held(self) -> Iterator[None]:
        try:
            with self._lock.held():
                yield
        except Busy:
            raise InputError(f"Run {self._run_id} is still running.") from None

    def is_held(self) -> bool:
        return self._lock.is_held()

    def is_lost(self) -> bool:
        return self._lock.is_lost()

    def require_held(self) -> None:
        if self.is_lost():
            raise Stopped(f"Another process has taken over run {self._run_id}.")

    def _lists(self, folder: str) -> list[Entry]:
        return [each for each in self.files.entries(folder) if each.key.endswith(_SUFFIX)]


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
