"""Calls, tokens and time for the four metrics. Each tool is a whole process, start-up included."""

import json
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.peers import table
from benchmarks.peers.answers import text_of
from benchmarks.peers.jobs import CONCURRENCY, Job
from benchmarks.peers.mock import Mock, serving
from benchmarks.peers.processes import Spent, run, scratch
from benchmarks.peers.tools import (
    LOCAL_EMBEDDER,
    command_for,
    require_right,
    scores_of,
    variables_for,
)
from benchmarks.peers.workload import EXPECTED, write_samples
from ragsynth.models.providers import litellm

LATENCY = 0.2  # seconds, for an embedding call too
CALLS = 4  # a sample, in the limit that ragsynth's scoring is held against
_FRAMING = 3  # tokens around each message, and before the reply
_DIFFERENT = {
    # deepeval's is the share of relevant statements, and needs no embedder.
    "deepeval": {"answer_relevancy": 2 / 3},
    LOCAL_EMBEDDER: {"answer_relevancy": None},  # a real model's cosine is not known beforehand
}


@dataclass(frozen=True)
class Measured:
    spent: Spent
    account: dict[str, Any]
    tokens: int
    reply_tokens: int


def prompt_tokens(body: dict[str, Any]) -> int:
    """In cl100k, which litellm bundles. A schema or tool definitions count as their JSON."""
    texts = [text_of(message) for message in body["messages"]]
    extras = [body[name] for name in ("response_format", "tools") if name in body]
    parts = texts + [json.dumps(extra, separators=(",", ":")) for extra in extras]
    return sum(len(litellm().encoding.encode(part)) for part in parts) + _FRAMING * (len(texts) + 1)


def measure(mock: Mock, tool: str, samples: Path, options: Namespace) -> Measured:
    job = Job(mock.open("speed", tool, latency=LATENCY, detailed=True), str(samples), [*EXPECTED])
    with scratch() as folder:
        command = command_for(tool, job, folder, options.python)
        spent = run(command, folder, 300 + 2 * options.samples, **variables_for(job))
        expected = EXPECTED | _DIFFERENT.get(tool, {})
        require_right(tool, scores_of(tool, folder), expected, options.samples)
    account = mock.account("speed")
    calls = account.pop("calls")
    replied = sum(len(litellm().encoding.encode(call["reply"])) for call in calls)
    return Measured(spent, account, sum(prompt_tokens(call["body"]) for call in calls), replied)


def show(tools: dict[str, Measured], count: int) -> None:
    print()
    table.header(
        *("Tool", "LLM calls a sample", "Embedding calls a sample", "Prompt tokens a sample"),
        *("Completion tokens a sample", "Peak in flight", "Wall time"),
        *("First request to last reply", "Client CPU"),
    )
    for tool, measured in tools.items():
        account, spent = measured.account, measured.spent
        table.row(
            tool,
            f"{account['llm_calls'] / count:.3g}",
            f"{account['embedding_calls'] / count:.3g}",
            f"{measured.tokens / count:,.0f}",
            f"{measured.reply_tokens / count:,.0f}",
            account["peak"],
            *(f"{seconds:.1f} s" for seconds in (spent.wall, account["span"], spent.cpu)),
        )
    limit = CALLS * count * LATENCY / CONCURRENCY
    peers = {tool: each.spent.wall for tool, each in tools.items() if "ragsynth" not in tool}
    for tool in tools.keys() - peers.keys():
        span, wall = tools[tool].account["span"], tools[tool].spent.wall
        print(f"\n{tool}'s scoring took {span / limit:.2f} times the limit of {limit:.1f} s.")
        for peer, theirs in peers.items():
            print(f"Its wall time is {wall / theirs:.2f} of {peer}'s.")


def main(options: Namespace) -> None:
    with serving() as mock, scratch() as folder:
        samples = write_samples(folder / "samples.jsonl", options.samples)
        results = {tool: measure(mock, tool, samples, options) for tool in options.tools}
    print(
        f"{options.samples:,} samples, {LATENCY * 1000:.0f} ms a call, {CONCURRENCY} at a time. "
        "Every score was checked."
    )
    apart = {LOCAL_EMBEDDER: results.pop(LOCAL_EMBEDDER)} if LOCAL_EMBEDDER in results else {}
    for tools in filter(None, (results, apart)):
        show(tools, options.samples)
