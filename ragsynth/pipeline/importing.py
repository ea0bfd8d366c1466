"""`import`: a person's own questions, or a reviewed export, as the next version of a set."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec

from ragsynth.candidates import Candidate
from ragsynth.curation import card
from ragsynth.curation.anchoring import Anchors
from ragsynth.curation.dedup import with_unique_ids
from ragsynth.curation.evidence_search import with_evidence
from ragsynth.curation.filters import apply_filters, chosen, with_filters_named
from ragsynth.curation.review import REVIEWER, reviewed
from ragsynth.errors import InputError
from ragsynth.pipeline import ingest
from ragsynth.pipeline.lifecycle import Job, started, unstarted
from ragsynth.pipeline.results import BuildResult
from ragsynth.pipeline.sets import check_name, commit_set, screening_for
from ragsynth.progress import log
from ragsynth.records import APPROVAL, Corpus, Golden, Reject
from ragsynth.settings import Settings
from ragsynth.settings.places import Place
from ragsynth.sheets import Sheet
from ragsynth.sheets.review import COMMENT, REJECTED, completed
from ragsynth.synthesis.passages import CorpusIndex


@dataclass(frozen=True)
class ImportPlan:
    goldens: tuple[Golden, ...]
    find_evidence: bool
    turned_down: tuple[Reject, ...] = ()


def import_set(
    sheet: Sheet,
    name: str,
    settings: Settings,
    *,
    path: Place | None = None,
    find_evidence: bool = False,
    extend: bool = False,
    source: str | None = None,
) -> BuildResult:
    """Runs the filters in `settings.build.filters`, so a caller passes none unless asked."""
    check_name(name)
    job = unstarted(with_filters_named(settings), "import", dataset=name, source=source)
    store = job.store
    history = []
    for run in reversed(store.versions(name)):
        try:
            history.append(store.set_made_by(run))
        except InputError as damage:  # a new version is one way to get past it
            log.warning("%s", damage)
    if path is None and history and find_spec("unstructured"):
        path = ingest.corpus_of(history[-1], store)
    _require_ready(job, path, find_evidence)
    corpus = ingest.read(path, settings) if path else None
    known = {golden.golden_id: golden for version in history for golden in version.goldens}
    approved, turned_down = _decided(sheet, known)
    goldens = reviewed(approved, known.values())
    if extend:
        replaced = {golden.golden_id for golden in (*sheet.goldens, *goldens)}
        held = store.golden_set(name).goldens
        goldens = [*(golden for golden in held if golden.golden_id not in replaced), *goldens]
    if corpus:
        goldens = list(map(Anchors(corpus.documents).anchor, goldens))

    def save_input() -> None:
        if corpus:
            ingest.save_corpus(job, corpus)
        job.work.put("order", [ImportPlan(tuple(goldens), find_evidence, tuple(turned_down))])

    with started(job, save_input):
        return finish_import(job)


def finish_import(job: Job) -> BuildResult:
    plan = job.work.one("order", ImportPlan)
    corpus = ingest.saved_corpus(job) if job.run.corpus else None
    index = CorpusIndex(corpus or Corpus("", (), ()))
    screening, goldens = screening_for(job, index), list(plan.goldens)
    if plan.find_evidence:
        log.info("Judge: %s", job.settings.judge)
        job.record_models(judge=job.models.judge, embedder=job.models.embedder)
        goldens = with_evidence(goldens, screening)
    candidates = [_candidate(golden, index) for golden in goldens]
    candidates = with_unique_ids(apply_filters(candidates, screening), ())
    kept = [candidate.golden for candidate in candidates if candidate.reject is None]
    rejects = [*plan.turned_down, *(each.reject for each in candidates if each.reject)]
    measures = [*card.funnel(len(kept), rejects), *card.kinds((), kept, {}, None)]
    if corpus:
        measures += [
            *card.coverage(kept, index),
            *card.bias(goldens, kept, index, {}),
        ]
    return commit_set(job, corpus, kept, rejects, measures)


def _decided(sheet: Sheet, known: Mapping[str, Golden]) -> tuple[list[Golden], list[Reject]]:
    """Returns the goldens to keep, and those that a reviewer rejected."""
    if sheet.other_quotes is None:
        return list(sheet.goldens), []
    kept, rejects = [], []
    for typed, others in zip(sheet.goldens, sheet.other_quotes, strict=True):
        golden = completed(typed, known.get(typed.golden_id), others)
        if golden.tags.get(APPROVAL) == REJECTED:
            reason = golden.tags.get(COMMENT, "a reviewer rejected it")
            rejects.append(
                Reject(golden.in_context, golden.reference, REVIEWER, reason, golden.golden_id)
            )
        else:
            kept.append(golden)
    return kept, rejects


def _candidate(golden: Golden, index: CorpusIndex) -> Candidate:
    return Candidate(golden, tuple(filter(None, (index.around(hop[0]) for hop in golden.hops))))


def _require_ready(job: Job, path: Place | None, find_evidence: bool) -> None:
    needs = {each.name: each.needs for each in chosen(job.settings.build)}
    if find_evidence:
        needs["--find-evidence"] = ("corpus", "judge", "embedder")
    for name, need in ((name, need) for name, some in needs.items() for need in some):
        if need == "build":
            raise InputError(f"The filter `{name}` thins a writer's candidates: use `build`.")
        if need == "corpus" and path is None:
            raise InputError(f"{name} needs the documents. Name them with --corpus.")
        if model := getattr(job.models, need, None):
            model.require()
