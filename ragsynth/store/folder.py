"""The store's files in a folder."""

import os
import shutil
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from ragsynth.store.atomic import atomic
from ragsynth.store.files import Busy, Entry


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._appending = threading.Lock()

    def under(self, folder: str) -> "Folder":
        return Folder(self.root / folder)

    def name_of(self, key: str = "") -> str:
        return str(self.root / key)

    def entry(self, key: str) -> Entry | None:
        with suppress(FileNotFoundError, NotADirectoryError):
            found = (self.root / key).stat()
            return Entry(key, found.st_size, found.st_mtime)
        return None

    def entries(self, folder: str = "", *, deep: bool = False) -> list[Entry]:
        keys = []
        for parent, _, names in os.walk(self.root / folder):
            above = Path(parent).relative_to(self.root).as_posix()
            keys += [f"{above}/{name}".removeprefix("./") for name in names]
            if not deep:
                break
        return list(filter(None, map(self.entry, sorted(keys))))

    def folders(self, folder: str = "") -> list[str]:
        return sorted(path.name for path in (self.root / folder).glob("*/"))

    def read(self, key: str) -> bytes:
        return (self.root / key).read_bytes()

    def on_disk(self, entries: Sequence[Entry]) -> list[Path]:
        return [self.root / entry.key for entry in entries]

    def forget(self, entry: Entry) -> None:
        return None

    def writing(self, key: str, *, durable: bool = False) -> AbstractContextManager[BinaryIO]:
        return atomic(self.root / key, durable=durable)

    def create(self, key: str, data: bytes) -> bool:
        (path := self.root / key).parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), path.open("xb") as file:
            file.write(data)
            return True
        return False

    def append(self, key: str, data: bytes) -> None:
        (path := self.root / key).parent.mkdir(exist_ok=True)
        with self._appending, path.open("ab") as file:
            file.write(data)

    def touch(self, key: str) -> None:
        with suppress(OSError):
            os.utime(self.root / key)

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            (self.root / key).unlink(missing_ok=True)

    def clear(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)

    def lock(self) -> "SystemLock":
        return SystemLock(self.root / "lock")


class SystemLock:
    """The system frees the lock when its process dies, which tells running from killed."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def held(self) -> Iterator[None]:
        try:
            # Not at once: someone may be asking is_held() this instant.
            lock = FileLock(self.path).acquire(timeout=1)
        except Timeout:
            raise Busy from None
        with lock:
            yield

    def is_held(self) -> bool:
        if not self.path.parent.exists():
            return False
        try:
            with FileLock(self.path).acquire(timeout=0):
                return False
        except Timeout:
            return True
        except OSError:  # a store that we may only read
            return False

    def is_lost(self) -> bool:
        return False

    def give_up(self) -> None:
        return None
