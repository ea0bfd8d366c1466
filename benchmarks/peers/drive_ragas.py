"""ragas through its collections API, which is faster than `evaluate()`."""

import asyncio
from typing import Any

from openai import AsyncOpenAI
from ragas.cache import DiskCacheBackend
from ragas.embeddings import OpenAIEmbeddings
from ragas.llms import llm_factory

from benchmarks.peers.jobs import EMBEDDER, JUDGE, Job, Scores, score_all, work
from benchmarks.peers.ragas_metrics import judged_metrics


async def score_job(job: Job) -> Scores:
    async with AsyncOpenAI(base_url=job.url, timeout=job.timeout) as client:
        llm = llm_factory(JUDGE, client=client, cache=DiskCacheBackend() if job.cache else None)
        metrics = judged_metrics(llm, OpenAIEmbeddings(client, EMBEDDER))

        async def score(name: str, row: dict[str, Any]) -> float:
            return await metrics[name](row)

        # A metric makes its calls one after another, so 16 metrics at a time are 16 calls.
        return await score_all(job, score)


if __name__ == "__main__":
    work(lambda job: asyncio.run(score_job(job)))
