"""`refresh`: carries a set over to its corpus as it is now."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rapidfuzz import fuzz

from ragsynth.candidates import Assignment
from ragsynth.errors import InputError
from ragsynth.pipeline import ingest
from ragsynth.pipeline.build import fill
from ragsynth.pipeline.job import Runner, in_process
from ragsynth.pipeline.results import BuildResult
from ragsynth.pipeline.rounds import Order
from ragsynth.pipeline.staleness import carried_over
from ragsynth.records import Golden
from ragsynth.settings import Settings
from ragsynth.store.store import Store
from ragsynth.synthesis.passages import CorpusIndex
from ragsynth.text.sentences import sentence_spans, sentences
from ragsynth.text.terms import names, stems

_AN_EDIT = 55  # per cent alike: below this, a sentence is not the old one changed


def refresh(
    name: str,
    settings: Settings,
    *,
    path: Path | None = None,
    top_up: bool = True,
    runner: Runner = in_process,
) -> BuildResult:
    store = Store(settings.outputs)
    golden_set = store.golden_set(name)
    if not (path or golden_set.corpus):
        raise InputError(f"'{name}' was imported without a corpus. Name one with --corpus.")
    corpus = ingest.read(path or Path(golden_set.corpus or ""), settings)
    carried = carried_over(store, golden_set, corpus)
    retired = tuple(why for _, why in carried.retired)
    order = Order(len(carried.kept), tuple(carried.kept), retired=retired, review=carried.to_review)
    if top_up:
        library, before = CorpusIndex(corpus), store.documents(golden_set)
        ids, texts = {d.doc_id for d in before}, {d.content_hash for d in before}
        changed = [d.doc_id for d in library.documents.values() if d.content_hash not in texts]
        order = replace(
            order,
            size=len(golden_set.goldens),
            outdated=tuple(_edited([golden for golden, _ in carried.retired], library, changed)),
            new_documents=tuple(doc_id for doc_id in changed if doc_id not in ids),
        )
    return fill("refresh", golden_set.name, corpus, order, settings, runner)


def _edited(
    retired: Sequence[Golden], library: CorpusIndex, changed: Sequence[str]
) -> Iterator[Assignment]:
    """For each retired question, the sentence that its evidence has become, if there is one."""
    for golden in retired:
        if len(golden.hops) != 1:
            continue
        old = golden.evidence[0]
        width = len(sentences(old.quote))
        homes = {old.doc_id} if old.doc_id in library.documents else set(changed)
        options = []
        for passage in library.search(f"{golden.user_input} {old.quote}", 20):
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
