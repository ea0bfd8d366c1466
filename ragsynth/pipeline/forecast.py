"""--dry-run: calls, tokens and cost, worked out without calling a model or a target."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ragsynth.candidates import Candidate
from ragsynth.curation.closed_book import ClosedBook
from ragsynth.curation.llm_checker import LlmChecker
from ragsynth.curation.real_queries import Profile
from ragsynth.metrics.llm_judge import LlmJudge
from ragsynth.metrics.scoring import Scorer
from ragsynth.models.providers import cost_of, is_local, litellm, price_of
from ragsynth.models.replies import schema_of
from ragsynth.pipeline.build import plan_build
from ragsynth.pipeline.lifecycle import rehearsal
from ragsynth.pipeline.rounds import schedule_for, writer_of
from ragsynth.pipeline.score import check_metrics, drawn_from, make_plan, samples_in, scorers
from ragsynth.pipeline.screening import checker_of, closed_book_of, with_rivals
from ragsynth.protocols import Request
from ragsynth.records import Evidence, Golden, Reply, Sample, digest
from ragsynth.settings import Settings
from ragsynth.store.store import Store
from ragsynth.synthesis.passages import CorpusIndex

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


@dataclass(frozen=True)
class Expected:
    """A request, and how often one like it will be sent."""

    model: str
    request: Request[Any]
    times: float = 1.0


def of_scoring(source: str, settings: Settings) -> Forecast:
    return _of_samples(list(samples_in(source, settings)[0]), settings)


def of_evaluation(name: str | None, settings: Settings) -> Forecast:
    store = Store(settings.outputs)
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
    corpus, order = plan_build(path, name, size, settings, extend)
    job, library = rehearsal(settings), CorpusIndex(corpus)
    schedule = schedule_for(order, library, settings, Profile())
    tasks, missing = schedule.next_round(order.held), size - len(order.held)
    written = missing / schedule.expected_yield
    writer, checker, book = writer_of(job), checker_of(job), closed_book_of(job)
    expected = [Expected(settings.llm, writer.request(t), written / len(tasks)) for t in tasks]
    # A fact stands in for the question, the reference and the evidence that are yet to be written.
    drafts = [
        with_rivals(
            job, Candidate(Golden("", fact, fact, (Evidence(1, fact),)), task.passages), library
        )
        for task in tasks
        for fact in [task.passages[0].fact]
    ]
    filters, checked = set(settings.build.filters), (written + missing) / 2
    for model, asker, is_used in (
        (settings.judge, checker, filters & {"grounded", "ambiguous"}),
        (settings.llm, book, filters & {"closed_book"}),
    ):
        if drafts and is_used and isinstance(asker, LlmChecker | ClosedBook):
            group = (drafts * asker.group_size)[: asker.group_size]
            expected.append(Expected(model, asker.request(group), checked / asker.group_size))
    basis = (
        f"{schedule.expected_yield:.0%} of candidates are taken to pass. At most "
        f"{schedule.limit} are written."
    )
    return total(expected, settings, basis)


def total(expected: Iterable[Expected], settings: Settings, *assumptions: str) -> Forecast:
    calls = prompt = completion = 0.0
    cost: float | None = 0.0
    unpriced = set()
    for each in expected:
        sent, received = (each.times * tokens for tokens in _tokens(each.request))
        calls, prompt, completion = calls + each.times, prompt + sent, completion + received
        price = cost_of(price_of(each.model, settings), round(sent), round(received))
        cost = None if price is None or cost is None else cost + price
        unpriced |= {each.model} if price is None else set()
    notes = [*assumptions, *([_CACHE] if calls and settings.cache else [])]
    notes += [
        f"The price of {model} is unknown; the setting `prices` gives one." for model in unpriced
    ]
    if not is_local(settings.embedder):
        notes.append("Embeddings are left out: they are a few short texts a sample.")
    return Forecast(round(calls), round(prompt), round(completion), cost, tuple(notes))


def _of_samples(samples: Sequence[Sample], settings: Settings, *assumptions: str) -> Forecast:
    check_metrics(settings, {})
    plan = make_plan(samples, settings)
    expected = (
        Expected(scorer.judge.name, request)
        for scorer in scorers(rehearsal(settings), plan)
        if isinstance(scorer.judge, LlmJudge)
        for sample in drawn_from(samples, plan)
        for request in {digest(r.messages): r for r in _requests(scorer, sample)}.values()
    )
    return total(expected, settings, *assumptions)


def _requests(scorer: Scorer, sample: Sample) -> Iterator[Request[Any]]:
    assert isinstance(scorer.judge, LlmJudge)
    question, response = sample.golden.user_input, sample.reply.response or ""
    contexts = sample.reply.retrieved_contexts or ()
    for name, metric in scorer.metrics.items():
        if metric.method and scorer.applies(name, sample):
            answer = sample.golden.reference or "" if "reference" in metric.needs else response
            yield from scorer.judge.rehearse(metric.method, question, response, answer, contexts)


def _tokens(request: Request[Any]) -> tuple[int, int]:
    schema = schema_of(request.shape)
    text = " ".join([*(message["content"] for message in request.messages), json.dumps(schema)])
    findings = sum(field.get("minItems", 0) for field in schema["properties"].values())
    return litellm().token_counter(text=text), findings * _TOKENS_A_FINDING or _TOKENS_A_REPLY
