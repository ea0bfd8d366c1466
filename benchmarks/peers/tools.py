"""How each tool is started on a job, and how its scores are read back and checked."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

from benchmarks.peers.jobs import CONCURRENCY, EMBEDDER, JUDGE, Job, Scores
from benchmarks.peers.processes import environment
from benchmarks.peers.workload import write_rows

COMPARED = ("ragsynth", "ragas", "deepeval")
LOCAL_EMBEDDER = "ragsynth-local-embedder"
TOOLS = (*COMPARED, LOCAL_EMBEDDER)
RAGSYNTH = [sys.executable, "-m", "ragsynth"]
SCORES_QUERY = "SELECT metric, status, value, reason FROM scores"
_TOLERANCE = 1e-5


def command_for(tool: str, job: Job, folder: Path, python: str) -> list[str]:
    """ragsynth's is the command that a user types. It needs `variables_for(job)`."""
    if tool.startswith("ragsynth"):
        return [*RAGSYNTH, *score_arguments(job, local_embedder=tool == LOCAL_EMBEDDER)]
    return driver_for(tool, [job], folder, python)


def driver_for(tool: str, jobs: list[Job], folder: Path, python: str) -> list[str]:
    listed = write_rows(folder / "jobs.jsonl", map(vars, jobs))
    interpreter = sys.executable if tool == "ragsynth" else python
    return [interpreter, "-m", f"benchmarks.peers.drive_{tool}", str(listed)]


def score_arguments(job: Job, *, local_embedder: bool = False) -> list[str]:
    return [
        *("score", job.samples, "--metrics", ",".join(job.metrics)),
        *("--judge", f"openai/{JUDGE}", "--concurrency", str(CONCURRENCY)),
        *("--embedder", "local" if local_embedder else f"openai/{EMBEDDER}"),
    ]


def variables_for(job: Job) -> dict[str, str]:
    return {"OPENAI_BASE_URL": job.url, "RAGSYNTH_TIMEOUT": str(job.timeout)}


def scores_of(tool: str, folder: Path) -> Scores:
    if not tool.startswith("ragsynth"):
        return driven_scores(folder)[0]
    command = [*RAGSYNTH, "sql", SCORES_QUERY, "--json"]
    printed = subprocess.check_output(command, cwd=folder, env=environment(), timeout=300)
    return scores_from(json.loads(printed))


def driven_scores(folder: Path) -> list[Scores]:
    return json.loads((folder / "scores.json").read_text())


def scores_from(rows: Scores) -> Scores:
    names = {"judge_failed": "marked failed"}
    return [
        row
        if row["status"] == "scored"
        else row | {"failed": names.get(row["status"], row["status"])}
        for row in rows
    ]


def is_right(score: dict, expected: float | None) -> bool:
    """With no expected value, any score will do."""
    if "failed" in score:
        return False
    value = score["value"]
    return 0 <= value <= 1 if expected is None else abs(value - expected) < _TOLERANCE


def require_right(tool: str, scores: Scores, expected: dict[str, float | None], count: int) -> None:
    """A time means nothing if the work was not done."""
    wrong = [score for score in scores if not is_right(score, expected[score["metric"]])]
    if wrong:
        raise SystemExit(f"{tool} gave {len(wrong)} wrong scores, such as {wrong[0]}")
    given = Counter(score["metric"] for score in scores)
    if given != dict.fromkeys(expected, count):
        raise SystemExit(f"{tool} gave {dict(given)} scores for {count} samples")
