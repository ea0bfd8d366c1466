"""What every step that makes a version of a golden set has in common."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ragsynth.candidates import Candidate
from ragsynth.curation.screening import Screening
from ragsynth.errors import InputError
from ragsynth.pipeline.ingest import tables_if_changed
from ragsynth.pipeline.lifecycle import Job
from ragsynth.pipeline.results import BuildResult, Incomplete, usage_of
from ragsynth.protocols import Item, Stage
from ragsynth.records import REVIEW, Corpus, Golden, Measure, Reject
from ragsynth.store.conversion import set_tables
from ragsynth.synthesis.passages import CorpusIndex
from ragsynth.synthesis.search import Search

SET_BATCH = 30  # fits the groups in which candidates are checked


def check_name(name: str) -> None:
    if not name.strip() or "@" in name or not name.isprintable():
        raise InputError(f"A set cannot be named {name!r}: use printable text without '@'.")


def run_on_candidates(
    job: Job, description: str, stage: Stage[Item, Candidate], records: list[Item]
) -> list[Candidate]:
    size = min(SET_BATCH, job.settings.batch_size)
    return list(job.runner.run_batches(description, stage, records, Candidate, size=size))


def screening_for(job: Job, index: CorpusIndex, **more: Any) -> Screening:
    search, run = Search(index, job.models.embedder), partial(run_on_candidates, job)
    return Screening(job.settings.build, index, search, job.models, run, **more)


def commit_set(
    job: Job,
    corpus: Corpus | None,
    goldens: list[Golden],
    rejects: Sequence[Reject],
    card: Iterable[Measure],
    short: str | None = None,
) -> BuildResult:
    """`short` says why the set is smaller than was asked. An empty one gets no version."""
    measures, usage = tuple(card), usage_of(job.coordinator.calls())
    review = filter(None, (_to_review(golden) for golden in goldens if corpus))
    if goldens:
        version = job.store.claim_version(job.run.dataset or "", job.run.run_id)
        job.run = replace(job.run, version=version)
    elif not short:
        short = "No golden is left, so no version was made. The `rejects` view says why."
    tables = set_tables(goldens, rejects, measures)
    tables |= tables_if_changed(job, corpus) if corpus else {}
    run = job.commit(tables, "stopped" if short else "complete", short)
    made = BuildResult(run, len(goldens), measures, usage, tuple(review))
    if short:
        raise Incomplete(made)
    return made


def _to_review(golden: Golden) -> Reject | None:
    reason = None if golden.evidence else golden.tags.get(REVIEW)
    if any(span.doc_id is None for span in golden.evidence):
        reason = "a reference context is not in the corpus"
    if reason is None:
        return None
    return Reject(golden.user_input, golden.reference, REVIEW, reason, golden.golden_id)
