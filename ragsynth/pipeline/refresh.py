"""`refresh`: carries a set over to its corpus as it is now."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rapidfuzz import fuzz

from ragsynth.candidates import Assignment, Candidate, Passage
from ragsynth.curation.evidence_search import with_evidence
from ragsynth.curation.filters import apply_filters
from ragsynth.errors import InputError
from ragsynth.pipeline import ingest
from ragsynth.pipeline.build import Build, fill, find_answers, start_build
from ragsynth.pipeline.build_plan import BuildPlan, turned_down
from ragsynth.pipeline.lifecycle import HERE, Host
from ragsynth.pipeline.results import BuildResult
from ragsynth.pipeline.staleness import carried_over
from ragsynth.records import APPROVAL, REVIEW, Evidence, Golden, golden_id
from ragsynth.settings import Settings
from ragsynth.store.store import open_store
from ragsynth.synthesis.passages import CorpusIndex
from ragsynth.synthesis.real_queries import masked, to_answer
from ragsynth.text.agreement import agree
from ragsynth.text.terms import implied_numbers, names, numbers, stems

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
    if not (place := path or ingest.corpus_of(golden_set, store)):
        raise InputError(
            f"The corpus of '{name}' was at {golden_set.corpus}, and is not on this machine. "
            "Name it with --corpus."
        )
    corpus = ingest.read(place, settings)
    carried = carried_over(store, golden_set, corpus)
    retired = tuple(why for _, why in carried.retired)
    held = masked(carried.kept) if settings.build.mask else tuple(carried.kept)
    plan = BuildPlan(
        len(held), held, retired=retired, turned_down=turned_down(store, golden_set.name)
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
            recheck=any(not g.answerable or _is_flagged(g) for g in held),
        )
    with start_build("refresh", corpus, golden_set.name, plan, settings, host) as build:
        return finish(build)


def finish(build: Build) -> BuildResult:
    if build.plan.recheck:
        _answer_queries_again(build)
        build.goldens[:] = with_evidence(build.goldens, build.screening, _is_flagged)
        _check_unanswerable(build)
    tasks = list(build.plan.outdated)
    build.take(
        list(map(_tagged, tasks, _answered(build, tasks, ("grounded", "ambiguous", "dedup"))))
    )
    return fill(build)


def _answered(build: Build, tasks: list[Assignment], filters: Sequence[str]) -> list[Candidate]:
    """These catch a stale index, so no filter on wording or balance sees them."""
    olds = [(task.outdated, task.passages) for task in tasks if task.outdated]
    unanswered = [Candidate(_unanswered(old), passages) for old, passages in olds]
    return apply_filters(find_answers(build, unanswered), build.screening, filters)


def _unanswered(golden: Golden) -> Golden:
    kind = golden.question_type if golden.answerable else "factoid"
    tags = {
        name: value
        for name, value in golden.tags.items()
        if name not in (REVIEW, APPROVAL, "closed_book")
    }
    bare = replace(golden, reference=None, evidence=(), key_facts=(), key_fact_hops=())
    return replace(
        bare, golden_id=golden_id(golden.user_input, None), question_type=kind, tags=tags
    )


def _is_flagged(golden: Golden) -> bool:
    return REVIEW in golden.tags


def _answer_queries_again(build: Build) -> None:
    """A real query that had no answer, or has lost its evidence, may have one now."""
    places = [at for at, g in enumerate(build.goldens) if g.origin == "asked" and not g.evidence]
    tasks = to_answer([build.goldens[at] for at in places], build.screening.search, build.pooled)
    found = _answered(build, tasks, ("standalone", "grounded", "ambiguous"))
    for at, each in zip(places, found, strict=True):
        old, doubt = build.goldens[at], each.golden.tags.get(REVIEW)
        if doubt:  # the old reference stays, for a person to look at
            build.goldens[at] = replace(old, tags={REVIEW: doubt} | old.tags)
        elif each.checked and not each.reject:
            own_id = golden_id(each.golden.user_input, each.golden.reference)
            build.goldens[at] = replace(each.golden, golden_id=own_id)


def _check_unanswerable(build: Build) -> None:
    """One that new text answers retires or, if a person wrote it, is flagged."""
    goldens = build.goldens
    silent = [Candidate(g) for g in goldens if not g.answerable and g.origin != "asked"]
    for each in apply_filters(silent, build.screening, ("grounded",)):
        if each.reject is None or each.reject.filter != "grounded":
            continue
        at, reason = goldens.index(each.golden), each.reject.reason
        if each.golden.origin == "generated":
            del goldens[at]
            build.dropped.append(each.rejected("stale", reason))
        else:
            goldens[at] = each.tagged(**{REVIEW: reason}).golden


def _tagged(task: Assignment, candidate: Candidate) -> Candidate:
    old, new = (
        task.outdated.reference or "" if task.outdated else "",
        candidate.golden.reference or "",
    )
    question = candidate.golden.user_input
    is_same = numbers(old) <= implied_numbers(new) and agree(old, new, question)
    return candidate.tagged(refresh="reworded" if is_same else "fact_changed")


def _edited(
    retired: Sequence[Golden], index: CorpusIndex, changed: Sequence[str]
) -> Iterator[Assignment]:
    """For each retired question, yields the passages that its evidence has become, if any."""
    for golden in retired:
        homes = [_successor(golden, hop[0], index, changed) for hop in golden.hops]
        if all(homes) and not golden.history:
            passages = tuple(dict.fromkeys(filter(None, homes)))
            yield Assignment("factoid", golden.style, passages, outdated=golden)


def _successor(
    golden: Golden, old: Evidence, index: CorpusIndex, changed: Sequence[str]
) -> Passage | None:
    def is_ours(passage: Passage) -> bool:
        if old.doc_id in index.documents:
            return passage.chunk.doc_id == old.doc_id
        # A like sentence elsewhere may be about another product, so it must name the subject.
        is_named = names(golden.user_input) <= set(stems(passage.titled))
        return passage.chunk.doc_id in changed and is_named

    found = filter(is_ours, index.search(f"{golden.user_input} {old.quote}", 20))
    likeness = {each: fuzz.partial_ratio(each.text, old.quote) for each in found}
    best = max(likeness, key=likeness.__getitem__, default=None)
    return best if best and likeness[best] >= _AN_EDIT else None
