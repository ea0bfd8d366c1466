"""What is asked of a build, and whether its models can do it."""

from dataclasses import dataclass, replace
from pathlib import Path

from ragsynth.candidates import Assignment
from ragsynth.curation.review import REVIEWER
from ragsynth.errors import InputError
from ragsynth.pipeline.lifecycle import Job
from ragsynth.pipeline.sets import check_name
from ragsynth.pipeline.staleness import carried_over
from ragsynth.progress import announce_local_work, log
from ragsynth.records import Corpus, Golden, Reject
from ragsynth.settings import Settings
from ragsynth.sheets.queries import read_queries
from ragsynth.store.mirror import local_files
from ragsynth.store.store import Store, open_store
from ragsynth.synthesis.real_queries import as_goldens, masked
from ragsynth.text import private
from ragsynth.text.prompts import RETIRED
from ragsynth.text.quotes import fold
from ragsynth.text.words import language

_USUAL_SIZE = 50


@dataclass(frozen=True)
class BuildPlan:
    """The plan is what is asked of a build or a refresh."""

    size: int
    held: tuple[Golden, ...] = ()
    queries: tuple[str, ...] = ()  # real ones, to take the style and the targets from
    retired: tuple[Reject, ...] = ()
    outdated: tuple[Assignment, ...] = ()  # retired questions that may have a new answer
    new_documents: tuple[str, ...] = ()
    asked: tuple[Golden, ...] | None = None  # real queries to answer, in place of asking
    recheck: bool = False  # the held goldens that are unanswerable or in doubt
    turned_down: tuple[str, ...] = ()  # the folded questions that reviewers have rejected


def plan_build(
    corpus: Corpus, name: str, size: int | None, settings: Settings, extend: bool
) -> BuildPlan:
    check_name(name)
    if size is not None and size < 1:
        raise InputError("--size must be at least 1.")
    plan, build = BuildPlan(size or _USUAL_SIZE), settings.build
    if extend:
        store = open_store(settings)
        carried = carried_over(store, store.golden_set(name), corpus)
        if carried.retired:
            log.warning("%d goldens retire: their evidence is gone.", len(carried.retired))
        retired = tuple(why for _, why in carried.retired)
        plan = replace(
            plan, held=masked(carried.kept) if build.mask else tuple(carried.kept), retired=retired
        )
        plan = replace(plan, turned_down=turned_down(store, name))
    if plan.size <= len(plan.held) and (size or not build.from_queries):
        raise InputError(f"'{name}' holds {len(plan.held)} goldens. --size is the new total.")
    if build.queries:
        queries = _read(build.queries, settings)
        plan = replace(plan, queries=tuple(map(private.masked, queries) if build.mask else queries))
    if build.from_queries:
        held = {fold(golden.user_input) for golden in plan.held} | set(plan.turned_down)
        goldens = as_goldens(_read(build.from_queries, settings), mask=build.mask)
        asked = tuple(golden for golden in goldens if fold(golden.user_input) not in held)
        most = len(plan.held) + len(asked)
        plan = replace(plan, asked=asked, size=min(size or most, most))
    return plan


def turned_down(store: Store, name: str) -> tuple[str, ...]:
    rejects = (each for run in store.versions(name) for each in store.rejects(run.run_id))
    return tuple(sorted({fold(each.user_input) for each in rejects if each.filter == REVIEWER}))


def unfit(job: Job, text: str) -> list[str]:
    """Returns the flags of the models that do not know this text's language."""
    known = {"--llm": job.models.writer.abilities, "--judge": job.models.judge.abilities}
    return [f for f, can in known.items() if can.languages and language(text) not in can.languages]


def require_ready(job: Job, corpus: Corpus) -> None:
    for model in (job.models.writer, job.models.judge, job.models.embedder):
        model.require()
    for step in RETIRED.keys() & job.worker.prompts.keys():
        log.warning("The prompt %s.txt has no effect. See %s.txt in the docs.", step, RETIRED[step])
    known = job.models.writer.abilities.mix
    for kind, share in job.settings.build.mix.items() if known else ():
        if share and kind not in (*(known or ()), "unanswerable", "follow_up"):
            log.warning("The embedded writer is poor at %s questions: name a hosted --llm.", kind)
    some = corpus.chunks[:: 1 + len(corpus.chunks) // 500]
    unknown = [flags for chunk in some if (flags := unfit(job, chunk.text))]
    if (share := len(unknown) / len(some)) <= 0.05:
        return
    advice = f"Name a model that knows it with {' and '.join(unknown[0])}."
    if share > 0.5:
        raise InputError(
            "The embedded models work in English and Japanese, and most of this corpus is in "
            f"another language. {advice}"
        )
    log.warning("%.0f%% of the corpus is in another language and left out. %s", 100 * share, advice)


def announce(job: Job, missing: int) -> None:
    writer, judge, embedder = job.models.writer, job.models.judge, job.models.embedder
    job.record_models(llm=writer, judge=judge, embedder=embedder)
    log.info("Writer: %s\nJudge: %s\nEmbedder: %s", writer.name, judge.description, embedder.name)
    if seconds := missing * writer.abilities.seconds_a_golden:
        announce_local_work(f"Writing {missing} goldens", 60 + seconds, "--llm")
    else:
        seconds = missing * judge.abilities.seconds_a_golden
        announce_local_work(f"Checking {missing} goldens", seconds, "--judge")


def _read(file: Path, settings: Settings) -> list[str]:
    queries = read_queries(local_files(file)[0], settings.columns)
    if not settings.build.mask and (count := sum(bool(private.kinds_in(q)) for q in queries)):
        log.warning(
            "%d queries hold an email address, a phone number or a key, which the models will see. "
            "--mask hides these.",
            count,
        )
    return queries
