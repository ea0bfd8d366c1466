"""Every format is read into one text, and the places where its blocks start."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from ragsynth.text.decoding import decode

# "whole" is code, a table or a row: cut at a sentence border, it would lose its meaning.
Kind = Literal["heading", "prose", "whole"]

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u2060\ufeff]")
_SURROGATE = re.compile("[\ud800-\udfff]")


class BadDocument(Exception):
    """A file or JSONL line is skipped. The message says why, and what to do about it."""


class Block(NamedTuple):
    """A block runs to the start of the next one, so no text can fall between two."""

    start: int
    kind: Kind = "prose"
    level: int = 0  # of a heading: 1 is the highest
    name: str = ""  # of a heading, without its markup
    page: int | None = None


class Parsed(NamedTuple):
    text: str
    blocks: list[Block]
    title: str = ""
    warning: str = ""  # what could not be read, in a file of which the rest could


class TextBlock(NamedTuple):
    """A text block comes from a format whose text is extracted, and so has no offset yet."""

    text: str
    kind: Kind = "prose"
    level: int = 0
    page: int | None = None


def assemble(paragraphs: Iterable[TextBlock], title: str = "") -> Parsed:
    parts: list[str] = []
    blocks: list[Block] = []
    length = 0
    for paragraph in paragraphs:
        text = _INVISIBLE.sub("", encodable(paragraph.text)).replace("\xa0", " ")
        text = text.strip("\n").rstrip() if paragraph.kind == "whole" else text.strip()
        if not text:
            continue
        name = ""
        if paragraph.kind == "heading":
            text = name = one_line(text)
        joint = "\n\n" if parts else ""
        start = length + len(joint)
        blocks.append(Block(start, paragraph.kind, paragraph.level, name, paragraph.page))
        parts += [joint, text]
        length = start + len(text)
    return Parsed("".join(parts), blocks, one_line(encodable(title)) or opening_heading(blocks))


def opening_heading(blocks: list[Block]) -> str:
    """A heading of the first level near the top names the document. A subheading never does."""
    top = min([1, *(block.level for block in blocks if block.kind == "heading")])
    return next((b.name for b in blocks[:3] if b.kind == "heading" and b.level == top), "")


def source_text(data: bytes) -> str:
    """Returns a text file's characters, whichever system saved it."""
    text = decode(data)
    if text is None:
        raise BadDocument("It is not text in any known encoding. Save it as UTF-8.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def one_line(text: str) -> str:
    return " ".join(text.split())


def encodable(text: str) -> str:
    """Half a surrogate pair cannot be stored or sent to a model."""
    return _SURROGATE.sub("\ufffd", text)
