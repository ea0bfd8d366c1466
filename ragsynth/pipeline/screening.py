"""Puts candidates through the filters that need a model. Builds and imports share it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ragsynth.candidates import Candidate
from ragsynth.curation.checks import Checker, decide
from ragsynth.curation.closed_book import ClosedBook
from ragsynth.curation.dedup import duplicates
from ragsynth.curation.llm_checker import LlmChecker
from ragsynth.local.checker import LocalChecker
from ragsynth.local.judge import LocalJudge
from ragsynth.models.providers import is_local
from ragsynth.pipeline.job import Job, Stage
from ragsynth.records import Golden
from ragsynth.settings import LOCAL
from ragsynth.synthesis.passages import CorpusIndex
from ragsynth.text.prompts import read_prompts

Step = Callable[[list[Candidate]], list[Candidate]]

_BATCH = 30  # fits the groups in which candidates are checked
_TO_BE_SURE = 2  # times the usual rivals, to call a question unanswerable


def prompts_of(job: Job) -> dict[str, str]:
    return job.keep("prompts", lambda: read_prompts(job.settings.prompts))


def through(
    job: Job, stage: Stage, folder: str, items: Sequence[object], description: str
) -> list[Candidate]:
    """Runs a stage that turns `<name>` into `<name>-done`. Finished batches are not run again."""
    size = min(_BATCH, job.settings.batch_size)
    batches = {f"{folder}/{at:06}": items[at : at + size] for at in range(0, len(items), size)}
    waiting = [name for name in batches if not job.work.has(f"{name}-done")]
    for name in waiting:
        job.work.put(name, batches[name])
    job.batches(stage, waiting, description)
    return [each for name in batches for each in job.work.read(f"{name}-done", Candidate)]


def sift(candidates: list[Candidate], *steps: Step) -> list[Candidate]:
    """Each step sees those not yet rejected. All keep their places."""
    for step in steps:
        candidates = _on_some(step, candidates, lambda candidate: candidate.reject is None)
    return candidates


def check(
    job: Job, folder: str, candidates: list[Candidate], library: CorpusIndex
) -> list[Candidate]:
    if not {"grounded", "ambiguous"} & set(job.settings.build.filters):
        return candidates
    ready = [with_rivals(job, candidate, library) for candidate in candidates]
    return through(job, check_batch, f"{folder}-check", ready, "Checking questions")


def check_batch(job: Job, name: str) -> None:
    checker = checker_of(job)

    def judged(group: list[Candidate]) -> list[Candidate]:
        pairs = zip(group, checker.check(group), strict=True)
        return [replace(decide(*pair, job.settings.build), rivals=()) for pair in pairs]

    _in_groups(
        job, name, judged, checker.group_size, 1 if isinstance(checker, LocalChecker) else None
    )


def ask_closed_book(job: Job, folder: str, candidates: list[Candidate]) -> list[Candidate]:
    if "closed_book" not in job.settings.build.filters:
        return candidates
    ask = partial(
        through, job, closed_book_batch, f"{folder}-book", description="Asking with no documents"
    )
    return _on_some(ask, candidates, ClosedBook.applies)


def closed_book_batch(job: Job, name: str) -> None:
    book = closed_book_of(job)
    _in_groups(job, name, book.screen, book.group_size)


def checker_of(job: Job) -> Checker:
    if job.settings.judge == LOCAL:
        return LocalChecker(LocalJudge(), job.settings.build.min_support)
    return LlmChecker(job.llm(job.settings.judge), prompts_of(job))


def closed_book_of(job: Job) -> ClosedBook:
    model, match = job.settings.llm, job.settings.build.closed_book_match
    return ClosedBook(job.llm(model), is_local(model), match, prompts_of(job))


def deduplicate(job: Job, candidates: list[Candidate], held: Sequence[Golden]) -> list[Candidate]:
    goldens = [*held, *(candidate.golden for candidate in candidates)]
    if "dedup" in job.settings.build.filters and candidates:
        vectors: dict[str, object] = job.keep("vectors", dict)
        if new := list(dict.fromkeys(g.user_input for g in goldens if g.user_input not in vectors)):
            vectors.update(zip(new, job.embedder().embed(new), strict=True))
        matrix = np.array([vectors[golden.user_input] for golden in goldens])
        twins = duplicates(goldens, matrix, job.settings.build.dedup_similarity, len(held))
    else:  # even so, no set can hold one id twice
        first = {golden.golden_id: at for at, golden in reversed(list(enumerate(goldens)))}
        twins = {at: first[g.golden_id] for at, g in enumerate(goldens) if first[g.golden_id] != at}
    return [
        each.rejected("dedup", f"it repeats: {goldens[twins[at]].user_input}")
        if at in twins
        else each
        for at, each in enumerate(candidates, len(held))
    ]


def with_rivals(job: Job, candidate: Candidate, library: CorpusIndex) -> Candidate:
    settings, question = job.settings.build, candidate.golden.user_input
    if not candidate.golden.answerable:
        best = library.search(question, _TO_BE_SURE * settings.rivals, candidate.passages)
        return replace(candidate, rivals=(*candidate.passages, *best))
    if "ambiguous" in settings.filters and candidate.passages:
        return replace(
            candidate, rivals=tuple(library.search(question, settings.rivals, candidate.passages))
        )
    return candidate


def _on_some(
    step: Step, candidates: Sequence[Candidate], wanted: Callable[[Candidate], bool]
) -> list[Candidate]:
    done = iter(step([candidate for candidate in candidates if wanted(candidate)]))
    return [next(done) if wanted(candidate) else candidate for candidate in candidates]


def _in_groups(job: Job, name: str, step: Step, size: int, width: int | None = None) -> None:
    candidates = list(job.work.read(name, Candidate))
    groups = [candidates[at : at + size] for at in range(0, len(candidates), size)]
    done = job.each(job.counted(step, len(groups)), groups, width)
    job.work.put(f"{name}-done", (candidate for group in done for candidate in group))
