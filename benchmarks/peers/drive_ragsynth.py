"""ragsynth's command line, several times in one process, so that it starts only once."""

import json
import tempfile

from typer.testing import CliRunner

from benchmarks.peers.jobs import Job, Scores, work
from benchmarks.peers.tools import SCORES_QUERY, score_arguments, scores_from, variables_for
from ragsynth.cli import app


def score_job(job: Job) -> Scores:
    runner = CliRunner(env=variables_for(job))
    store = ["--outputs", tempfile.mkdtemp(dir=".")]  # empty, so nothing is cached
    done = runner.invoke(app, [*score_arguments(job), *store])

    def sql(query: str) -> Scores:
        return json.loads(runner.invoke(app, ["sql", query, "--json", *store]).stdout)

    if sql("SELECT status FROM runs") == [{"status": "stopped"}]:
        return [
            {"metric": name, "failed": "stopped", "reason": done.stderr} for name in job.metrics
        ]
    crashed = [
        {"metric": name, "failed": "exception", "reason": done.stderr} for name in job.metrics
    ]
    return scores_from(sql(SCORES_QUERY)) or crashed


if __name__ == "__main__":
    work(score_job)
