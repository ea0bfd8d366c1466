"""Real processes, really killed."""

import errno
import os
import signal
import subprocess
import sys
import threading

import pytest

from tests.support.samples import samples

ROWS = "SELECT * EXCLUDE (run_id) FROM scores"
CONCURRENCY = 4


def start(*arguments):
    # A background job inherits an ignored Ctrl-C, which a terminal's does not.
    code = "import signal as s; s.signal(2, s.default_int_handler); import ragsynth.__main__"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 3)])
def test_a_killed_run_resumes_to_the_rows_of_an_unbroken_one(
    cli, model, write_jsonl, monkeypatch, sent, code
):
    monkeypatch.setenv("RAGSYNTH_BATCH_SIZE", "5")
    path = write_jsonl(samples(30))
    cli("score", path, "--outputs", "whole")
    model.asked.clear()
    reached, go_on = threading.Event(), threading.Event()

    def hold(asked):
        if len(model.asked) >= 60:
            reached.set()
            go_on.wait()

    model.script = hold
    process = start("score", path, "--concurrency", CONCURRENCY)
    assert reached.wait(120)
    [run] = cli.sql("FROM runs")
    assert run["status"] == "running"
    assert "still running" in cli("resume", run["run_id"], code=2).stderr
    process.send_signal(sent)
    go_on.set()
    _, stderr = process.communicate(timeout=60)

    assert (process.returncode, "Traceback" in stderr) == (code, False)
    assert (cli.column("SELECT status FROM runs"), cli.sql(ROWS)) == (["stopped"], [])
    cli("resume", run["run_id"])
    assert cli.sql(ROWS) == cli.sql(ROWS, "--outputs", "whole")
    assert 120 <= len(model.asked) <= 120 + (CONCURRENCY if sent == signal.SIGKILL else 0)


def test_a_disk_that_fills_at_any_write_loses_nothing(cli, model, write_jsonl, monkeypatch):
    arguments = "score", write_jsonl(samples(2)), "--metrics", "context_recall"
    cli(*arguments, "--outputs", "whole")
    replace, room = os.replace, 0

    def limited(*paths):
        nonlocal room
        if (room := room - 1) < 0:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        replace(*paths)

    for writes in range(11):
        where = "--outputs", f"full{writes}"
        room = writes
        with monkeypatch.context() as patched:
            patched.setattr(os, "replace", limited)
            done = cli(*arguments, *where, "--json", code=3)
        assert "No space left" in done.stderr
        assert cli.sql("FROM runs WHERE status = 'complete'", *where) == cli.sql(ROWS, *where) == []
        if run_id := done.json["run_id"]:
            cli("resume", run_id, *where)
            assert cli.sql(ROWS, *where) == cli.sql(ROWS, "--outputs", "whole")
        else:
            assert writes < 3  # the run had not begun


def test_two_processes_write_to_one_store_while_it_is_read(cli, write_jsonl):
    rows = [{"question": f"Why {n}?", "answer": "So."} for n in range(2000)]
    processes = [start("import", write_jsonl(rows, f"{n}.jsonl"), "--name", "set") for n in (1, 2)]
    seen = set()
    while any(process.poll() is None for process in processes):
        seen |= set(cli.column("SELECT count(*) FROM goldens"))

    assert [process.wait() for process in processes] == [0, 0]
    assert seen <= {0, 2000, 4000}
    assert sorted(cli.column("SELECT DISTINCT version FROM goldens")) == [1, 2]
