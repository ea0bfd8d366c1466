"""`build`: from a corpus to a new version of a golden set. `fill` reads as its stages."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from ragsynth.candidates import Assignment, Brief, Candidate, Passage
from ragsynth.curation import card
from ragsynth.curation.dedup import with_unique_ids
from ragsynth.curation.filters import apply_filters, with_filters_named
from ragsynth.curation.profile import Profile, missed_topics, profile
from ragsynth.curation.review import REVIEWER
from ragsynth.curation.screening import on_some
from ragsynth.pipeline import first_release, ingest
from ragsynth.pipeline.build_plan import BuildPlan, announce, plan_build, require_ready, unfit
from ragsynth.pipeline.lifecycle import HERE, Host, Job, started, unstarted
from ragsynth.pipeline.results import BuildResult
from ragsynth.pipeline.sets import commit_set, run_on_candidates, screening_for
from ragsynth.progress import log
from ragsynth.records import Corpus, Golden, QuestionType, Reject, RunKind, digest, golden_id
from ragsynth.settings import Settings
from ragsynth.synthesis.answering import PASSAGES_READ, answer
from ragsynth.synthesis.asking import ask
from ragsynth.synthesis.follow_ups import awaits_its_history, follow_up
from ragsynth.synthesis.outlines import outline_of, product_of, titles_of
from ragsynth.synthesis.passages import CorpusIndex
from ragsynth.synthesis.real_queries import QuerySchedule
from ragsynth.synthesis.schedule import DEFAULT_MIX, SET_ASIDE, Schedule
from ragsynth.synthesis.search import pool_size
from ragsynth.text.quotes import fold
from ragsynth.text.words import language

_LEFT_OUT = "a step left it out"


class Build:
    """A build is a set being filled. Its plan decides all, so a resumed one retraces its rounds."""

    def __init__(self, job: Job, corpus: Corpus, plan: BuildPlan, *, measure: bool = True) -> None:
        self.job, self.plan, self.index = job, plan, CorpusIndex(corpus)
        settings, writer = job.settings.build, job.models.writer.abilities
        self.goldens = list(plan.held)
        self.dropped: list[Candidate] = []
        self.raw: list[Golden] = []  # every candidate, as first answered
        self.round: list[tuple[Assignment, Candidate]] = []
        self.screening = screening_for(job, self.index, held=self.goldens)
        search, documents = self.screening.search, list(self.index.documents.values())
        users = profile(plan.queries, self.index, search) if plan.queries and measure else Profile()
        overlap = {} if settings.overlap is None else {"overlap": settings.overlap}
        self.screening.target = users.target | overlap
        product = settings.product or product_of(documents)
        self.brief = Brief(product, titles_of(documents), settings.audience, users.examples)
        self.pooled = pool_size(PASSAGES_READ, job.models)
        self.mix: dict[QuestionType, float] = {}
        self.query_share: float | None = None
        self.schedule: Schedule | QuerySchedule
        if plan.asked is not None:
            self.schedule = QuerySchedule(plan.size, list(plan.asked), search, self.pooled)
            return
        self.mix = {k: v for k, v in (settings.mix or writer.mix or DEFAULT_MIX).items() if v}
        shares = settings.query_share, users.query_share, writer.query_share
        self.query_share = next(share for share in shares if share is not None)
        taken = [span for golden in plan.held for span in golden.evidence]
        passages = self.index.spread(job.settings.seed, taken, set(plan.new_documents))
        lasting = [golden for golden in plan.held if golden.answerable or not plan.recheck]
        self.schedule = Schedule(
            size=plan.size,
            mix=dict(self.mix),
            query_share=self.query_share,
            limit=settings.attempts * (plan.size - len(lasting)),
            passages=(each for each in passages if not unfit(job, each.text)),
            assign=self._assign,
            expected_yield=writer.expected_yield,
            blind=settings.ask_from == "outline",
        )

    def take(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        candidates = with_unique_ids(candidates, self.goldens)
        self.goldens += [each.golden for each in candidates if each.reject is None]
        self.dropped += [each for each in candidates if each.reject]
        return candidates

    def _assign(self, kind: QuestionType, passage: Passage, blind: bool) -> Assignment | None:
        index, sure = self.index, self.job.models.judge.abilities.sure_of_silence
        if kind == "unanswerable" and sure is not None and language(passage.text) not in sure:
            return None
        # No case can be put to a rule that the asker has not seen.
        if not (passage.fact or (blind and kind != "reasoning")):
            passage = max(index.foci(passage), key=lambda each: digest(each.fact))
        if passage.fact and any(passage.fact in e.quote for g in self.goldens for e in g.evidence):
            return None
        partner = index.partner(passage) if kind in ("multi_hop", "comparison") else None
        if kind == "multi_hop" and not partner:
            return None
        passages = (passage, partner) if partner else (passage,)
        outlines = [outline_of(each, index.chunks[each.chunk.doc_id]) for each in passages]
        return Assignment(kind, "question", passages, () if passage.fact else tuple(outlines))


def build(
    path: Path, name: str, size: int | None, settings: Settings, *, extend: bool
) -> BuildResult:
    corpus = ingest.read(path, settings)
    plan = plan_build(corpus, name, size, settings, extend)
    with start_build("build", corpus, name, plan, settings) as build:
        return fill(build)


def fill(build: Build) -> BuildResult:
    while assignments := choose_passages(build):
        candidates = write_questions(build, assignments)
        candidates = find_answers(build, candidates)
        candidates = apply_filters(candidates, build.screening)
        candidates = write_follow_ups(build, candidates)
        keep_passed(build, candidates)
    return save_set(build)


def choose_passages(build: Build) -> list[Assignment]:
    """Returns what to ask about next, and nothing once the set is full or cannot be."""
    assignments = build.schedule.next_round(build.goldens)
    build.screening.wanted = build.schedule.wanted(build.goldens)
    return assignments


def write_questions(build: Build, assignments: list[Assignment]) -> list[Candidate]:
    stage = partial(ask, brief=build.brief)
    asked = run_on_candidates(build.job, "Writing questions", stage, assignments)
    asked = [replace(each, place=at) for at, each in enumerate(asked)]
    build.round = list(zip(assignments, asked, strict=True))
    return asked


def find_answers(build: Build, candidates: Sequence[Candidate]) -> list[Candidate]:
    step = partial(run_on_candidates, build.job, "Finding answers", answer)
    found = on_some(step, candidates, lambda each: not each.reject and each.golden.answerable)
    build.raw += [each.golden for each in found if each.reject is None]
    return found


def write_follow_ups(build: Build, candidates: Sequence[Candidate]) -> list[Candidate]:
    step = partial(run_on_candidates, build.job, "Writing follow-ups", follow_up)
    if not any(map(awaits_its_history, candidates)):
        return list(candidates)
    return on_some(step, candidates, lambda each: not each.reject and awaits_its_history(each))


def keep_passed(build: Build, candidates: Sequence[Candidate]) -> None:
    """A flow's own step may have edited candidates or left some out, and all are accounted for."""
    back = {each.place: each for each in candidates}
    wanted, outcomes = Counter(build.screening.wanted), []
    for _, asked in build.round:
        each = back.get(asked.place, asked if asked.reject else asked.rejected("flow", _LEFT_OUT))
        golden, kind = each.golden, asked.golden.question_type
        if each.reject is None and golden.origin != "asked" and wanted[kind] <= 0:
            each = each.rejected("surplus", f"the set has enough {kind} questions")
        if each.reject is None and awaits_its_history(each):
            each = each.rejected("flow", "the flow lacks the stage write_follow_ups")
        if each.reject is None and fold(golden.in_context) in build.plan.turned_down:
            each = each.rejected(REVIEWER, "a reviewer rejected this question before")
        is_unconfirmed = (
            not golden.answerable and "grounded" not in build.job.settings.build.filters
        )
        if golden.origin == "asked" and is_unconfirmed and each.reject is None:
            each = each.failed("grounded", "no answer was found, and `grounded` is off")
        wanted[kind] -= each.reject is None
        own_id = golden_id(golden.user_input, golden.reference)
        outcomes += build.take([replace(each, golden=replace(each.golden, golden_id=own_id))])
    build.schedule.record([assignment for assignment, _ in build.round], outcomes)
    log.info("%d of %d goldens", len(build.goldens), build.plan.size)


