"""What the store needs of a folder or a bucket. A key is a path within it, with slashes."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path, PurePosixPath
from typing import BinaryIO, NamedTuple, Protocol


class Entry(NamedTuple):
    key: str
    size: int
    modified: float
    version: str = ""  # in a bucket, it changes when the content does

    @property
    def stem(self) -> str:
        return PurePosixPath(self.key).stem


class Lock(Protocol):
    def held(self) -> AbstractContextManager[None]:
        """Raises Busy if a living process has it."""

    def is_held(self) -> bool: ...

    def is_lost(self) -> bool:
        """Tells the holder whether another process has taken it for dead."""

    def give_up(self) -> None:
        """The holder calls this before it deletes what the lock is for."""


class Busy(Exception):
    """Another process has the lock."""


class Files(Protocol):
    def under(self, folder: str) -> "Files": ...

    def name_of(self, key: str = "") -> str:
        """Returns the whole path or URL, for a person to read."""

    def entry(self, key: str) -> Entry | None: ...

    def entries(self, folder: str = "", *, deep: bool = False) -> list[Entry]:
        """They come in order of key."""

    def folders(self, folder: str = "") -> list[str]: ...

    def read(self, key: str) -> bytes:
        """Raises FileNotFoundError."""

    def on_disk(self, entries: Sequence[Entry]) -> list[Path]:
        """Returns a file on this machine for each. One that has been deleted since is absent."""

    def forget(self, entry: Entry) -> None:
        """Drops this machine's copy of a file in a bucket."""

    def writing(self, key: str, *, durable: bool = False) -> AbstractContextManager[BinaryIO]:
        """A reader sees all that is written, or none of it."""

    def create(self, key: str, data: bytes) -> bool:
        """Of all who try to create a key, one succeeds."""

    def append(self, key: str, data: bytes) -> None:
        """The data goes to this key, or to one beside it that sorts after those before."""

    def touch(self, key: str) -> None: ...

    def delete(self, keys: Iterable[str]) -> None: ...

    def clear(self) -> None: ...

    def lock(self) -> Lock: ...
