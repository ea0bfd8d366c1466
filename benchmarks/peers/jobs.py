"""What a driver is told to do, and how it reports. A process can do several jobs in turn."""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.peers.workload import read_rows

CONCURRENCY = 16
# A name that no tool knows, as with a server of one's own. deepeval then sends no schema and
# reads replies leniently, which is its cheaper and its more forgiving way.
JUDGE = "mock-judge"
EMBEDDER = "mock-embedder"
Scores = list[dict[str, Any]]  # each has a metric, and a value or what `failed`


@dataclass(frozen=True)
class Job:
    url: str
    samples: str
    metrics: list[str]
    timeout: float = 120  # seconds, for one call
    cache: bool = False  # ragsynth's is always on


def work(do: Callable[[Job], Scores]) -> None:
    """A driver's main function: reads the jobs' file, and writes scores.json."""
    jobs = [Job(**fields) for fields in read_rows(sys.argv[1])]
    Path("scores.json").write_text(json.dumps([do(job) for job in jobs]))


async def score_all(job: Job, score: Callable[[str, dict[str, Any]], Awaitable[float]]) -> Scores:
    """Every metric of every sample, with the slots kept full. One error loses one score."""
    waiting = ((metric, row) for row in read_rows(job.samples) for metric in job.metrics)
    scores: Scores = []

    async def worker() -> None:
        for metric, row in waiting:
            try:
                scores.append({"metric": metric, "value": await score(metric, row)})
            except Exception as error:
                said = f"{type(error).__name__}: {error}"
                scores.append({"metric": metric, "failed": "exception", "reason": said})

    await asyncio.gather(*(worker() for _ in range(CONCURRENCY)))
    return scores
