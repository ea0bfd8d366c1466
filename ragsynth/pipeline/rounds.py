"""Filling a set: rounds of plan, write, screen, and one curation pass in plan order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from ragsynth.candidates import Assignment, Candidate, Passage
from ragsynth.curation import card, real_queries
from ragsynth.curation.balancing import Balancer
from ragsynth.models.providers import is_local
from ragsynth.pipeline import screening
from ragsynth.pipeline.ingest import saved_corpus
from ragsynth.pipeline.job import Job
from ragsynth.pipeline.results import BuildResult
from ragsynth.pipeline.screening import sift, through
from ragsynth.pipeline.sets import commit_set
from ragsynth.progress import log
from ragsynth.records import Golden, Measure, QuestionType, Reject
from ragsynth.settings import LOCAL, Settings
from ragsynth.synthesis.passages import CorpusIndex
from ragsynth.synthesis.schedule import EMBEDDED_MIX, HOSTED_MIX, SET_ASIDE, Schedule
from ragsynth.synthesis.writing import Writer
from ragsynth.text.agreement import agree
from ragsynth.text.words import language

_HOSTED_QUERY_SHARE = 0.2


@dataclass(frozen=True)
class Order:
    """What is asked of a build or a refresh."""

    size: int
    held: tuple[Golden, ...] = ()
    queries: tuple[str, ...] = ()
    retired: tuple[Reject, ...] = ()
    review: tuple[Reject, ...] = ()
    outdated: tuple[Assignment, ...] = ()
    new_documents: tuple[str, ...] = ()


@dataclass
class _Draft:
    goldens: list[Golden]
    dropped: list[Candidate] = field(default_factory=list)
    raw: list[Golden] = field(default_factory=list)  # every candidate, as first written

    def take(self, candidates: Sequence[Candidate]) -> None:
        self.goldens += [each.golden for each in candidates if each.reject is None]
        self.dropped += [each for each in candidates if each.reject]


def finish_set(job: Job) -> BuildResult:
    """All is decided by the saved order and batches, so a resumed run retraces its rounds."""
    order, library = job.work.one("order", Order), CorpusIndex(saved_corpus(job))
    profile = _profile(job, order, library)
    schedule = schedule_for(order, library, job.settings, profile)
    mix = dict(schedule.mix)
    draft = _Draft(list(order.held))
    draft.take(_answered_anew(job, order, library))
    number = 0
    while tasks := schedule.next_round(draft.goldens):
        number += 1
        balancer = Balancer(draft.goldens, library, profile.target, job.settings.build)
        written = through(job, write_batch, f"{number}-write", tasks, "Writing questions")
        draft.raw += [each.golden for each in written if each.reject is None]
        wanted = schedule.wanted(draft.goldens)
        outcomes = sift(
            written,
            balancer.word,
            partial(screening.check, job, str(number), library=library),
            partial(screening.deduplicate, job, held=draft.goldens),
            partial(balancer.thin, wanted=wanted),
            partial(screening.ask_closed_book, job, str(number)),
        )
        outcomes = _within(wanted, outcomes)
        schedule.record(tasks, outcomes)
        draft.take(outcomes)
        log.info("Round %d: %d of %d goldens", number, len(draft.goldens), order.size)
    _recall_spares(job, draft, order.size)
    rejects = [*order.retired, *(each.reject for each in draft.dropped if each.reject)]
    for kind in schedule.given_up:
        log.warning("Too few %s questions passed; other types took their places.", kind)
    measures: list[Measure] = [
        *card.funnel(len(draft.goldens), rejects),
        *card.coverage(draft.goldens, library),
        *card.bias(draft.raw, draft.goldens, library, profile.target),
        *card.kinds(draft.raw, draft.goldens, mix, schedule.query_share),
        *real_queries.missed_topics(order.queries, draft.goldens, library),
    ]
    short = _why_short(len(draft.goldens), rejects, schedule)
    return commit_set(job, library.corpus, draft.goldens, rejects, measures, order.review, short)


def schedule_for(
    order: Order, library: CorpusIndex, settings: Settings, profile: real_queries.Profile
) -> Schedule:
    small, build = is_local(settings.llm), settings.build
    mix = build.mix or (EMBEDDED_MIX if small else HOSTED_MIX)
    shares = build.query_share, profile.query_share, 0.0 if small else _HOSTED_QUERY_SHARE
    taken = [span for golden in order.held for span in golden.evidence]
    passages = library.spread(settings.seed, taken, set(order.new_documents))
    return Schedule(
        size=order.size,
        mix={kind: share for kind, share in mix.items() if share},
        query_share=next(share for share in shares if share is not None),
        limit=build.attempts * (order.size - len(order.held)),
        passages=_readable(passages, settings),
        sources=partial(_sources, library, settings),
        expected_yield=0.5 if small else 0.7,
    )


def writer_of(job: Job, examples: Sequence[str] = ()) -> Writer:
    model, audience = job.settings.llm, job.settings.build.audience
    return Writer(job.llm(model), is_local(model), audience, examples, screening.prompts_of(job))


def write_batch(job: Job, name: str) -> None:
    tasks = list(job.work.read(name, Assignment))
    writer = writer_of(job, job.work.one("profile", real_queries.Profile).examples)
    job.work.put(f"{name}-done", job.each(job.counted(writer.write, len(tasks)), tasks))


def _recall_spares(job: Job, draft: _Draft, size: int) -> None:
    """Sound questions that were set aside for the set's shape are better than a short set."""
    spare = [each for each in draft.dropped if each.reject and each.reject.filter in SET_ASIDE]
    if not (spare and (room := size - len(draft.goldens))):
        return
    draft.dropped = [each for each in draft.dropped if each not in spare]
    recalled = sift(
        [replace(each, reject=None) for each in spare],
        partial(screening.deduplicate, job, held=draft.goldens),
        partial(screening.ask_closed_book, job, "spares"),
        lambda sound: (
            sound[:room] + [c.rejected("surplus", "the set is full") for c in sound[room:]]
        ),
    )
    draft.take(recalled)


