"""`build`: from a corpus to a new version of a golden set. `fill` reads as its stages."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ragsynth.candidates import Assignment, Brief, Candidate, Passage
from ragsynth.curation import card, real_queries
from ragsynth.curation.dedup import with_unique_ids
from ragsynth.curation.filters import apply_filters, with_filters_named
from ragsynth.errors import InputError
from ragsynth.pipeline import ingest
from ragsynth.pipeline.lifecycle import HERE, Host, Job, started, unstarted
from ragsynth.pipeline.results import BuildResult
from ragsynth.pipeline.sets import check_name, commit_set, run_on_candidates, screening_for
from ragsynth.pipeline.staleness import carried_over
from ragsynth.progress import announce_local_work, log
from ragsynth.records import Corpus, Golden, QuestionType, Reject, RunKind, golden_id
from ragsynth.settings import Settings
from ragsynth.sheets.queries import read_queries
from ragsynth.store.store import open_store
from ragsynth.synthesis.passages import CorpusIndex
from ragsynth.synthesis.schedule import DEFAULT_MIX, SET_ASIDE, Schedule
from ragsynth.synthesis.writing import write
from ragsynth.text.words import language


@dataclass(frozen=True)
class BuildPlan:
    """The plan is what is asked of a build or a refresh."""

    size: int
    held: tuple[Golden, ...] = ()
    queries: tuple[str, ...] = ()
    retired: tuple[Reject, ...] = ()
    review: tuple[Reject, ...] = ()
    outdated: tuple[Assignment, ...] = ()  # retired questions that may have a new answer
    new_documents: tuple[str, ...] = ()


class Build:
    """A build is a set being filled. Its plan decides all, so a resumed one retraces its rounds."""

    def __init__(self, job: Job, corpus: Corpus, plan: BuildPlan, *, measure: bool = True) -> None:
        self.job, self.plan, self.index = job, plan, CorpusIndex(corpus)
        settings, writer = job.settings.build, job.models.writer.abilities
        profile = real_queries.Profile()
        if plan.queries and measure:
            profile = real_queries.profile(plan.queries, self.index, job.models.embedder)
        if settings.overlap is not None:
            profile = replace(profile, target=replace(profile.target, overlap=settings.overlap))
        self.brief = Brief(settings.audience, profile.examples)
        self.goldens = list(plan.held)
        self.dropped: list[Candidate] = []
        self.raw: list[Golden] = []  # every candidate, as first written
        self.round: list[tuple[Assignment, Candidate]] = []
        self.screening = screening_for(job, self.index, held=self.goldens, target=profile.target)
        self.mix = {k: v for k, v in (settings.mix or writer.mix or DEFAULT_MIX).items() if v}
        shares = settings.query_share, profile.query_share, writer.query_share
        taken = [span for golden in plan.held for span in golden.evidence]
        passages = self.index.spread(job.settings.seed, taken, set(plan.new_documents))
        self.schedule = Schedule(
            size=plan.size,
            mix=dict(self.mix),
            query_share=next(share for share in shares if share is not None),
            limit=settings.attempts * (plan.size - len(plan.held)),
            passages=(each for each in passages if not _unfit(job, each.text)),
            sources=self._sources,
            expected_yield=writer.expected_yield,
        )

    def take(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        candidates = with_unique_ids(candidates, self.goldens)
        self.goldens += [each.golden for each in candidates if each.reject is None]
        self.dropped += [each for each in candidates if each.reject]
        return candidates

    def _sources(self, kind: QuestionType, passage: Passage) -> tuple[Passage, ...]:
        if kind == "multi_hop":
            partner = self.index.partner(passage)
            return (passage, partner) if partner else ()
        sure = self.job.models.judge.abilities.sure_of_silence
        unverifiable = sure is not None and language(passage.text) not in sure
        return () if kind == "unanswerable" and unverifiable else (passage,)


def build(path: Path, name: str, size: int, settings: Settings, *, extend: bool) -> BuildResult:
    corpus = ingest.read(path, settings)
    plan = plan_build(corpus, name, size, settings, extend)
    with start_build("build", corpus, name, plan, settings) as build:
        return fill(build)


def fill(build: Build) -> BuildResult:
    while assignments := choose_passages(build):
        candidates = write_questions(build, assignments)
        candidates = apply_filters(candidates, build.screening)
        keep_passed(build, candidates)
    return save_set(build)


def choose_passages(build: Build) -> list[Assignment]:
    """Returns what to ask about next, and nothing once the set is full or cannot be."""
    assignments = build.schedule.next_round(build.goldens)
    build.screening.wanted = build.schedule.wanted(build.goldens)
    return assignments


def write_questions(build: Build, assignments: list[Assignment]) -> list[Candidate]:
    stage = partial(write, brief=build.brief)
    written = run_on_candidates(build.job, "Writing questions", stage, assignments)
    if "balance" not in build.job.settings.build.filters:  # nothing would choose among wordings
        written = [replace(each, wordings=()) for each in written]
    build.raw += [each.golden for each in written if each.reject is None]
    build.round = list(zip(assignments, written, strict=True))
    return written


def keep_passed(build: Build, candidates: Sequence[Candidate]) -> None:
    """A flow's own step may have edited candidates or left some out, and all are accounted for."""
    back = {(each.passages, each.golden.question_type): each for each in candidates}
    wanted, outcomes = Counter(build.screening.wanted), []
    for _, written in build.round:
        kind = written.golden.question_type
        left_out = written if written.reject else written.rejected("flow", "a step left it out")
        each = back.get((written.passages, kind), left_out)
        if each.reject is None and wanted[kind] <= 0:
            each = each.rejected("surplus", f"the set has enough {kind} questions")
        wanted[kind] -= each.reject is None
        own_id = golden_id(each.golden.user_input, each.golden.reference)
        outcomes += build.take([replace(each, golden=replace(each.golden, golden_id=own_id))])
    build.schedule.record([assignment for assignment, _ in build.round], outcomes)
    log.info("%d of %d goldens", len(build.goldens), build.plan.size)


