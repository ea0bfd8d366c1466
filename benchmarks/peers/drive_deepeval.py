"""deepeval at its fastest, or through `evaluate()`, which is the only way to its cache.

At its fastest it measures each metric directly, words no reason for a score (4 calls fewer a
sample), and shares one HTTP client instead of making one for each call.
"""

import asyncio
from typing import Any

from deepeval import evaluate, metrics
from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig, ErrorConfig
from deepeval.models import OpenAIModel
from deepeval.test_case import LLMTestCase
from openai import DefaultAsyncHttpxClient

from benchmarks.peers.jobs import CONCURRENCY, JUDGE, Job, Scores, score_all, work
from benchmarks.peers.workload import read_rows

METRICS = {
    "faithfulness": metrics.FaithfulnessMetric,
    "answer_relevancy": metrics.AnswerRelevancyMetric,
    "context_precision": metrics.ContextualPrecisionMetric,
    "context_recall": metrics.ContextualRecallMetric,
}


class Limited(OpenAIModel):
    """deepeval limits test cases, not calls, and one case makes several calls at once."""

    def __init__(self, job: Job) -> None:
        client = DefaultAsyncHttpxClient()
        super().__init__(JUDGE, base_url=job.url, timeout=job.timeout, async_http_client=client)
        self._slots = asyncio.Semaphore(CONCURRENCY)

    async def a_generate(self, *arguments: Any, **options: Any) -> Any:
        async with self._slots:
            return await super().a_generate(*arguments, **options)


def case_of(row: dict[str, Any]) -> LLMTestCase:
    return LLMTestCase(
        input=row["user_input"],
        actual_output=row["response"],
        expected_output=row["reference"],
        retrieval_context=row["retrieved_contexts"],
    )


async def measured(job: Job) -> Scores:
    model = Limited(job)

    async def score(name: str, row: dict[str, Any]) -> float:
        metric = METRICS[name](model=model, include_reason=False)  # it holds one case's state
        return await metric.a_measure(case_of(row), _show_indicator=False)

    async with model.async_http_client:
        return await score_all(job, score)


def evaluated(job: Job) -> Scores:
    model = Limited(job)
    chosen = {name: METRICS[name](model=model, include_reason=False) for name in job.metrics}
    names = {metric.__name__: name for name, metric in chosen.items()}
    result = evaluate(
        [case_of(row) for row in read_rows(job.samples)],
        list(chosen.values()),
        async_config=AsyncConfig(max_concurrent=CONCURRENCY),
        cache_config=CacheConfig(write_cache=True, use_cache=True),
        display_config=DisplayConfig(show_indicator=False, print_results=False),
        error_config=ErrorConfig(ignore_errors=True),
    )
    return [
        {"metric": names[data.name]}
        | (
            {"failed": "marked failed", "reason": data.error}
            if data.error
            else {"value": data.score}
        )
        for case in result.test_results
        for data in case.metrics_data
    ]


if __name__ == "__main__":
    work(lambda job: evaluated(job) if job.cache else asyncio.run(measured(job)))