def _answered_anew(job: Job, order: Order, library: CorpusIndex) -> list[Candidate]:
    """These catch a stale index, so no filter on wording or balance may take them away."""

    def tagged(task: Assignment, candidate: Candidate) -> Candidate:
        old, new = task.outdated, candidate.golden
        if (
            old
            and not candidate.reject
            and agree(old.reference or "", new.reference or "", old.user_input)
        ):
            tags = {**old.tags, "refresh": "reworded"}
            return replace(candidate, golden=replace(new, tags=tags))
        return candidate

    written = through(job, write_batch, "anew-write", order.outdated, "Answering anew")
    return sift(
        list(map(tagged, order.outdated, written)),
        partial(screening.check, job, "anew", library=library),
        partial(screening.deduplicate, job, held=order.held),
    )


def _within(wanted: Counter[str], candidates: Sequence[Candidate]) -> list[Candidate]:
    result = []
    for candidate in candidates:
        kind = candidate.golden.question_type
        if candidate.reject is None:
            wanted[kind] -= 1
            if wanted[kind] < 0:
                candidate = candidate.rejected("surplus", f"the set has enough {kind} questions")
        result.append(candidate)
    return result


def _profile(job: Job, order: Order, library: CorpusIndex) -> real_queries.Profile:
    if not job.work.has("profile"):
        profile = real_queries.Profile()
        if order.queries:
            profile = real_queries.profile(order.queries, library, job.embedder())
        if (overlap := job.settings.build.overlap) is not None:
            profile = replace(profile, target=replace(profile.target, overlap=overlap))
        job.work.put("profile", [profile])
    return job.work.one("profile", real_queries.Profile)


def _readable(passages: Iterator[Passage], settings: Settings) -> Iterator[Passage]:
    """The embedded models know English and Japanese."""
    limited = is_local(settings.llm) or settings.judge == LOCAL
    return (passage for passage in passages if not (limited and language(passage.text) == "other"))


def _sources(
    library: CorpusIndex, settings: Settings, kind: QuestionType, passage: Passage
) -> tuple[Passage, ...]:
    if kind == "multi_hop":
        partner = library.partner(passage)
        return (passage, partner) if partner else ()
    unverifiable = settings.judge == LOCAL and language(passage.text) != "en"
    return () if kind == "unanswerable" and unverifiable else (passage,)


def _why_short(made: int, rejects: Sequence[Reject], schedule: Schedule) -> str | None:
    if made >= schedule.size:
        return None
    said = f"Made {made} of {schedule.size} goldens: {schedule.why_short}."
    if counts := Counter(reject.filter for reject in rejects).most_common(3):
        dropped = ", ".join(f"{count} by {name}" for name, count in counts)
        example = next(reject.reason for reject in rejects if reject.filter == counts[0][0])
        said += f" Rejected: {dropped} (such as: {example}); see the `rejects` view."
    return f"{said} Add documents, name a stronger --llm, or ask for fewer."
