"""What a stopped run may and may not do next."""

import errno
import os
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from ragsynth.store import store
from tests.support.model_server import Raw
from tests.support.samples import sample, samples

FAITHFULNESS = ("--metrics", "faithfulness")


def test_a_version_that_failed_to_commit_is_not_the_newest_set(cli, write_jsonl, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left")

    path = write_jsonl([{"question": "Why?"}])
    cli("import", path, "--name", "set")
    with monkeypatch.context() as patched:
        patched.setattr(store, "write_table", full)
        run_id = cli.json("import", path, "--name", "set", code=3)["run_id"]

    assert cli.json("export", "set", "set.csv")["rows"] == 1
    assert cli.json("resume", run_id)["version"] == 2


def test_saved_replies_can_be_scored_with_other_settings(cli, rag, model):
    model.script = lambda asked: Raw("No such model.", status=404)
    stopped = cli("evaluate", "--target", rag.url, "--json", code=2)
    run_id = stopped.json["run_id"]
    assert f"ragsynth score {run_id}" in stopped.stderr

    assert cli.json("score", run_id, "--metrics", "fast")["dataset"] == "set"
    assert len(rag.received) == 12
    assert "evaluate" in cli("resume", run_id, "--target", rag.url + "other", code=2).stderr


def test_a_resume_cannot_slip_past_a_cap_with_an_unknown_price(cli, model, write_jsonl):
    run_id = cli.json("score", write_jsonl(samples(2)), "--max-calls", 0, code=3)["run_id"]

    assert "unknown" in cli("resume", run_id, "--max-cost", 1, code=2).stderr
    assert model.asked == []


def test_one_cap_covers_both_sides_of_a_rescore(cli, model, write_jsonl):
    runs = [
        cli.json("score", write_jsonl([sample(1, response=text)]), *FAITHFULNESS)["run_id"]
        for text in ("One answer.", "Another answer.")
    ]
    model.asked.clear()
    cli("compare", *runs, "--rescore", "--no-cache", "--max-calls", 3, code=3)

    assert len(model.asked) == 3


def test_a_reply_cut_off_by_a_cap_is_not_kept(cli, model, write_jsonl, monkeypatch):
    monkeypatch.setenv("RAGSYNTH_PRICES", '{"openai/scripted": {"input": 1}}')
    monkeypatch.setenv("RAGSYNTH_EMBEDDER", "local")
    model.script = lambda asked: Raw("{", "length") if "max_tokens" in asked.body else None
    path = write_jsonl(samples(1))
    cli("score", path, *FAITHFULNESS, "--max-cost", 1, code=3)

    assert cli.json("score", path, *FAITHFULNESS)["estimates"][0]["mean"] == 0.5


def test_a_wrong_key_stops_a_build_that_is_checking_one_by_one(cli, model, corpus):
    def script(asked):
        if asked.step == "verify":
            return Raw("?") if len(asked.material["items"]) > 1 else Raw("Bad key.", status=401)
        return None

    model.script = script
    assert "API key" in cli("build", corpus, "--size", 2, "--mix", "factoid=1", code=3).stderr


def test_a_resumed_monitor_still_alerts(cli, model, write_jsonl):
    log = write_jsonl([sample(n, timestamp=datetime.now(UTC).isoformat()) for n in range(12)])
    run_id = cli.json("monitor", log, "--share", 1, "--max-calls", 1, code=3)["run_id"]

    assert "0.50" in cli("resume", run_id, code=1).stderr


def test_work_left_empty_by_a_power_cut_is_passed_over(cli, tmp_path):
    (tmp_path / "outputs/work/cut").mkdir(parents=True)
    (tmp_path / "outputs/work/cut/run.jsonl").touch()

    assert cli.json("runs") == []


@pytest.mark.parametrize(("query", "code"), [("FROM range(3)", 0), ("FROM nowhere", 2)])
def test_a_closed_pipe_leaves_the_exit_code_alone(tmp_path, query, code):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "ragsynth", "sql", query]

    assert subprocess.run(command, stdout=writer, stderr=writer, cwd=tmp_path).returncode == code
    os.close(writer)
