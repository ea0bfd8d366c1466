"""`import`: a person's own questions, or a reviewed export, as the next version of a set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ragsynth.candidates import Candidate
from ragsynth.curation import card
from ragsynth.curation.anchoring import Anchors
from ragsynth.curation.bias import REAL_QUERIES
from ragsynth.curation.evidence_search import PASSAGES_SEARCHED, with_evidence
from ragsynth.curation.review import reviewed
from ragsynth.curation.wording import screen
from ragsynth.errors import InputError, ModelFailure
from ragsynth.local.judge import LocalJudge
from ragsynth.metrics.llm_judge import LlmJudge
from ragsynth.models.providers import require_usable
from ragsynth.pipeline import ingest, screening
from ragsynth.pipeline.job import Job
from ragsynth.pipeline.lifecycle import started
from ragsynth.pipeline.results import BuildResult
from ragsynth.pipeline.screening import sift, through
from ragsynth.pipeline.sets import check_name, commit_set
from ragsynth.progress import log
from ragsynth.protocols import Judge
from ragsynth.records import Corpus, Golden, Reject
from ragsynth.settings import LOCAL, Settings
from ragsynth.store.store import Store
from ragsynth.synthesis.passages import CorpusIndex

_FLAG = "review"  # the tag on a golden whose answer found no support


@dataclass(frozen=True)
class _Order:
    goldens: tuple[Golden, ...]
    find_evidence: bool


def import_set(
    goldens: Sequence[Golden],
    name: str,
    settings: Settings,
    *,
    path: Path | None = None,
    find_evidence: bool = False,
    source: str | None = None,
) -> BuildResult:
    """Runs the filters in `settings.build.filters`, so a caller passes none unless asked."""
    check_name(name)
    store = Store(settings.outputs)
    history = [store.golden_set(f"{name}@{run.version}") for run in reversed(store.versions(name))]
    if path is None and history and history[-1].corpus and Path(history[-1].corpus).exists():
        path = Path(history[-1].corpus)
    _require_ready(settings, path, find_evidence)
    corpus = ingest.read(path, settings) if path else None
    goldens = reviewed(goldens, (golden for version in history for golden in version.goldens))
    if corpus:
        goldens = list(map(Anchors(corpus.documents).anchor, goldens))

    def plan(job: Job) -> None:
        if corpus:
            ingest.save_corpus(job, corpus)
        job.work.put("order", [_Order(tuple(goldens), find_evidence)])

    with started("import", settings, plan, dataset=name, source=source) as job:
        return finish_import(job)


def finish_import(job: Job) -> BuildResult:
    order = job.work.one("order", _Order)
    corpus = ingest.saved_corpus(job) if job.run.corpus else None
    library = CorpusIndex(corpus or Corpus("", (), ()))
    goldens = _find_evidence(job, order.goldens, library) if order.find_evidence else order.goldens
    candidates = [screen(_candidate(golden, library), job.settings.build) for golden in goldens]
    candidates = sift(
        candidates,
        partial(screening.check, job, "import", library=library),
        partial(screening.deduplicate, job, held=()),
        partial(screening.ask_closed_book, job, "import"),
    )
    kept = [candidate.golden for candidate in candidates if candidate.reject is None]
    rejects = [candidate.reject for candidate in candidates if candidate.reject]
    measures = [*card.funnel(len(kept), rejects), *card.kinds((), kept, {}, None)]
    if corpus:
        measures += [
            *card.coverage(kept, library),
            *card.bias(goldens, kept, library, REAL_QUERIES),
        ]
    review = [flag for golden in kept if corpus and (flag := _flag(golden))]
    return commit_set(job, corpus, kept, rejects, measures, review)


def search_batch(job: Job, name: str) -> None:
    candidates = list(job.work.read(name, Candidate))
    judge: Judge = LocalJudge()
    if job.settings.judge != LOCAL:
        judge = LlmJudge(job.llm(job.settings.judge), job.embedder(), screening.prompts_of(job))

    def search(candidate: Candidate) -> Candidate:
        golden = candidate.golden
        tags = {key: value for key, value in golden.tags.items() if key != _FLAG}
        try:
            found = with_evidence(replace(golden, tags=tags), list(candidate.rivals), judge)
            problem = "the documents do not support this answer"
        except ModelFailure as failure:
            found, problem = None, f"the judge could not tell: {failure}"
        return Candidate(found or replace(golden, tags={**tags, _FLAG: problem}))

    job.work.put(f"{name}-done", job.each(job.counted(search, len(candidates)), candidates))


def _find_evidence(job: Job, goldens: Sequence[Golden], library: CorpusIndex) -> list[Golden]:
    log.info("Judge: %s", job.settings.judge)
    job.run = replace(job.run, judge=job.settings.judge)
    bare = [
        Candidate(
            g, rivals=tuple(library.search(f"{g.user_input} {g.reference}", PASSAGES_SEARCHED))
        )
        for g in goldens
        if g.reference and g.answerable and not g.evidence
    ]
    searched = through(job, search_batch, "search", bare, "Finding evidence")
    found = {candidate.golden.golden_id: candidate.golden for candidate in searched}
    return [found.get(golden.golden_id, golden) for golden in goldens]


def _candidate(golden: Golden, library: CorpusIndex) -> Candidate:
    return Candidate(golden, tuple(filter(None, (library.around(hop[0]) for hop in golden.hops))))


def _flag(golden: Golden) -> Reject | None:
    reason = None if golden.evidence else golden.tags.get(_FLAG)
    if any(span.doc_id is None for span in golden.evidence):
        reason = "a reference context is not in the corpus"
    if reason is None:
        return None
    return Reject(golden.user_input, golden.reference, _FLAG, reason, golden.golden_id)


def _require_ready(settings: Settings, path: Path | None, find_evidence: bool) -> None:
    filters = set(settings.build.filters)
    if "balance" in filters:
        raise InputError(
            "The filter `balance` chooses among a writer's wordings: it is for `build`."
        )
    needy = (
        sorted(filters & {"language", "overlap", "ambiguous"}) + ["--find-evidence"] * find_evidence
    )
    if needy and path is None:
        raise InputError(f"{needy[0]} needs the documents. Name them with --corpus.")
    for model, is_used in (
        (settings.judge, find_evidence or filters & {"grounded", "ambiguous"}),
        (settings.llm, "closed_book" in filters),
        (settings.embedder, "dedup" in filters),
    ):
        if is_used:
            require_usable(model, settings)
