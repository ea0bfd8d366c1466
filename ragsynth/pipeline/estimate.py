"""--dry-run: calls, tokens and cost, worked out without calling a model or a target."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ragsynth.candidates import Assignment, Candidate, CheckResult
from ragsynth.curation.closed_book import ASKING_FROM_MEMORY
from ragsynth.curation.filters import chosen, with_filters_named
from ragsynth.metrics.scoring import score
from ragsynth.models.gateway import ModelCall
from ragsynth.models.providers import Tokens, cost_of, litellm
from ragsynth.pipeline import ingest
from ragsynth.pipeline.build import Build, choose_passages
from ragsynth.pipeline.build_plan import plan_build
from ragsynth.pipeline.evaluate import plan_scoring, require_ready
from ragsynth.pipeline.lifecycle import Job, unstarted
from ragsynth.pipeline.score import samples_in
from ragsynth.pipeline.sets import SET_BATCH
from ragsynth.records import Evidence, Golden, Reply, Sample
from ragsynth.settings import Settings
from ragsynth.store.store import open_store
from ragsynth.synthesis.answering import PASSAGES_READ, answer
from ragsynth.synthesis.asking import ask
from ragsynth.synthesis.follow_ups import awaits_its_history, follow_up

_TOKENS_A_FINDING = 25
_TOKENS_A_REPLY = 80
_LEAST_YIELD = 0.3
_SMALL_GROUPS = 1.3  # late rounds share fewer calls, and near questions take one to tell apart
_REASONING = {"none": 0, "disable": 0, "minimal": 50, "low": 200, "medium": 600, "high": 2000}
_THINKS = "{} is taken to reason for {:,} tokens a call; the option reasoning_effort sets how much."
_CACHE = "Replies that are already in the cache will cost nothing; this counts them all."


@dataclass(frozen=True)
class Forecast:
    calls: int
    prompt_tokens: int
    completion_tokens: int
    cost: float | None  # None if a price is unknown
    assumptions: tuple[str, ...]
    fewest_calls: int | None = None  # of a build, where much depends on how many candidates pass
    most_calls: int | None = None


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


def of_build(path: Path, name: str, size: int | None, settings: Settings, extend: bool) -> Forecast:
    settings = settings.model_copy(update={"batch": False})
    corpus = ingest.read(path, settings)
    plan = plan_build(corpus, name, size, settings, extend)
    job = _guessing(with_filters_named(settings))
    build, missing = Build(job, corpus, plan, measure=False), plan.size - len(plan.held)
    # Any vector will do to draw passages of the usual size.
    build.screening.search.vectors = lambda texts: np.ones((len(texts), 1), np.float32)  # type: ignore[method-assign]
    tasks, from_queries = choose_passages(build), plan.asked is not None
    if not tasks:
        return _total([], settings)
    passing = 1.0 if from_queries else job.models.writer.abilities.expected_yield
    each_candidate = job.runner.gather(partial(ask, brief=build.brief), tasks, SET_BATCH)
    each_golden: list[ModelCall] = []
    drafts = [_draft(task) for task in tasks if task.passages]
    each_candidate += job.runner.gather(answer, [d for d in drafts if d.golden.answerable], 1)

    def gather(description: str, stage: Any, candidates: list[Candidate]) -> list[Candidate]:
        calls = each_golden if description == ASKING_FROM_MEMORY else each_candidate
        calls += job.runner.gather(stage, candidates, SET_BATCH)
        return [replace(each, checked=CheckResult()) for each in candidates]

    build.screening.run_batches = gather
    for each in chosen(job.settings.build):
        if "judge" in each.needs:
            drafts = each.apply(drafts, build.screening)
    later = [each for each in drafts if awaits_its_history(each)]
    each_golden += 2 * job.runner.gather(follow_up, later, 1)  # one call writes, and one checks
    once, again = missing / len(tasks), missing / len(tasks) / passing
    expected = [*((call, again) for call in each_candidate), *((c, once) for c in each_golden)]
    basis = (
        f"{passing:.0%} of candidates are taken to pass, and in the range "
        f"{_LEAST_YIELD:.0%} or more."
    )
    forecast = _total(expected, settings, *([] if from_queries else [basis]))
    most = _SMALL_GROUPS * forecast.calls * (1 if from_queries else passing / _LEAST_YIELD)
    fewest = once * sum(call.step != "verify" for call in each_candidate)
    return replace(forecast, fewest_calls=math.floor(fewest), most_calls=math.ceil(most))


def _draft(task: Assignment) -> Candidate:
    """The passage's own words stand in for what is yet to be written."""
    text = task.passages[0].fact or task.passages[0].text
    kind = task.question_type
    reference = None if kind == "unanswerable" else text[:200]
    golden = Golden("", text[:60], reference, (Evidence(1, text[:300]),), kind, origin="generated")
    return Candidate(golden, task.passages[:PASSAGES_READ])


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
        thought = _REASONING.get(call.route.reasoning_effort, _REASONING["high"])
        notes += (_THINKS.format(call.route.name, thought),) if thought else ()
        sent, received = (times * tokens for tokens in _tokens(call.arguments))
        received += times * thought
        calls, prompt, completion = calls + times, prompt + sent, completion + received
        used = Tokens(round(sent), round(received), reasoning=round(times * thought))
        price = cost_of(call.route.price, used, in_a_batch=call.in_a_batch)
        cost = None if price is None or cost is None else cost + price
        unpriced |= {call.route.name} if price is None else set()
    notes = tuple(dict.fromkeys(notes))
    notes += ("The price is that of the batch API.",) if calls and settings.batch else ()
    notes += (_CACHE,) if calls and settings.cache else ()
    notes += tuple(
        f"The price of {m} is unknown; the setting `prices` gives one." for m in unpriced
    )
    notes += ("Embeddings are left out: they are a few short texts a sample.",) if calls else ()
    return Forecast(round(calls), round(prompt), round(completion), cost, notes)


def _tokens(arguments: dict[str, Any]) -> tuple[int, int]:
    schema = arguments["response_format"]["json_schema"]["schema"]
    text = " ".join([*(str(sent["content"]) for sent in arguments["messages"]), json.dumps(schema)])
    findings = sum(field.get("minItems", 0) for field in schema["properties"].values())
    return litellm().token_counter(text=text), findings * _TOKENS_A_FINDING or _TOKENS_A_REPLY
