"""`refresh`: carries a set over to its corpus as it is now."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from rapidfuzz import fuzz

from ragsynth.candidates import Assignment, Candidate
from ragsynth.curation.filters import apply_filters
from ragsynth.errors import InputError
from ragsynth.pipeline import ingest
from ragsynth.pipeline.build import Build, BuildPlan, fill, start_build
from ragsynth.pipeline.lifecycle import HERE, Host
from ragsynth.pipeline.results import BuildResult
from ragsynth.pipeline.sets import run_on_candidates
from ragsynth.pipeline.staleness import carried_over
from ragsynth.records import Golden
from ragsynth.settings import Settings
from ragsynth.store.store import open_store
from ragsynth.synthesis.passages import CorpusIndex
from ragsynth.synthesis.writing import write
from ragsynth.text.agreement import agree
from ragsynth.text.sentences import sentence_spans, sentences
from ragsynth.text.terms import names, stems

_AN_EDIT = 55  # per cent alike: below this, a sentence is not the old one changed


def refresh(
    name: str,
    settings: Settings,
    *,
    path: Path | None = None,
    top_up: bool = True,
    host: Host = HERE,
) -> BuildResult:
    store = open_store(settings)
    golden_set = store.golden_set(name)
    if not (path or golden_set.corpus):
        raise InputError(f"'{name}' was imported without a corpus. Name one with --corpus.")
    corpus = ingest.read(path or Path(golden_set.corpus or ""), settings)
    carried = carried_over(store, golden_set, corpus)
    retired = tuple(why for _, why in carried.retired)
    plan = BuildPlan(
        len(carried.kept), tuple(carried.kept), retired=retired, review=carried.to_review
    )
    if top_up:
        index, before = CorpusIndex(corpus), store.documents(golden_set)
        ids, texts = {d.doc_id for d in before}, {d.content_hash for d in before}
        changed = [d.doc_id for d in index.documents.values() if d.content_hash not in texts]
        plan = replace(
            plan,
            size=len(golden_set.goldens),
            outdated=tuple(_edited([golden for golden, _ in carried.retired], index, changed)),
            new_documents=tuple(doc_id for doc_id in changed if doc_id not in ids),
        )
    with start_build("refresh", corpus, golden_set.name, plan, settings, host) as build:
        return finish(build)


def finish(build: Build) -> BuildResult:
    """Questions answered anew catch a stale index, so no filter on wording or balance sees them."""
    tasks, stage = list(build.plan.outdated), partial(write, brief=build.brief)
    written = map(_tagged, tasks, run_on_candidates(build.job, "Answering anew", stage, tasks))
    build.take(apply_filters(list(written), build.screening, ("grounded", "ambiguous", "dedup")))
    return fill(build)


def _tagged(task: Assignment, candidate: Candidate) -> Candidate:
    old, new = task.outdated, candidate.golden
    if old and agree(old.reference or "", new.reference or "", old.user_input):
        return replace(candidate, golden=replace(new, tags={**old.tags, "refresh": "reworded"}))
    return candidate


def _edited(
    retired: Sequence[Golden], index: CorpusIndex, changed: Sequence[str]
) -> Iterator[Assignment]:
    """For each retired question, the sentence that its evidence has become, if there is one."""
    for golden in retired:
        if len(golden.hops) != 1:
            continue
        old = golden.evidence[0]
        width = len(sentences(old.quote))
        homes = {old.doc_id} if old.doc_id in index.documents else set(changed)
        options = []
        for passage in index.search(f"{golden.user_input} {old.quote}", 20):
            # A like sentence elsewhere may be about another product, so it must name the subject.
            held = set(stems(f"{passage.topic} {passage.text}"))
            is_ours = passage.chunk.doc_id == old.doc_id or names(golden.user_input) <= held
            spans = (
                sentence_spans(passage.text) if is_ours and passage.chunk.doc_id in homes else []
            )
            runs = [(start, spans[at : at + width][-1][1]) for at, (start, _) in enumerate(spans)]
            options += [replace(passage, focus=run) for run in runs]
        best = max(options, key=lambda each: fuzz.ratio(each.fact, old.quote), default=None)
        if best and fuzz.ratio(best.fact, old.quote) >= _AN_EDIT:
            yield Assignment(
                "reasoning" if golden.question_type == "reasoning" else "factoid",
                golden.style,
                (best,),
                outdated=golden,
            )