def save_set(build: Build) -> BuildResult:
    _recall_spares(build)
    plan, goldens, index, schedule = build.plan, build.goldens, build.index, build.schedule
    rejects = [*plan.retired, *(each.reject for each in build.dropped if each.reject)]
    for kind in schedule.given_up:
        log.warning("Too few %s questions passed; other types took their places.", kind)
    if isinstance(schedule, QuerySchedule) and schedule.waiting:
        log.warning(
            "The set is full: %d less frequent queries are left out.", len(schedule.waiting)
        )
    measures = [
        *card.funnel(len(goldens), rejects),
        *card.origins(goldens),
        *card.coverage(goldens, index),
        *card.bias(build.raw, goldens, index, build.screening.target),
        *card.kinds(build.raw, goldens, build.mix, build.query_share),
        *missed_topics(plan.queries, goldens, index),
    ]
    short = _why_short(build, rejects)
    return commit_set(build.job, index.corpus, goldens, rejects, measures, short)


@contextmanager
def start_build(
    kind: RunKind, corpus: Corpus, name: str, plan: BuildPlan, settings: Settings, host: Host = HERE
) -> Iterator[Build]:
    new = unstarted(with_filters_named(settings), kind, dataset=name)
    if (missing := plan.size - len(plan.held)) or plan.recheck:
        require_ready(new, corpus)
        announce(new, missing)

    def save_input() -> None:
        ingest.save_corpus(new, corpus)
        new.work.put("order", [plan])

    with started(new, save_input, host) as job:
        yield Build(job, corpus, plan) if job is new else saved_build(job)


