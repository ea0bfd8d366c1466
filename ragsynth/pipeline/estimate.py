"""--dry-run: calls, tokens and cost, worked out without calling a model or a target."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ragsynth.candidates import Candidate
from ragsynth.curation.filters import chosen, with_filters_named
from ragsynth.metrics.scoring import score
from ragsynth.models.gateway import ModelCall
from ragsynth.models.providers import cost_of, litellm, price_of
from ragsynth.pipeline import ingest
from ragsynth.pipeline.build import Build, choose_passages, plan_build
from ragsynth.pipeline.evaluate import plan_scoring, require_ready
from ragsynth.pipeline.lifecycle import Job, unstarted
from ragsynth.pipeline.score import samples_in
from ragsynth.records import Evidence, Golden, Reply, Sample
from ragsynth.settings import Settings
from ragsynth.store.store import open_store
from ragsynth.synthesis.writing import write

_TOKENS_A_FINDING = 25
_TOKENS_A_REPLY = 80
_CACHE = "Replies that are already in the cache will cost nothing; this counts them all."


@dataclass(frozen=True)
class Forecast:
    calls: int
    prompt_tokens: int
    completion_tokens: int
    cost: float | None  # None if a price is unknown
    assumptions: tuple[str, ...]


def of_scoring(source: str, settings: Settings) -> Forecast:
    return _of_samples(list(samples_in(source, settings)[0]), settings)


def of_evaluation(name: str | None, settings: Settings) -> Forecast:
    store = open_store(settings)
    golden_set = store.golden_set(name)
    finished = (run for run in store.runs() if (run.kind, run.status) == ("evaluate", "complete"))
    last = next((run for run in finished if run.dataset == golden_set.name), None)
    replies = [s.reply for s in store.samples(last.run_id) if not s.reply.error] if last else []
    basis = f"Replies are taken to be like those of run {last.run_id}." if last else ""
    if not replies:
        sentence = "This sentence stands in for one of about the usual length in a reply. "
        replies = [Reply(sentence * 3, (sentence * 14,) * 5)]
        basis = "A reply is taken to be 3 sentences, with 5 contexts of 200 tokens."
    samples = [Sample(g, replies[at % len(replies)]) for at, g in enumerate(golden_set.goldens)]
    return _of_samples(samples, settings, basis)


def of_build(path: Path, name: str, size: int, settings: Settings, extend: bool) -> Forecast:
    corpus = ingest.read(path, settings)
    plan = plan_build(corpus, name, size, settings, extend)
    job = _guessing(with_filters_named(settings))
    build, missing = Build(job, corpus, plan, measure=False), size - len(plan.held)
    tasks, written = choose_passages(build), missing / build.schedule.expected_yield
    calls = job.runner.gather(partial(write, brief=build.brief), tasks)
    expected = [(call, written / len(tasks)) for call in calls]

    def gather(description: str, stage: Any, candidates: list[Candidate]) -> list[Candidate]:
        if description not in gathered:
            gathered.add(description)
            times = (written + missing) / 2 / max(1, len(candidates))
            expected.extend((call, times) for call in job.runner.gather(stage, candidates))
        return candidates

    # A fact stands in for the question, the reference and the evidence that are yet to be written.
    facts = [(task.passages[0].fact, task.passages) for task in tasks]
    drafts = [Candidate(Golden("", f, f, (Evidence(1, f),)), passages) for f, passages in facts]
    gathered: set[str] = set()
    build.screening.run_batches = gather
    for each in chosen(job.settings.build):
        if {"writer", "judge"} & set(each.needs):
            each.apply(drafts, build.screening)
    basis = (
        f"{build.schedule.expected_yield:.0%} of candidates are taken to pass. At most "
        f"{build.schedule.limit} are written."
    )
    return _total(expected, settings, basis)


def _of_samples(samples: Sequence[Sample], settings: Settings, *assumptions: str) -> Forecast:
    job = _guessing(settings)
    require_ready(job, to_call=False)
    plan = plan_scoring(job, samples)
    judge = job.models.judge
    asked = {n: m for n, m in plan.metrics.items() if m.method and judge.can(m.method)}
    drawn = [s for s in samples if plan.drawn is None or s.golden.golden_id in plan.drawn]
    # One sample at a time, since those of a batch would share the calls for a stand-in reply.
    calls = job.runner.gather(partial(score, metrics=asked), drawn, size=1)
    return _total(((call, 1.0) for call in calls), settings, *assumptions)


def _guessing(settings: Settings) -> Job:
    job = unstarted(settings.model_copy(update={"cache": False, "max_cost": None}))
    job.worker.gateway.guessing = True
    return job


def _total(
    expected: Iterable[tuple[ModelCall, float]], settings: Settings, *notes: str
) -> Forecast:
    """Takes each call with how often one like it will be sent."""
    calls = prompt = completion = 0.0
    cost: float | None = 0.0
    unpriced = set()
    for call, times in expected:
        sent, received = (times * tokens for tokens in _tokens(call.arguments))
        calls, prompt, completion = calls + times, prompt + sent, completion + received
        price = cost_of(price_of(call.model, settings), round(sent), round(received))
        cost = None if price is None or cost is None else cost + price
        unpriced |= {call.model} if price is None else set()
    notes += (_CACHE,) if calls and settings.cache else ()
    notes += tuple(
        f"The price of {m} is unknown; the setting `prices` gives one." for m in unpriced
    )
    notes += ("Embeddings are left out: they are a few short texts a sample.",) if calls else ()
    return Forecast(round(calls), round(prompt), round(completion), cost, notes)


def _tokens(arguments: dict[str, Any]) -> tuple[int, int]:
    schema = arguments["response_format"]["json_schema"]["schema"]
    text = " ".join([*(sent["content"] for sent in arguments["messages"]), json.dumps(schema)])
    findings = sum(field.get("minItems", 0) for field in schema["properties"].values())
    return litellm().token_counter(text=text), findings * _TOKENS_A_FINDING or _TOKENS_A_REPLY
