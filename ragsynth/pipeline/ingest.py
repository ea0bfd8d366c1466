"""Reading a corpus, and keeping each state of it once."""

from dataclasses import replace
from pathlib import Path

from ragsynth.corpus import read_corpus
from ragsynth.pipeline.lifecycle import Job, started, unstarted
from ragsynth.progress import log
from ragsynth.records import Chunk, Corpus, Document, Run, digest
from ragsynth.settings import Settings
from ragsynth.store.conversion import Tables, corpus_tables
from ragsynth.store.store import open_store

_SKIPS_NAMED = 10


def ingest(path: Path, settings: Settings) -> tuple[Run, Corpus]:
    corpus = read(path, settings)
    with started(unstarted(settings, "ingest")) as job:
        _name_corpus(job, corpus)
        return job.commit(tables_if_changed(job, corpus)), corpus


def read(path: Path, settings: Settings) -> Corpus:
    store = open_store(settings)
    return read_corpus(path, settings.corpus, store.cache, ignore=[store.root])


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
    job.run = replace(job.run, corpus=corpus.path, corpus_hash=digest(documents, chunks))