def saved_build(job: Job) -> Build:
    first_release.take_todays_defaults(job)
    build = Build(job, ingest.saved_corpus(job), job.work.one("order", BuildPlan))
    passed = apply_filters(first_release.passed_before(job), build.screening, ("dedup",))
    build.take([each for each in passed if not each.reject][: build.plan.size - len(build.goldens)])
    return build


def _recall_spares(build: Build) -> None:
    """Sound questions that were set aside for the set's shape are better than a short set."""
    spare = [each for each in build.dropped if each.reject and each.reject.filter in SET_ASIDE]
    spare = [each for each in spare if not awaits_its_history(each)]
    if not (spare and len(build.goldens) < build.plan.size):
        return
    build.dropped = [each for each in build.dropped if each not in spare]
    recalled = [replace(each, reject=None) for each in spare]
    for each in apply_filters(recalled, build.screening, ("dedup", "closed_book")):
        is_full = each.reject is None and len(build.goldens) >= build.plan.size
        build.take([each.rejected("surplus", "the set is full") if is_full else each])


def _why_short(build: Build, rejects: Sequence[Reject]) -> str | None:
    made, size = len(build.goldens), build.plan.size
    if made >= size or build.plan.asked is not None:
        return None
    said = f"Made {made} of {size} goldens: {build.schedule.why_short}."
    if counts := Counter(reject.filter for reject in rejects).most_common(3):
        dropped = ", ".join(f"{count} by {name}" for name, count in counts)
        example = next(reject for reject in rejects if reject.filter == counts[0][0])
        said += f" Rejected: {dropped} (such as {example.user_input!r}: {example.reason})."
    return f"{said} See the `rejects` view. Add documents, name a stronger --llm, or ask for fewer."