def save_set(build: Build) -> BuildResult:
    _recall_spares(build)
    plan, goldens, index, schedule = build.plan, build.goldens, build.index, build.schedule
    rejects = [*plan.retired, *(each.reject for each in build.dropped if each.reject)]
    for kind in schedule.given_up:
        log.warning("Too few %s questions passed; other types took their places.", kind)
    measures = [
        *card.funnel(len(goldens), rejects),
        *card.coverage(goldens, index),
        *card.bias(build.raw, goldens, index, build.screening.target),
        *card.kinds(build.raw, goldens, build.mix, schedule.query_share),
        *real_queries.missed_topics(plan.queries, goldens, index),
    ]
    short = _why_short(len(goldens), rejects, schedule)
    return commit_set(build.job, index.corpus, goldens, rejects, measures, plan.review, short)


def plan_build(corpus: Corpus, name: str, size: int, settings: Settings, extend: bool) -> BuildPlan:
    check_name(name)
    if size < 1:
        raise InputError("--size must be at least 1.")
    file = settings.build.queries
    plan = BuildPlan(size, queries=tuple(read_queries(file, settings.columns)) if file else ())
    if not extend:
        return plan
    store = open_store(settings)
    carried = carried_over(store, store.golden_set(name), corpus)
    if size <= len(carried.kept):
        raise InputError(f"'{name}' holds {len(carried.kept)} goldens. --size is the new total.")
    if carried.retired:
        log.warning("%d goldens retire: their evidence is gone.", len(carried.retired))
    retired = tuple(why for _, why in carried.retired)
    return replace(plan, held=tuple(carried.kept), retired=retired, review=carried.to_review)


@contextmanager
def start_build(
    kind: RunKind, corpus: Corpus, name: str, plan: BuildPlan, settings: Settings, host: Host = HERE
) -> Iterator[Build]:
    new = unstarted(with_filters_named(settings), kind, dataset=name)
    if missing := plan.size - len(plan.held):
        _require_ready(new, corpus)
        _announce(new, missing)

    def save_input() -> None:
        ingest.save_corpus(new, corpus)
        new.work.put("order", [plan])

    with started(new, save_input, host) as job:
        yield Build(job, corpus, plan) if job is new else saved_build(job)


def saved_build(job: Job) -> Build:
    return Build(job, ingest.saved_corpus(job), job.work.one("order", BuildPlan))


def _unfit(job: Job, text: str) -> list[str]:
    """Returns the flags of the models that do not know this text's language."""
    known = {"--llm": job.models.writer.abilities, "--judge": job.models.judge.abilities}
    return [f for f, can in known.items() if can.languages and language(text) not in can.languages]


def _require_ready(job: Job, corpus: Corpus) -> None:
    for model in (job.models.writer, job.models.judge, job.models.embedder):
        model.require()
    some = corpus.chunks[:: 1 + len(corpus.chunks) // 500]
    unfit = [flags for chunk in some if (flags := _unfit(job, chunk.text))]
    if (share := len(unfit) / len(some)) <= 0.05:
        return
    advice = (
        f"Name a model that knows it with {' and '.join(unfit[0])}, such as openai/gpt-4o-mini."
    )
    if share > 0.5:
        raise InputError(
            "The embedded models work in English and Japanese, and most of this corpus is in "
            f"another language. {advice}"
        )
    log.warning("%.0f%% of the corpus is in another language and left out. %s", 100 * share, advice)


def _announce(job: Job, missing: int) -> None:
    writer, judge, embedder = job.models.writer, job.models.judge, job.models.embedder
    job.record_models(llm=writer, judge=judge, embedder=embedder)
    log.info("Writer: %s\nJudge: %s\nEmbedder: %s", writer.name, judge.description, embedder.name)
    if seconds := missing * writer.abilities.seconds_a_golden:
        announce_local_work(f"Writing {missing} goldens", 60 + seconds, "--llm")
    else:
        seconds = missing * judge.abilities.seconds_a_golden
        announce_local_work(f"Checking {missing} goldens", seconds, "--judge")


def _recall_spares(build: Build) -> None:
    """Sound questions that were set aside for the set's shape are better than a short set."""
    spare = [each for each in build.dropped if each.reject and each.reject.filter in SET_ASIDE]
    if not (spare and len(build.goldens) < build.plan.size):
        return
    build.dropped = [each for each in build.dropped if each not in spare]
    recalled = [replace(each, reject=None) for each in spare]
    for each in apply_filters(recalled, build.screening, ("dedup", "closed_book")):
        is_full = each.reject is None and len(build.goldens) >= build.plan.size
        build.take([each.rejected("surplus", "the set is full") if is_full else each])


def _why_short(made: int, rejects: Sequence[Reject], schedule: Schedule) -> str | None:
    if made >= schedule.size:
        return None
    said = f"Made {made} of {schedule.size} goldens: {schedule.why_short}."
    if counts := Counter(reject.filter for reject in rejects).most_common(3):
        dropped = ", ".join(f"{count} by {name}" for name, count in counts)
        example = next(reject for reject in rejects if reject.filter == counts[0][0])
        said += f" Rejected: {dropped} (such as {example.user_input!r}: {example.reason})."
    return f"{said} See the `rejects` view. Add documents, name a stronger --llm, or ask for fewer."
