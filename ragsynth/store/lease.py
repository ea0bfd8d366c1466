"""A lock in a bucket: a numbered object that its holder rewrites to show that it is alive."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ragsynth.progress import log
from ragsynth.store.files import Busy, Entry, Files
from ragsynth.store.folder import SystemLock
from ragsynth.store.machine import cache_folder

_BEAT = 4  # seconds
_SILENCE = 20  # seconds without a beat, after which the holder is taken for dead
_WIDEST_SKEW = 900  # seconds; S3 refuses a client whose clock is further off


class Lease:
    """Whoever creates the next number has it. An empty object is a lease that was given back."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._token = uuid.uuid4().hex
        self._key = ""
        self._ended = threading.Event()
        self._beating = threading.Lock()
        self._is_lost = False

    @contextmanager
    def held(self) -> Iterator[None]:
        # On the same machine, this lock tells at once that the holder has died.
        near = _near(self._token)
        with near.held():
            try:
                self._take()
                threading.Thread(target=self._keep, daemon=True).start()
                yield
            finally:
                with self._beating, suppress(OSError):
                    if self._key and not self._ended.is_set():
                        self._write(b"")
                    self._ended.set()
                with suppress(OSError):
                    near.path.unlink()

    def is_held(self) -> bool:
        """This goes by the clock, so it serves to show a status and never to take a lease."""
        newest = self._newest()
        return bool(newest and time.time() - newest.modified < _SILENCE and self._may_live(newest))

    def is_lost(self) -> bool:
        if self._key and not self._ended.is_set():
            newest = self._newest()
            self._is_lost = newest is None or newest.key != self._key
        return self._is_lost

    def give_up(self) -> None:
        with self._beating:
            self._ended.set()

    def _take(self) -> None:
        newest = self._newest()
        if newest and time.time() - newest.modified < _WIDEST_SKEW and self._may_live(newest):
            log.info("Waiting up to %d seconds to see if another machine has this run.", _SILENCE)
            for _ in range(_SILENCE):
                time.sleep(1)
                if self._newest() != newest:
                    raise Busy
        key, mark = f"{int(newest.key) + 1 if newest else 1:06}", self._token.encode()
        # A request that was sent again may have been refused for its own first try.
        if not (self._files.create(key, mark) or self._files.read(key) == mark):
            raise Busy
        self._key = key

    def _keep(self) -> None:
        while not self._ended.wait(_BEAT):
            with self._beating, suppress(OSError):
                if self.is_lost():
                    self._ended.set()
                if not self._ended.is_set():
                    self._write(f"{self._token} {uuid.uuid4().hex}".encode())

    def _write(self, data: bytes) -> None:
        with self._files.writing(self._key) as file:
            file.write(data)

    def _newest(self) -> Entry | None:
        return max((each for each in self._files.entries() if each.key.isdecimal()), default=None)

    def _may_live(self, lease: Entry) -> bool:
        with suppress(FileNotFoundError):
            if (token := self._files.read(lease.key)[:32].decode(errors="replace")).isalnum():
                near = _near(token)
                return not near.path.exists() or near.is_held()
        return False


def _near(token: str) -> SystemLock:
    return SystemLock(cache_folder() / "leases" / token)
