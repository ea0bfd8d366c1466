"""How ragsynth's time and memory grow with the samples, against a mock with no latency.

Linux counts a parent's memory into its child's peak, so this module imports nothing heavy.
"""

from argparse import Namespace

from benchmarks.peers import table
from benchmarks.peers.jobs import Job
from benchmarks.peers.mock import Mock, serving
from benchmarks.peers.processes import Spent, run, scratch
from benchmarks.peers.tools import RAGSYNTH, command_for, require_right, scores_of, variables_for
from benchmarks.peers.workload import EXPECTED, FAST_EXPECTED, write_samples


def judged(mock: Mock, size: int) -> Spent:
    with scratch() as folder:
        samples = write_samples(folder / "samples.jsonl", size)
        job = Job(mock.open("scale", "ragsynth"), str(samples), [*EXPECTED])
        command = command_for("ragsynth", job, folder, "")
        spent = run(command, folder, 300 + size, **variables_for(job))
        require_right("ragsynth", scores_of("ragsynth", folder), EXPECTED, size)
    return spent


def fast(size: int) -> Spent:
    with scratch() as folder:
        samples = write_samples(folder / "samples.jsonl", size, with_reference_contexts=True)
        spent = run([*RAGSYNTH, "score", str(samples), "--metrics", "fast"], folder, 300 + size)
        require_right("ragsynth", scores_of("ragsynth", folder), FAST_EXPECTED, size)
    return spent


def show(metrics: str, size: int, spent: Spent) -> Spent:
    times = f"{spent.wall:.1f} s", f"{spent.cpu:.1f} s"
    table.row(metrics, f"{size:,}", *times, f"{spent.megabytes:,.0f} MB")
    return spent


def main(options: Namespace) -> None:
    least, *larger = sorted(options.sizes)
    table.header("Metrics", "Samples", "Wall time", "CPU time", "Peak RSS")
    show("fast", least, fast(least))
    with serving() as mock:
        base = show("the four", least, judged(mock, least))
        for size in larger:
            spent = show("the four", size, judged(mock, size))
            ratios = (size / least, *(vars(spent)[name] / was for name, was in vars(base).items()))
            table.row(f"ratio to {least:,}", *(f"{ratio:.2f}" for ratio in ratios))
