"""Reading a corpus, and keeping each state of it once."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ragsynth.corpus import read_corpus
from ragsynth.errors import InputError, require_installed
from ragsynth.pipeline.lifecycle import Job, started, unstarted
from ragsynth.progress import log
from ragsynth.records import Chunk, Corpus, Document, GoldenSet, Run, digest
from ragsynth.settings import Settings
from ragsynth.settings.places import Place, place_of
from ragsynth.store.conversion import Tables, corpus_tables
from ragsynth.store.mirror import mirrored
from ragsynth.store.store import Store, open_store

_SKIPS_NAMED = 10


def ingest(path: Place, settings: Settings) -> tuple[Run, Corpus]:
    corpus = read(path, settings)
    with started(unstarted(settings, "ingest")) as job:
        _name_corpus(job, corpus)
        return job.commit(tables_if_changed(job, corpus)), corpus


def read(given: Place, settings: Settings) -> Corpus:
    store, limits = open_store(settings), settings.corpus
    if isinstance(place := place_of(given), Path):
        ignored = [store.root] if isinstance(store.root, Path) else []
        return read_corpus(place, limits, store.near_cache, ignore=ignored)
    require_installed("unstructured", "Reading documents")
    with mirrored(place, largest=limits.max_file_mb * 1e6, without=str(store.root)) as copy:
        try:
            return replace(read_corpus(copy, limits, store.near_cache), path=place)
        except InputError as error:
            raise InputError(str(error).replace(str(copy), place)) from None


def corpus_of(golden_set: GoldenSet, store: Store) -> Place | None:
    """Returns where this machine has the set's corpus, if it does."""
    if not golden_set.corpus:
        return None
    if isinstance(place := place_of(golden_set.corpus), str) or place.exists():
        return place
    relative = store.find_run(golden_set.run_id).corpus_from_workspace
    if not (relative and (here := Path(relative)).exists()):
        return None
    # Another project may have a folder of the same name.
    files = (each.doc_id for each in store.documents(golden_set))
    has_lines = any(here.glob("*.jsonl"))
    return (
        here
        if here.is_file() or has_lines or any(map(os.path.exists, (here / f for f in files)))
        else None
    )


def report_skipped(corpus: Corpus) -> None:
    skipped = [document for document in corpus.documents if document.status == "skipped"]
    for document in skipped[:_SKIPS_NAMED]:
        log.warning("Skipped %s: %s", document.doc_id, document.reason)
    if len(skipped) > _SKIPS_NAMED:
        log.warning(
            "Skipped %d more; the `documents` view lists them.", len(skipped) - _SKIPS_NAMED
        )


def save_corpus(job: Job, corpus: Corpus) -> None:
    """A resumed run works from this copy, whatever has since happened to the files."""
    report_skipped(corpus)
    _name_corpus(job, corpus)
    job.work.put("documents", corpus.documents)
    job.work.put("chunks", corpus.chunks)


def saved_corpus(job: Job) -> Corpus:
    documents, chunks = job.work.read("documents", Document), job.work.read("chunks", Chunk)
    return Corpus(job.run.corpus or "", tuple(documents), tuple(chunks))


def tables_if_changed(job: Job, corpus: Corpus) -> Tables:
    held = job.store.readings(corpus.path)
    return {} if held and held[0].corpus_hash == job.run.corpus_hash else corpus_tables(corpus)


def _name_corpus(job: Job, corpus: Corpus) -> None:
    documents = [(d.doc_id, d.title, d.content_hash, d.reason) for d in corpus.documents]
    chunks = [(chunk.chunk_id, chunk.heading, chunk.page) for chunk in corpus.chunks]
    relative = None
    with suppress(ValueError):  # on Windows, it may be on another drive
        if isinstance(place_of(corpus.path), Path):
            relative = Path(os.path.relpath(corpus.path)).as_posix()
    state = digest(documents, chunks)
    job.run = replace(
        job.run, corpus=corpus.path, corpus_hash=state, corpus_from_workspace=relative
    )
