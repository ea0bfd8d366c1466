"""What each tool makes of a faulty model, and of being killed, on a known faithfulness."""

import json
import math
import time
from argparse import Namespace
from typing import Any

from benchmarks.peers import table
from benchmarks.peers.jobs import Job
from benchmarks.peers.mishaps import FAULTS, REPLIES_BEFORE_KILL, SILENCE
from benchmarks.peers.mock import Mock, serving
from benchmarks.peers.processes import failure, run, scratch, started
from benchmarks.peers.tools import (
    command_for,
    driven_scores,
    driver_for,
    is_right,
    require_right,
    scores_of,
    variables_for,
)
from benchmarks.peers.workload import EXPECTED, write_samples

METRIC = "faithfulness"
TIMEOUT = 5  # seconds for a call; retries are left as each tool has them
LIMIT = 240  # seconds for a process
KILLED_SAMPLES = 48
SETTLING = 2  # seconds between the server's silence and the kill, to save what has arrived


def outcome(score: dict[str, Any]) -> str:
    if "failed" in score:
        return score["failed"]
    if math.isnan(score["value"]):
        return "NaN"
    right = is_right(score, EXPECTED[METRIC])
    return "right score" if right else f"**silently wrong {score['value']:.2f}**"


def under_faults(mock: Mock, tool: str, python: str) -> list[str]:
    with scratch() as folder:
        samples = str(write_samples(folder / "samples.jsonl", 1))
        urls = [mock.open(str(at), tool, fault=fault) for at, fault in enumerate(FAULTS)]
        jobs = [Job(url, samples, [METRIC], TIMEOUT) for url in urls]
        run(driver_for(tool, jobs, folder, python), folder, LIMIT)
        results = driven_scores(folder)
    # Else the other rows would show a fault of this benchmark as one of the tool.
    require_right(tool, results[0], {METRIC: EXPECTED[METRIC]}, 1)
    cells = []
    for at, (score,) in enumerate(results):
        account = mock.account(str(at))
        unmet = ", never meets it" if at and not account["faults"] else ""
        cells.append(f"{outcome(score)}{unmet} ({account['llm_calls']})")
    return cells


def after_kill(mock: Mock, tool: str, python: str) -> str:
    with scratch() as folder:
        samples = str(write_samples(folder / "samples.jsonl", KILLED_SAMPLES))
        url = mock.open("kill", tool, latency=0.05, fault=SILENCE, detailed=True)
        job = Job(url, samples, [METRIC], cache=True)
        command = command_for(tool, job, folder, python)
        deadline = time.monotonic() + LIMIT
        with started(command, folder, **variables_for(job)) as process:
            while not mock.account("kill")["hung"]:
                if process.poll() is not None or time.monotonic() > deadline:
                    raise failure(command, folder, "did not get as far as the kill")
                time.sleep(0.5)
            time.sleep(SETTLING)
        paid = _paid_for(mock.account("kill"))
        mock.open("kill", tool, latency=0.05, detailed=True)  # the same address: caches key on it
        run(command, folder, LIMIT, **variables_for(job))
        right = sum(is_right(score, EXPECTED[METRIC]) for score in scores_of(tool, folder))
    second = mock.account("kill")
    again = len(paid & _paid_for(second))
    scores = "right scores" if right == KILLED_SAMPLES else f"{right} of {KILLED_SAMPLES} right"
    return f"{scores}, {again} of {len(paid)} paid for again ({second['llm_calls']})"


def _paid_for(account: dict[str, Any]) -> set[str]:
    return {json.dumps(call["body"]["messages"]) for call in account["calls"] if call["paid"]}


def main(options: Namespace) -> None:
    with serving() as mock:
        columns = [
            [*under_faults(mock, tool, options.python), after_kill(mock, tool, options.python)]
            for tool in options.tools
        ]
    table.header("Fault", *options.tools)
    for cells in zip([*FAULTS, "`kill -9` and restart"], *columns, strict=True):
        table.row(*cells)
    print(
        f"\nOne sample whose {METRIC} is {EXPECTED[METRIC]:.2f}; in brackets, the calls made. "
        f"A fault lasts unless its row says otherwise. The kill comes {SETTLING} s after the "
        f"{REPLIES_BEFORE_KILL}th reply for {KILLED_SAMPLES} samples, and the same command is then "
        "run again; the calls are those of the second run. For that row the peers' caches, which "
        "they do not read by default, are switched on."
    )
