"""`build`: from a corpus to a new version of a golden set."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from ragsynth.errors import InputError
from ragsynth.local.hub import READER
from ragsynth.local.judge import LocalJudge
from ragsynth.models.providers import is_local, require_usable
from ragsynth.pipeline import ingest
from ragsynth.pipeline.job import Job, Runner, in_process
from ragsynth.pipeline.lifecycle import started
from ragsynth.pipeline.results import BuildResult
from ragsynth.pipeline.rounds import Order, finish_set
from ragsynth.pipeline.sets import check_name
from ragsynth.pipeline.staleness import carried_over
from ragsynth.progress import announce_local_work, log
from ragsynth.records import Corpus, RunKind
from ragsynth.settings import LOCAL, Settings
from ragsynth.sheets.queries import read_queries
from ragsynth.store.store import Store
from ragsynth.text.prompts import read_prompts
from ragsynth.text.words import language

_SECONDS_A_GOLDEN = 15  # with the embedded writer, on 2 cores
_SECONDS_TO_CHECK = 2  # with the embedded judge alone


def build(
    path: Path,
    name: str,
    size: int,
    settings: Settings,
    *,
    extend: bool = False,
    runner: Runner = in_process,
) -> BuildResult:
    corpus, order = plan_build(path, name, size, settings, extend)
    return fill("build", name, corpus, order, settings, runner)


def plan_build(
    path: Path, name: str, size: int, settings: Settings, extend: bool
) -> tuple[Corpus, Order]:
    check_name(name)
    if size < 1:
        raise InputError("--size must be at least 1.")
    corpus = ingest.read(path, settings)
    file = settings.build.queries
    order = Order(size, queries=tuple(read_queries(file, settings.columns)) if file else ())
    if extend:
        store = Store(settings.outputs)
        carried = carried_over(store, store.golden_set(name), corpus)
        if size <= len(carried.kept):
            raise InputError(
                f"'{name}' holds {len(carried.kept)} goldens. --size is the new total."
            )
        if carried.retired:
            log.warning("%d goldens retire: their evidence is gone.", len(carried.retired))
        retired = tuple(why for _, why in carried.retired)
        order = replace(order, held=tuple(carried.kept), retired=retired, review=carried.to_review)
    return corpus, order


def fill(
    kind: RunKind, name: str, corpus: Corpus, order: Order, settings: Settings, runner: Runner
) -> BuildResult:
    """Starts the run that brings a set up to its size."""
    missing = order.size - len(order.held)
    if missing:
        _require_ready(corpus, settings)

    def plan(job: Job) -> None:
        ingest.save_corpus(job, corpus)
        job.work.put("order", [order])
        if missing:
            _announce(job, missing)

    with started(kind, settings, plan, runner, dataset=name) as job:
        return finish_set(job)


def _require_ready(corpus: Corpus, settings: Settings) -> None:
    read_prompts(settings.prompts)
    for model in (settings.llm, settings.judge, settings.embedder):
        require_usable(model, settings)
    embedded = ["--llm"] * is_local(settings.llm) + ["--judge"] * (settings.judge == LOCAL)
    if not embedded:
        return
    some = corpus.chunks[:: 1 + len(corpus.chunks) // 500]
    other = Counter(language(chunk.text) for chunk in some)["other"] / len(some)
    advice = (
        f"Name a model that knows it with {' and '.join(embedded)}, such as openai/gpt-4o-mini."
    )
    if other > 0.5:
        raise InputError(
            f"The embedded models work in English and Japanese, and most of this corpus is in "
            f"another language. {advice}"
        )
    if other > 0.05:
        log.warning(
            "%.0f%% of the corpus is in another language and is left out. %s", 100 * other, advice
        )


def _announce(job: Job, missing: int) -> None:
    settings = job.settings
    writer, embedder = job.llm(settings.llm).name, job.embedder().name
    job.run = replace(job.run, llm=writer, judge=settings.judge, embedder=embedder)
    judge = settings.judge
    if judge == LOCAL:
        judge = f"local ({', '.join((*LocalJudge.models, READER))})"
    log.info("Writer: %s\nJudge: %s\nEmbedder: %s", writer, judge, embedder)
    if is_local(settings.llm):
        announce_local_work(f"Writing {missing} goldens", 60 + missing * _SECONDS_A_GOLDEN, "--llm")
    elif settings.judge == LOCAL:
        announce_local_work(f"Checking {missing} goldens", missing * _SECONDS_TO_CHECK, "--judge")
