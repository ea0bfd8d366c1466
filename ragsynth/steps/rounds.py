"""Filling a set: rounds of plan, write, screen, and one curation pass in plan order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from ragsynth.curation import card, real_queries
from ragsynth.curation.answers import agree
from ragsynth.curation.balancing import word
from ragsynth.models.providers import is_local
from ragsynth.progress import log
from ragsynth.records import Golden, Measure, QuestionType, Reject
from ragsynth.settings import LOCAL, Settings
from ragsynth.steps import screening
from ragsynth.steps.ingest import saved_corpus
from ragsynth.steps.job import Job
from ragsynth.steps.outcome import Made
from ragsynth.steps.screening import on_survivors, through
from ragsynth.steps.sets import commit_set
from ragsynth.synthesis.candidates import Candidate, Passage, Task
from ragsynth.synthesis.passages import Library
from ragsynth.synthesis.schedule import EMBEDDED_MIX, HOSTED_MIX, Schedule
from ragsynth.synthesis.writing import Writer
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
    outdated: tuple[Task, ...] = ()  # retired questions that the corpus may now answer differently
    new_documents: tuple[str, ...] = ()


@dataclass
class _Draft:
    goldens: list[Golden]
    rejects: list[Reject]
    raw: list[Golden] = field(default_factory=list)  # every candidate, as first written

    def take(self, candidates: Sequence[Candidate]) -> None:
        self.goldens += [each.golden for each in candidates if each.reject is None]
        self.rejects += [each.reject for each in candidates if each.reject]


def finish_set(job: Job) -> Made:
    """All is decided by the saved order and batches, so a resumed run retraces its rounds."""
    order, library = job.work.one("order", Order), Library(saved_corpus(job))
    profile = _profile(job, order, library)
    schedule = schedule_for(order, library, job.settings, profile)
    mix = dict(schedule.mix)
    draft = _Draft(list(order.held), list(order.retired))
    draft.take(_answered_anew(job, order, library))
    number = 0
    while tasks := schedule.next_round(draft.goldens):
        number += 1
        outcomes = _round(job, f"round-{number}", tasks, draft, library, profile)
        outcomes = _within(schedule.wanted(draft.goldens), outcomes)
        schedule.record(tasks, outcomes)
        draft.take(outcomes)
        log.info("Round %d: %d of %d goldens", number, len(draft.goldens), order.size)
    for kind in schedule.given_up:
        log.warning("Too few %s questions passed; other types took their places.", kind)
    measures: list[Measure] = [
        *card.funnel(len(draft.goldens), draft.rejects),
        *card.coverage(draft.goldens, library),
        *card.bias(draft.raw, draft.goldens, library, profile.target),
        *card.kinds(draft.raw, draft.goldens, mix, schedule.query_share),
        *real_queries.missed_topics(order.queries, draft.goldens, library),
    ]
    short = _why_short(draft, order, schedule)
    return commit_set(
        job, library.corpus, draft.goldens, draft.rejects, measures, order.review, short
    )


def schedule_for(
    order: Order, library: Library, settings: Settings, profile: real_queries.Profile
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
        expected_yield=0.4 if small else 0.7,
    )


def writer_of(job: Job, examples: Sequence[str] = ()) -> Writer:
    model, audience = job.settings.llm, job.settings.build.audience
    return Writer(job.llm(model), is_local(model), audience, examples, screening.prompts_of(job))


def write_batch(job: Job, name: str) -> None:
    tasks = list(job.work.read(name, Task))
    writer = writer_of(job, job.work.one("profile", real_queries.Profile).examples)
    job.work.put(f"{name}-done", job.each(job.counted(writer.write, len(tasks)), tasks))


def _round(
    job: Job,
    name: str,
    tasks: list[Task],
    draft: _Draft,
    library: Library,
    profile: real_queries.Profile,
) -> list[Candidate]:
    candidates = through(job, write_batch, f"{name}-write", tasks, "Writing questions")
    draft.raw += [each.golden for each in candidates if each.reject is None]
    held, build = draft.goldens, job.settings.build
    for step in (
        partial(
            word, held=held, documents=library.documents, target=profile.target, settings=build
        ),
        partial(screening.check, job, f"{name}-check", library=library),
        partial(screening.deduplicate, job, held=held),
    ):
        candidates = on_survivors(step, candidates)
    return candidates


def _answered_anew(job: Job, order: Order, library: Library) -> list[Candidate]:
    """These catch a stale index, so no filter on wording or balance may take them away."""

    def as_before_if_it_holds(task: Task, candidate: Candidate) -> Candidate:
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
    checked = on_survivors(partial(screening.check, job, "anew-check", library=library), written)
    tagged = list(map(as_before_if_it_holds, order.outdated, checked))
    return on_survivors(partial(screening.deduplicate, job, held=order.held), tagged)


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


def _profile(job: Job, order: Order, library: Library) -> real_queries.Profile:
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
    library: Library, settings: Settings, kind: QuestionType, passage: Passage
) -> tuple[Passage, ...]:
    if kind == "multi_hop":
        partner = library.partner(passage)
        return (passage, partner) if partner else ()
    unverifiable = settings.judge == LOCAL and language(passage.text) != "en"
    return () if kind == "unanswerable" and unverifiable else (passage,)


def _why_short(draft: _Draft, order: Order, schedule: Schedule) -> str | None:
    if len(draft.goldens) >= order.size:
        return None
    counts = Counter(reject.filter for reject in draft.rejects).most_common(3)
    dropped = ", ".join(f"{count} by {name}" for name, count in counts)
    example = next((r.reason for r in draft.rejects if r.filter == counts[0][0]), None)
    return (
        f"Made {len(draft.goldens)} of {order.size} goldens: {schedule.why_short}."
        + (f" Rejected: {dropped} (such as: {example}); see the `rejects` view." if counts else "")
        + " Add documents, name a stronger --llm, or ask for fewer."
    )
