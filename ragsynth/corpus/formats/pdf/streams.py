"""Bounds what a PDF's compressed streams unpack to, for which pdfminer has no setting."""

import io
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any

from pdfminer import pdftypes
from pdfminer.lzw import LZWDecoder

from ragsynth.corpus.parsed import BadDocument

_PIECE = 1 << 20
_room: ContextVar[list[float] | None] = ContextVar("room", default=None)


@contextmanager
def unpacking_at_most(megabytes: float) -> Iterator[None]:
    token = _room.set([megabytes * 1e6, megabytes])
    try:
        yield
    finally:
        _room.reset(token)


def _within_bounds(pieces: Iterable[bytes]) -> bytes:
    room, whole = _room.get(), io.BytesIO()
    for piece in pieces:
        whole.write(piece)
        if room and whole.tell() > room[0]:
            raise BadDocument(
                f"It unpacks to more than the limit of {room[1]:g} MB. Split it, or raise "
                "corpus.max_unpacked_mb."
            )
    if room:
        room[0] -= whole.tell()
    return whole.getvalue()


def _inflated(data: bytes) -> Iterator[bytes]:
    """The checksum is not read, since many programs write a wrong one."""
    inflater, data = zlib.decompressobj(-zlib.MAX_WBITS), data[2:]
    while not inflater.eof and (piece := inflater.decompress(data, _PIECE)):
        yield piece
        data = inflater.unconsumed_tail


_module: Any = pdftypes
_module.zlib = SimpleNamespace(
    **vars(zlib) | {"decompress": lambda data: _within_bounds(_inflated(data))}
)
_module.decompress_corrupted = lambda data: _within_bounds(_inflated(data))
_module.lzwdecode = lambda data: _within_bounds(LZWDecoder(io.BytesIO(data)).run())
