"""Cuts a document along its headings, blocks and sentences. Every chunk is a slice of the text."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ragsynth.corpus.parsed import Parsed
from ragsynth.records import Chunk, Document, digest
from ragsynth.text.sentences import Span, sentence_spans

# Code and tables stay whole up to this many chunk sizes, and are cut between lines past that.
WHOLE_BLOCK_SIZES = 8

_LINE = re.compile(r"[^\n]+")
_TO_THE_LAST_PAUSE = re.compile(r".*[\s、，；]", re.DOTALL)


class _Piece(NamedTuple):
    """A piece is the least that is moved from one chunk to the next."""

    start: int
    end: int
    page: int | None


def chunk_document(document: Document, parsed: Parsed, size: int) -> Iterator[Chunk]:
    repeats: Counter[str] = Counter()
    for heading, pieces in _sections(parsed, size):
        for start, end, page in _pack(parsed.text, pieces, size):
            text = parsed.text[start:end]
            repeats[text] += 1
            # No offset in the id, so that an edit above a chunk leaves its id alone.
            chunk_id = digest(document.doc_id, text, repeats[text])
            yield Chunk(
                chunk_id, document.doc_id, document.content_hash, start, end, text, heading, page
            )


def _sections(parsed: Parsed, size: int) -> Iterator[tuple[str, list[_Piece]]]:
    """Yields each heading path with its pieces. A heading is part of the first piece under it."""
    text, blocks = parsed.text, parsed.blocks
    path: dict[int, str] = {}
    pieces: list[_Piece] = []
    start = 0
    for at, block in enumerate(blocks):
        following = blocks[at + 1] if at + 1 < len(blocks) else None
        if block.kind == "heading":
            if pieces:
                yield _joined(path), pieces
                pieces = []
            path = {level: name for level, name in path.items() if level < block.level}
            path[block.level] = block.name
            if following:
                continue
        end = following.start if following else len(text)
        if block.kind == "whole":
            spans = _whole_spans(text, start, block.start, end, size)
        else:
            spans = _prose_spans(text, start, block.start, end, size)
        pieces += [_Piece(*span, block.page) for span in spans]
        start = end
    if pieces:
        yield _joined(path), pieces


def _joined(path: dict[int, str]) -> str:
    return " > ".join(name for name in path.values() if name)


def _prose_spans(text: str, start: int, body: int, end: int, size: int) -> list[Span]:
    """The block runs from `body` to `end`. Its headings, if it has any, start at `start`."""
    if end - start <= size:
        return _trimmed(text, start, end)
    ends = [body + stop for _, stop in sentence_spans(text[body:end])]
    return _cut(text, start, [*ends, end], size)


def _whole_spans(text: str, start: int, body: int, end: int, size: int) -> list[Span]:
    if end - start <= size * WHOLE_BLOCK_SIZES:
        return _trimmed(text, start, end)
    ends = [line.end() for line in _LINE.finditer(text, body, end)]
    return _cut(text, start, [*ends, end], size)


def _cut(text: str, start: int, ends: list[int], size: int) -> list[Span]:
    """Cuts at each of `ends`, and at a space or comma wherever that leaves more than `size`."""
    spans: list[Span] = []
    for end in ends:
        for first, last in _trimmed(text, start, end):
            while last - first > size:
                pause = _TO_THE_LAST_PAUSE.match(text, first + size // 2, first + size)
                stop = pause.end() if pause else first + size
                spans += _trimmed(text, first, stop)
                first = stop
            spans += _trimmed(text, first, last)
        start = end
    return spans


def _trimmed(text: str, start: int, end: int) -> list[Span]:
    rest = text[start:end].lstrip()
    first = end - len(rest)
    return [(first, first + len(rest.rstrip()))] if rest else []


def _pack(text: str, pieces: list[_Piece], size: int) -> Iterator[_Piece]:
    """Fills chunks with the pieces of one section, and starts a new chunk on a new page."""
    if pieces[-1].end - pieces[0].start <= size and pieces[0].page == pieces[-1].page:
        yield pieces[0]._replace(end=pieces[-1].end)
        return

    from unstructured.chunking.title import iter_chunks_by_title
    from unstructured.documents.elements import ElementMetadata, Text

    def elements() -> Iterator[Text]:
        before = pieces[0].start
        for at, piece in enumerate(pieces):
            # With the space before it, so that the slice fits; and no longer than a chunk, or
            # unstructured would cut it where no offset is known.
            shown = text[before : piece.end][-size:]
            yield Text(shown, element_id=str(at), metadata=ElementMetadata(page_number=piece.page))
            before = piece.end

    for chunk in iter_chunks_by_title(
        elements(), max_characters=size, combine_text_under_n_chars=0, multipage_sections=False
    ):
        members = chunk.metadata.orig_elements
        yield pieces[int(members[0].id)]._replace(end=pieces[int(members[-1].id)].end)
