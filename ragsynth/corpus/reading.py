"""Reads a corpus. Every file and JSONL line comes out as a document, read or skipped."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ragsynth.corpus import files, jsonl
from ragsynth.corpus.chunking import chunk_document
from ragsynth.corpus.formats import READER_VERSION, Format, format_of
from ragsynth.corpus.parsed import BadDocument, Block, Parsed, one_line
from ragsynth.errors import InputError, require_installed
from ragsynth.progress import log, progress
from ragsynth.records import Chunk, Corpus, Document, digest
from ragsynth.settings.corpus import CorpusSettings
from ragsynth.store.cache import Cache
from ragsynth.text.titles import name_as_title

_REASONS_SHOWN = 5


class _Entry(NamedTuple):
    place: str  # the file, or FILE:LINE
    doc_id: str
    content: Parsed | str  # or why there is none


def read_corpus(
    path: Path, settings: CorpusSettings, cache: Cache | None = None, ignore: Sequence[Path] = ()
) -> Corpus:
    """`path` is a folder or a file. `ignore` holds folders that are not to be read."""
    require_installed("unstructured", "Reading documents")
    root = Path(os.path.realpath(path.expanduser()))
    try:
        is_folder = root.is_dir()
        root.stat()
        ignored = [folder.resolve() for folder in ignore]
        found = list(files.find_files(root, ignored)) if is_folder else [root]
        if is_folder and (settings.include or settings.exclude):
            found = files.selected(found, root, settings)
    except OSError as error:
        raise InputError(
            f"Cannot read the corpus {path}: {error.strerror}. Give a folder of documents, "
            "one document, or a JSONL file."
        ) from None

    names = {file: _printable(file.relative_to(root) if is_folder else path.name) for file in found}
    # A file cannot choose its id, so it has the first claim to it.
    owners = {name: name for name in names.values()}
    documents: list[Document] = []
    chunks: list[Chunk] = []
    with progress("Reading documents", len(found)) as advance:
        for file, name in names.items():
            for place, doc_id, content in _entries(file, name, root, settings, cache):
                if (owner := owners.setdefault(doc_id, place)) != place:
                    content = f"The id {doc_id!r} is already used by {owner}. Give each its own."
                if isinstance(content, str):
                    documents.append(Document(place, place, "", digest(""), "skipped", content))
                    continue
                if content.warning:
                    log.warning("%s: %s", place, content.warning)
                title = content.title or name_as_title(doc_id)
                documents.append(Document(doc_id, title, content.text, digest(content.text)))
                chunks += chunk_document(documents[-1], content, settings.chunk_size)
            advance(1)
    if not chunks:
        raise InputError(_nothing_read(path, documents))
    return Corpus(str(root), tuple(documents), tuple(chunks))


def _entries(
    file: Path, name: str, root: Path, settings: CorpusSettings, cache: Cache | None
) -> Iterator[_Entry]:
    suffix = PurePosixPath(name).suffix.lower()
    try:
        files.check_place(file, root)
        if suffix in jsonl.SUFFIXES:
            yield from _lines(files.load(file, settings), name)
        else:
            form = format_of(suffix)
            yield _Entry(name, name, _parse(form, files.load(file, settings), settings, cache))
    except BadDocument as reason:
        yield _Entry(name, name, str(reason))


def _lines(data: bytes, name: str) -> list[_Entry]:
    entries = []
    for number, line in jsonl.numbered_lines(data):
        place = f"{name}:{number}"
        try:
            entries.append(_Entry(place, *jsonl.read_line(line)))
        except BadDocument as reason:
            entries.append(_Entry(place, place, f"Line {number}: {reason}"))
    if not entries:
        raise BadDocument("It is empty. Fill it or remove it.")
    if all(isinstance(entry.content, str) for entry in entries):
        raise BadDocument(f"None of its lines is a document. {entries[0].content}")
    return entries


def _parse(form: Format, data: bytes, settings: CorpusSettings, cache: Cache | None) -> Parsed:
    key = digest("parsed", READER_VERSION, form.module, hashlib.sha256(data).hexdigest(), length=32)
    saved = cache.get(key) if cache is not None else None
    try:
        if form.zipped:
            files.check_archive(data, settings)
        if saved is not None:
            return Parsed(**saved | {"blocks": [Block(*row) for row in saved["blocks"]]})
        parsed = form.read(data, settings.max_unpacked_mb)
    except (BadDocument, ImportError):
        raise
    except Exception as error:  # each parser has its own errors, and no file may stop the rest
        log.debug("A parser failed.", exc_info=True)
        cause = _printable(one_line(f"{type(error).__name__}: {error}")[:150])
        raise BadDocument(
            f"It is damaged, or not the format that its name says ({cause}). "
            "Open it and save it again."
        ) from None
    if not parsed.text.strip():
        raise BadDocument("It holds no text. If its content is in pictures, run OCR on them first.")
    if cache is not None:
        cache.put(key, parsed._asdict())
    return parsed


def _printable(name: Path | str) -> str:
    """A name that is not UTF-8 arrives with surrogates. Escaping keeps two such names apart."""
    text = name.as_posix() if isinstance(name, Path) else name
    return text.encode(errors="backslashreplace").decode()


def _nothing_read(path: Path, skipped: list[Document]) -> str:
    if not skipped:
        return f"The corpus {path} is empty: it holds no documents. Put some in it."
    reasons = [f"{document.doc_id}: {document.reason}" for document in skipped[:_REASONS_SHOWN]]
    if len(skipped) > _REASONS_SHOWN:
        reasons.append(f"And {len(skipped) - _REASONS_SHOWN} more.")
    return "\n  ".join([f"The corpus {path} has no readable document. Skipped:", *reasons])
