"""Several machines and one store. A machine is a process with its own folder and cache."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import boto3
import pytest

import ragsynth
from ragsynth.errors import InputError, Stopped
from ragsynth.settings.places import place_of
from ragsynth.store import lease
from ragsynth.store.bucket import Bucket
from ragsynth.store.store import Store
from tests.support.rag_server import JsonServer, knowing
from tests.support.samples import samples

GOLDENS = [
    {"user_input": row["user_input"], "reference": row["reference"]}
    | {"reference_contexts": [row["reference"]]}
    for row in samples(24)
]


@pytest.fixture
def machine(tmp_path):
    started = []

    def start(name, *arguments):
        (home := tmp_path / name).mkdir(exist_ok=True)
        started.append(
            subprocess.Popen(
                [sys.executable, "-m", "ragsynth", *map(str, arguments), "--json"],
                cwd=home,
                env=os.environ | {"XDG_CACHE_HOME": str(home), "RAGSYNTH_BATCH_SIZE": "4"},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def ended(process, code=0):
    out, errors = process.communicate(timeout=240)
    assert process.returncode == code, errors
    return json.loads(out)


def test_four_machines_at_once_and_one_killed_leave_each_row_once(
    cli, outputs, machine, write_jsonl
):
    file = write_jsonl(GOLDENS)
    cli("import", file, "--name", "set")
    stuck, go_on, knows = threading.Event(), threading.Event(), knowing(GOLDENS)

    def slow(body):
        if body["question"] == GOLDENS[13]["user_input"] and not stuck.is_set():
            stuck.set()
            go_on.wait()
        return knows(body)

    with JsonServer(knows) as quick, JsonServer(slow) as halting:
        evaluate = "evaluate", "set@1", "--metrics", "fast", "--target"
        victim = machine("a", *evaluate, halting.url, "--label", "killed")
        others = [machine("b", *evaluate, quick.url)]
        others += [machine(name, "import", file, "--name", "set") for name in "cd"]
        assert stuck.wait(240)
        [run_id] = cli.column("SELECT run_id FROM runs WHERE label = 'killed'")
        assert "still running" in ended(machine("e", "resume", run_id), 2)["error"]
        victim.kill()
        victim.wait()
        go_on.set()
        assert sorted(ended(each)["version"] for each in others) == [1, 2, 3]
        assert ended(machine("e", "resume", run_id))["status"] == "complete"

    assert len(halting.received) <= 24 + 4
    assert cli.column("SELECT status FROM runs") == ["complete"] * 5
    for view, runs in (("replies", 2), ("goldens", 3)):
        counts = cli.column(f"SELECT count(*) FROM {view} GROUP BY run_id, golden_id")
        assert counts == [1] * 24 * runs
    assert cli.column(
        "SELECT DISTINCT count(*) FROM scores GROUP BY run_id, golden_id, metric"
    ) == [1]
    assert Store(place_of(outputs)).files.entries("work", deep=True) == []


def test_each_claim_gets_a_number_of_its_own(outputs):
    with ThreadPoolExecutor(8) as pool:
        claims = pool.map(
            lambda n: Store(place_of(outputs)).claim_version("set", f"r{n}"), range(8)
        )
        numbers = list(claims)

    assert sorted(numbers) == list(range(1, 9))
    assert Store(place_of(outputs)).claim_version("set", "r3") == numbers[3]


def test_a_run_that_stopped_at_its_cap_resumes_and_pays_for_nothing_twice(
    cli, outputs, model, write_jsonl
):
    run_id = cli.json("score", write_jsonl(samples(4)), "--max-calls", 5, code=3)["run_id"]
    cli("resume", run_id)

    bodies = [json.dumps(asked.body) for asked in model.asked]
    assert len(bodies) == len(set(bodies)) > 5
    assert cli.column("SELECT count(*) FROM llm_calls WHERE step != 'embed' AND NOT cached") == [
        len(bodies)
    ]
    assert "nothing to resume" in cli("resume", run_id, code=2).stderr


def test_a_holder_that_was_taken_for_dead_cannot_commit(bucket, monkeypatch):
    monkeypatch.setattr(lease, "_BEAT", 3600)
    monkeypatch.setattr(lease, "_SILENCE", 1)
    asleep, other = (Store(bucket).work("run") for _ in "ab")

    with asleep.held(), other.held():
        other.require_held()
        with pytest.raises(Stopped, match="taken over"):
            asleep.require_held()


def test_a_file_is_fetched_once(cli, bucket, write_jsonl, tmp_path):
    cli("import", write_jsonl(GOLDENS), "--name", "set", "--outputs", bucket)
    ragsynth.sql("FROM goldens", outputs=bucket)
    [copy] = tmp_path.glob("machine/ragsynth/s3/*/goldens/*/*")
    before = copy.stat()

    assert len(ragsynth.sql("FROM goldens", outputs=bucket)) == 24
    assert (copy.stat().st_ino, copy.stat().st_mtime) == (before.st_ino, before.st_mtime)
    copy.write_bytes(b"cut short by a power cut")
    assert len(ragsynth.sql("FROM goldens", outputs=bucket)) == 24


def test_a_corpus_in_a_bucket_is_remembered_by_its_url(cli, bucket, model, corpus):
    name, s3 = bucket.removeprefix("s3://"), boto3.Session().client("s3")
    for path in corpus.iterdir():
        s3.put_object(Bucket=name, Key=f"docs/手引き #1+%/{path.name}", Body=path.read_bytes())
    s3.put_object(Bucket=name, Key="docs/empty/", Body=b"")
    where = "--outputs", f"{bucket}/docs/store"
    made = cli.json("build", f"{bucket}/docs/", "--size", 12, "--mix", "factoid=1", *where)
    s3.delete_object(Bucket=name, Key="docs/手引き #1+%/doc00.md")

    assert made["corpus"] == f"{bucket}/docs"
    assert cli.json("refresh", "default", "--no-top-up", *where)["size"] == 11
    read = cli.column("SELECT doc_id FROM documents WHERE is_current AND status = 'read'", *where)
    assert sorted(read) == [f"手引き #1+%/doc{n:02}.md" for n in range(1, 12)]


def test_another_checkout_finds_the_corpus_by_its_relative_path(
    cli, outputs, rag, corpus, tmp_path, monkeypatch
):
    (tmp_path / "checkout").mkdir()
    monkeypatch.chdir(tmp_path / "checkout")
    shutil.move(corpus, tmp_path / "away")
    assert "not on this machine" in cli("refresh", "set", code=2).stderr

    shutil.move(tmp_path / "away", tmp_path / "checkout" / "corpus")
    assert cli.json("refresh", "set")["size"] == 12


def test_a_missing_bucket_or_key_is_one_message(bucket, monkeypatch, tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        ragsynth.sql("FROM runs", outputs=f"{bucket}-not/x")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    monkeypatch.setenv("AWS_PROFILE", "team")
    with pytest.raises(InputError, match="no AWS credentials"):
        ragsynth.sql("FROM runs", outputs=bucket)

    keys = "aws_access_key_id = dummy\naws_secret_access_key = dummy-0123456789"
    (tmp_path / "credentials").write_text(f"[team]\n{keys}")
    assert ragsynth.sql("FROM runs", outputs=bucket).empty


@pytest.fixture
def published(bucket, monkeypatch, s3_url):
    if "TEST_S3_URL" in os.environ:
        pytest.skip("only moto has CloudWatch")
    monkeypatch.setenv("RAGSYNTH_OUTPUTS", bucket)
    monkeypatch.setenv("RAGSYNTH_CLOUDWATCH_NAMESPACE", bucket[5:])

    def most(metric, job="evaluate"):
        found = (
            boto3.Session()
            .client("cloudwatch")
            .get_metric_statistics(
                Namespace=bucket[5:],
                MetricName=metric,
                Dimensions=[{"Name": "Job", "Value": job}],
                StartTime=time.time() - 3600,
                EndTime=time.time() + 3600,
                Period=7200,
                Statistics=["Maximum"],
            )
        )
        return max((point["Maximum"] for point in found["Datapoints"]), default=None)

    return most


def test_the_gate_pins_passes_fails_and_alerts_without_prefect(cli, published, rag, monkeypatch):
    with JsonServer(lambda body: {}) as hook:
        monkeypatch.setenv("RAGSYNTH_WEBHOOK", hook.url)
        gate = "evaluate", "--gate", "--target", rag.url, "--label", "weekly"
        assert "now the baseline" in cli(*gate).stdout
        assert cli.json(*gate)["comparison"]["failed"] is False
        assert (published("Regression"), published("faithfulness"), hook.received) == (0, 1, [])

        rag.reply = lambda body: {"answer": "Soup.", "contexts": ["The canteen serves soup."]}
        assert cli.json(*gate, code=1)["report"].startswith("s3://")
        assert (published("Regression"), published("Failure")) == (1, 0)
        [pinned] = cli.column("SELECT run_id FROM baselines")
        monkeypatch.setenv("RAGSYNTH_SEED", "x")
        cli(*gate, code=2)

    regressed, failed = (message["text"] for message in hook.received)
    assert f"weekly regressed against {pinned}" in regressed
    assert "Setting 'seed'" in failed and published("Failure") == 1


def test_the_daily_jobs_read_a_bucket_and_publish(cli, published, bucket, rag):
    for hour, rows in enumerate((samples(24)[:12], samples(24)[12:])):
        with Bucket(bucket).writing(f"traffic/{hour}.jsonl") as file:
            file.writelines(
                json.dumps(r | {"timestamp": time.time()}).encode() + b"\n" for r in rows
            )
    cli("evaluate", "--target", rag.url)

    assert cli.json("monitor", f"{bucket}/traffic", "--share", 1, code=1)["n_sampled"] == 24
    cli("prune", "--older-than", 90)
    assert (published("faithfulness", "monitor"), published("Alert", "monitor")) == (0.5, 1)
    assert 0 < published("DaysSinceRun") < 1
