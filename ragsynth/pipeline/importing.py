"""`import`: a person's own questions, or a reviewed export, as the next version of a set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from ragsynth.candidates import Candidate
from ragsynth.curation import card
from ragsynth.curation.anchoring import Anchors
from ragsynth.curation.bias import REAL_QUERIES
from ragsynth.curation.dedup import with_unique_ids
from ragsynth.curation.evidence_search import PASSAGES_SEARCHED, with_evidence
from ragsynth.curation.filters import apply_filters, chosen, with_filters_named
from ragsynth.curation.review import reviewed
from ragsynth.errors import InputError, ModelFailure
from ragsynth.pipeline import ingest
from ragsynth.pipeline.lifecycle import Job, started, unstarted
from ragsynth.pipeline.results import BuildResult
from ragsynth.pipeline.sets import check_name, commit_set, run_on_candidates, screening_for
from ragsynth.progress import log
from ragsynth.protocols import Models
from ragsynth.records import Corpus, Golden, Reject
from ragsynth.settings import Settings
from ragsynth.synthesis.passages import CorpusIndex

_FLAG = "review"  # the tag on a golden whose answer found no support


@dataclass(frozen=True)
class ImportPlan:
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
    job = unstarted(with_filters_named(settings), "import", dataset=name, source=source)
    store = job.store
    history = [store.golden_set(f"{name}@{run.version}") for run in reversed(store.versions(name))]
    earlier = history[-1].corpus if history and find_spec("unstructured") else None
    if path is None and earlier and Path(earlier).exists():
        path = Path(earlier)
    _require_ready(job, path, find_evidence)
    corpus = ingest.read(path, settings) if path else None
    goldens = reviewed(goldens, (golden for version in history for golden in version.goldens))
    if corpus:
        goldens = list(map(Anchors(corpus.documents).anchor, goldens))

    def save_input() -> None:
        if corpus:
            ingest.save_corpus(job, corpus)
        job.work.put("order", [ImportPlan(tuple(goldens), find_evidence)])

    with started(job, save_input):
        return finish_import(job)


def finish_import(job: Job) -> BuildResult:
    plan = job.work.one("order", ImportPlan)
    corpus = ingest.saved_corpus(job) if job.run.corpus else None
    index = CorpusIndex(corpus or Corpus("", (), ()))
    goldens = _find_evidence(job, plan.goldens, index) if plan.find_evidence else plan.goldens
    candidates = [_candidate(golden, index) for golden in goldens]
    candidates = with_unique_ids(apply_filters(candidates, screening_for(job, index)), ())
    kept = [candidate.golden for candidate in candidates if candidate.reject is None]
    rejects = [candidate.reject for candidate in candidates if candidate.reject]
    measures = [*card.funnel(len(kept), rejects), *card.kinds((), kept, {}, None)]
    if corpus:
        measures += [
            *card.coverage(kept, index),
            *card.bias(goldens, kept, index, REAL_QUERIES),
        ]
    review = [flag for golden in kept if corpus and (flag := _flag(golden))]
    return commit_set(job, corpus, kept, rejects, measures, review)


def _search(candidates: list[Candidate], models: Models) -> list[Candidate]:
    def search(candidate: Candidate) -> Candidate:
        golden = candidate.golden
        tags = {key: value for key, value in golden.tags.items() if key != _FLAG}
        try:
            found = with_evidence(replace(golden, tags=tags), list(candidate.rivals), models.judge)
            problem = "the documents do not support this answer"
        except ModelFailure as failure:
            found, problem = None, f"the judge could not tell: {failure}"
        return Candidate(found or replace(golden, tags={**tags, _FLAG: problem}))

    return models.map(search, candidates)


def _find_evidence(job: Job, goldens: Sequence[Golden], index: CorpusIndex) -> list[Golden]:
    log.info("Judge: %s", job.settings.judge)
    job.record_models(judge=job.models.judge)
    bare = [
        Candidate(g, rivals=tuple(index.search(f"{g.user_input} {g.reference}", PASSAGES_SEARCHED)))
        for g in goldens
        if g.reference and g.answerable and not g.evidence
    ]
    searched = run_on_candidates(job, "Finding evidence", _search, bare)
    found = {candidate.golden.golden_id: candidate.golden for candidate in searched}
    return [found.get(golden.golden_id, golden) for golden in goldens]


def _candidate(golden: Golden, index: CorpusIndex) -> Candidate:
    return Candidate(golden, tuple(filter(None, (index.around(hop[0]) for hop in golden.hops))))


def _flag(golden: Golden) -> Reject | None:
    reason = None if golden.evidence else golden.tags.get(_FLAG)
    if any(span.doc_id is None for span in golden.evidence):
        reason = "a reference context is not in the corpus"
    if reason is None:
        return None
    return Reject(golden.user_input, golden.reference, _FLAG, reason, golden.golden_id)


def _require_ready(job: Job, path: Path | None, find_evidence: bool) -> None:
    needs = {each.name: each.needs for each in chosen(job.settings.build)}
    if find_evidence:
        needs["--find-evidence"] = ("corpus", "judge")
    for name, need in ((name, need) for name, some in needs.items() for need in some):
        if need == "wordings":
            raise InputError(f"The filter `{name}` chooses among a writer's wordings: use `build`.")
        if need == "corpus" and path is None:
            raise InputError(f"{name} needs the documents. Name them with --corpus.")
        if model := getattr(job.models, need, None):
            model.require()
