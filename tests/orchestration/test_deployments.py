"""The deployments, through `ragsynth up`: a real Prefect server and worker, and real Dask."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
import uuid
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from ragsynth.orchestration.deploying import is_ready
from ragsynth.pipeline.workspace import write_workspace
from tests.support.model_server import ModelServer, Raw
from tests.support.rag_server import JsonServer, knowing
from tests.support.samples import sample

HERE = Path(__file__).parent
MANUAL = (HERE.parents[1] / "docs" / "prefect.md").read_text()
PATIENCE = 240
SETTINGS = """
llm = "openai/scripted"
judge = "openai/scripted"
embedder = "openai/scripted-embedder"
webhook = "${ALERTS}"
batch_size = 4
"""
SAME_IN_BOTH = {
    "documents": "",
    "chunks": "",
    "goldens": "",
    "evidence": "",
    "rejects": "",
    "quality": "",
    "replies": ", latency_ms",
    "scores": "",
    "verdicts": "",
    "diagnoses": "",
    "metric_history": ", started_at",
    "llm_calls": "",
}


def until(probe):
    deadline = time.monotonic() + PATIENCE
    while not (found := probe()):
        assert time.monotonic() < deadline
        time.sleep(0.3)
    return found


class Patient(httpx.HTTPTransport):
    """A busy Prefect server on SQLite fails a request now and then; its own client asks again."""

    def handle_request(self, request):
        def answered():
            response = super(Patient, self).handle_request(request)
            response.read()
            return response.status_code < 500 and response

        return until(answered)


def stop(process):
    process.terminate()
    process.wait(60)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    write_workspace(folder)
    (folder / "ragsynth.toml").write_text(SETTINGS)
    with ExitStack() as cleanup:
        model = cleanup.enter_context(ModelServer())
        cleanup.callback(model.shutdown)
        hook = cleanup.enter_context(JsonServer(lambda body: {}))
        env = {k: v for k, v in os.environ.items() if not k.startswith(("RAGSYNTH_", "PREFECT_"))}
        env |= {
            "PREFECT_HOME": str(folder / ".prefect"),
            "PREFECT_WORKER_QUERY_SECONDS": "1",
            "PREFECT_SERVER_UI_ENABLED": "false",
            "OPENAI_API_BASE": model.url,
            "OPENAI_API_KEY": "sk-test-0123456789abcdef",
            "ALERTS": hook.url,
        }

        def start(*arguments, stdout=None, stderr=None, cwd=folder, **more):
            command = [sys.executable, *map(str, arguments)]
            process = subprocess.Popen(
                command, cwd=cwd, env=env | more, stdout=stdout, stderr=stderr, text=True
            )
            cleanup.callback(stop, process)
            return process

        up = start("-m", "ragsynth", "up", "--port", 0, "--json", stdout=subprocess.PIPE)
        env["PREFECT_API_URL"] = json.loads("".join(up.stdout.readline() for _ in range(3)))[
            "api_url"
        ]
        api = cleanup.enter_context(
            httpx.Client(base_url=env["PREFECT_API_URL"], timeout=60, transport=Patient())
        )
        yield SimpleNamespace(api=api, folder=folder, hook=hook, model=model, start=start)


def run(site, deployment, **parameters):
    """The state in which the flow run ends, and its id."""
    found = site.api.get(f"/deployments/name/{deployment}").json()
    asked = {"parameters": json.loads(json.dumps(parameters, default=str))}
    asked["idempotency_key"] = uuid.uuid4().hex
    made = site.api.post(f"/deployments/{found['id']}/create_flow_run", json=asked)
    assert made.is_success, made.text
    made = made.json()

    def ended():
        state = site.api.get(f"/flow_runs/{made['id']}").json()["state"]
        return state["type"] in ("COMPLETED", "FAILED", "CRASHED") and state["type"]

    return until(ended), made["id"]


def made_by(site, kind, flow_run):
    asked = {"flow_runs": {"id": {"any_": [flow_run]}}}
    return site.api.post(f"/{kind}/filter", json=asked).json()


def shows_tasks(site, flow_run, names):
    """Task runs reach the server a little after their flow has ended."""
    until(lambda: {task["name"] for task in made_by(site, "task_runs", flow_run)} >= names)


def documented_tasks(flow):
    [line] = (line for line in MANUAL.splitlines() if line.startswith(f"| `{flow}` |"))
    return set(re.findall(r"`([\w-]+)`", line)[1:])


def rows(cli, view, outputs, where=""):
    query = f"SELECT * EXCLUDE (run_id{SAME_IN_BOTH[view]}) FROM {view} {where} ORDER BY ALL"
    return cli.sql(query, "--outputs", outputs)


def test_flows_write_the_rows_that_the_command_line_does(
    site, cli, model, corpus, tmp_path, monkeypatch
):
    monkeypatch.setenv("RAGSYNTH_BATCH_SIZE", "4")
    cli("build", corpus, "--name", "set", "--size", 10, "--outputs", "cli")
    store = tmp_path / "flow"
    with JsonServer(knowing(cli.sql("FROM goldens", "--outputs", "cli"))) as rag:
        cli("evaluate", "set", "--target", rag.url, "--outputs", "cli")
        built = run(site, "build-golden-set/default", corpus=corpus, name="set", outputs=store)
        scored = run(site, "evaluate-rag/default", name="set", target=rag.url, outputs=store)

    assert (built[0], scored[0]) == ("COMPLETED", "COMPLETED")
    for view in SAME_IN_BOTH:
        assert rows(cli, view, "flow") == rows(cli, view, "cli"), view
    assert len(rows(cli, "scores", "flow")) == 60
    assert [a["key"] for a in made_by(site, "artifacts", built[1])] == ["ragsynth-quality"]
    assert "ragsynth-metrics" in [a["key"] for a in made_by(site, "artifacts", scored[1])]
    building, evaluating = map(documented_tasks, ("build-golden-set", "evaluate-rag"))
    assert len(building) >= 5 and len(evaluating) >= 3
    shows_tasks(site, built[1], building)
    shows_tasks(site, scored[1], evaluating)


def test_the_weekly_run_alerts_once_when_the_system_breaks(site, cli, rag, tmp_path):
    parameters = {"target": rag.url, "outputs": tmp_path / "outputs", "refresh": True}
    site.hook.received.clear()
    assert run(site, "evaluate-rag/weekly", **parameters)[0] == "COMPLETED"
    [pinned] = cli.column("SELECT run_id FROM baselines")
    assert site.hook.received == []

    perfect = rag.reply
    rag.reply = lambda body: perfect(body) | {"contexts": ["The canteen serves soup."]}
    state, flow_run = run(site, "evaluate-rag/weekly", **parameters)

    assert state == "FAILED"
    [alert] = site.hook.received
    assert "context_recall" in alert["text"]
    assert cli.column("SELECT run_id FROM baselines") == [pinned]
    assert "ragsynth-comparison" in [a["key"] for a in made_by(site, "artifacts", flow_run)]
    asked = {"filter": {"event": {"name": ["ragsynth.regression"]}}}
    assert len(until(lambda: site.api.post("/events/filter", json=asked).json()["events"])) == 1
    weekly = site.api.get("/deployments/name/evaluate-rag/weekly").json()
    assert weekly["schedules"][0]["schedule"]["cron"] == "0 6 * * 1"
    assert not weekly["schedules"][0]["active"]  # this workspace names no target


def test_a_weekly_run_that_cannot_finish_alerts_too(site, tmp_path):
    site.hook.received.clear()

    assert run(site, "evaluate-rag/weekly", outputs=tmp_path)[0] == "FAILED"
    [alert] = site.hook.received
    assert "no golden set" in alert["text"]


def test_bad_settings_and_a_crash_alert_too(site, rag, tmp_path):
    (config := tmp_path / "bad.toml").write_text(SETTINGS + "jugde = [")
    site.hook.received.clear()
    assert run(site, "monitor-rag/daily", config=config)[0] == "FAILED"
    [alert] = site.hook.received
    assert "not valid TOML" in alert["text"]

    (site.folder / "dying.py").write_text("import os\ndef ask(question): os._exit(9)")
    site.hook.received.clear()
    ended = run(site, "evaluate-rag/weekly", target="dying:ask", outputs=tmp_path / "outputs")
    assert ended[0] == "CRASHED"
    assert "Crashed" in until(lambda: site.hook.received)[0]["text"]


def test_a_schedule_is_ready_once_it_has_its_settings(cli, tmp_path):
    assert is_ready({"target": "http://127.0.0.1:1/"}) == is_ready({"log": "."}) == {"ready": True}
    assert is_ready({}) == is_ready({"log": "none.jsonl"}) == {"ready": False}


def test_the_daily_monitor_alerts(site, write_jsonl, tmp_path):
    now = datetime.now(UTC).isoformat()
    log = write_jsonl([sample(n, timestamp=now) for n in range(40)])
    config = tmp_path / "monitor.toml"
    config.write_text(SETTINGS.replace("= 4", "= 50") + "[monitor]\nshare = 1")
    site.hook.received.clear()

    assert run(site, "monitor-rag/daily", log=log, outputs=tmp_path, config=config)[0] == "FAILED"
    [alert] = site.hook.received
    assert "0.50" in alert["text"]


@pytest.fixture
def refused_once(site):
    """The model refuses its sixth call, which ends a flow's first try."""
    site.model.asked.clear()
    site.model.script = lambda asked: (
        Raw("Bad key.", status=401) if any(asked is a for a in site.model.asked[5:6]) else None
    )
    yield
    site.model.script = lambda asked: None


def repeated(model):
    """Returns the numbers of the calls that were made again later."""
    bodies = [asked.body for asked in model.asked]
    return [at for at, body in enumerate(bodies) if body in bodies[at + 1 :]]


def test_the_manuals_own_step_drops_candidates_and_its_retry_carries_on_with_dask(
    site, cli, corpus, tmp_path, refused_once
):
    [example] = re.findall(r"```python\n(.*?)```", MANUAL, re.S)
    product = (corpus / "doc00.md").read_text().split()[1]
    call = f"build_without({str(corpus)!r}, {product!r}, size=12)"
    variables = {"RAGSYNTH_OUTPUTS": str(tmp_path / "outputs"), "RAGSYNTH_CACHE": "false"}
    flow = site.start("-c", f"{example}\n{call}", RAGSYNTH_RUNNER="dask", **variables)

    assert flow.wait(PATIENCE) == 0
    assert cli.column("SELECT status FROM runs") == ["complete"]
    assert repeated(site.model) == [5]
    kept = cli.column("SELECT user_input FROM goldens")
    assert [product in question for question in kept] == [False] * 12
    left_out = cli.column("SELECT user_input FROM rejects WHERE filter = 'flow'")
    assert {product in question for question in left_out} == {True}


def test_a_retried_evaluation_repeats_no_question_and_no_call(
    site, cli, rag, tmp_path, refused_once
):
    flow = evaluate_on(site, "threads", rag, tmp_path / "outputs", 1, RAGSYNTH_CACHE="false")

    assert flow.wait(PATIENCE) == 0
    assert cli.column("SELECT status FROM runs WHERE kind = 'evaluate'") == ["complete"]
    assert len(rag.received) == 12
    assert repeated(site.model) == [5]


def test_the_flows_of_the_first_release_still_run(site, cli, rag, corpus, write_jsonl, tmp_path):
    """`init` copied these flows into workspaces, so the copies in released/ are never edited."""
    log = write_jsonl([sample(n, timestamp=datetime.now(UTC).isoformat()) for n in range(2)])
    code = f"""
from build_golden_set import build_golden_set
from evaluate_rag import evaluate_rag
from monitor_rag import monitor_rag

evaluate_rag("set", {rag.url!r}, refresh=True, gate=True)
build_golden_set({str(corpus)!r}, "other", 4)
monitor_rag({str(log)!r})
"""
    (corpus / "doc00.md").unlink()  # so that there is something to refresh
    rag.reply = lambda body: {"answer": "Soup.", "contexts": ["The canteen serves soup."]}
    shutil.copytree(HERE / "released", tmp_path, dirs_exist_ok=True)
    (tmp_path / "ragsynth.toml").write_text(SETTINGS + "[monitor]\nshare = 1")
    flow = site.start("-c", code, cwd=tmp_path, stderr=subprocess.PIPE)
    said = flow.communicate(timeout=PATIENCE)[1]

    assert flow.returncode == 0, said
    assert said.count("4 of 4 goldens") == 1
    complete = cli.column("SELECT kind FROM runs WHERE status = 'complete' ORDER BY started_at")
    assert complete == ["build", "refresh", "evaluate", "build", "monitor"]
    assert len(cli.sql("FROM baselines")) == 1


def evaluate_on(site, runner, rag, outputs, retries=0, **variables):
    call = f"evaluate_rag.with_options(retries={retries})(target={rag.url!r})"
    variables |= {"RAGSYNTH_RUNNER": runner, "RAGSYNTH_OUTPUTS": str(outputs)}
    return site.start("-c", f"from flows.evaluate_rag import evaluate_rag; {call}", **variables)


def test_two_dask_workers_give_the_same_rows_though_one_is_killed(site, cli, rag, tmp_path):
    local = cli.json("evaluate", "--target", rag.url)["run_id"]
    address = tmp_path / "scheduler.json"
    dask = "--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", address
    scheduler = site.start(
        "-m", "dask", "scheduler", "--port", 0, "--dashboard-address", "127.0.0.1:0", *dask
    )
    (elsewhere := tmp_path / "another" / "machine").mkdir(parents=True)
    worker = "-m", "dask", "worker", "--no-nanny", "--nthreads", 1, *dask
    workers = [site.start(*worker, cwd=elsewhere, PREFECT_API_URL="") for _ in "ab"]
    url = json.loads(until(lambda: address.exists() and address.read_text()))["address"]
    both_busy, go_on = threading.Event(), threading.Event()
    site.model.asked.clear()

    def hold(asked):
        if len(site.model.asked) > 4:  # more than the one batch that a worker takes
            both_busy.set()
        go_on.wait()

    site.model.script = hold
    # This path leads to the store only from the flow's folder.
    flow = evaluate_on(site, url, rag, os.path.relpath(tmp_path / "outputs", site.folder))
    until(lambda: both_busy.is_set() or flow.poll() is not None)
    workers[0].kill()
    go_on.set()

    assert flow.wait(PATIENCE) == 0
    for view in ("replies", "scores", "verdicts"):
        on_dask = rows(cli, view, "outputs", f"WHERE run_id != '{local}'")
        assert on_dask == rows(cli, view, "outputs", f"WHERE run_id = '{local}'")
    assert 48 < len(site.model.asked) <= 48 + 4
    assert list(elsewhere.parent.rglob("*")) == [elsewhere]
    stop(workers[1])
    stop(scheduler)


def test_a_cap_holds_across_a_local_dask_cluster(site, cli, rag, tmp_path):
    site.model.asked.clear()
    flow = evaluate_on(site, "dask", rag, tmp_path / "outputs", RAGSYNTH_MAX_CALLS="7")

    assert flow.wait(PATIENCE) == 1
    assert len(site.model.asked) <= 7
    [stopped] = cli.sql("FROM runs WHERE status = 'stopped'")
    assert "cap of 7 calls" in stopped["reason"]


def test_a_cancel_reaches_the_dask_workers(site, cli, rag, tmp_path):
    reached, go_on = threading.Event(), threading.Event()
    site.model.asked.clear()
    site.model.script = lambda asked: reached.set() or (go_on.wait() and None)
    flow = evaluate_on(site, "dask", rag, tmp_path / "outputs", RAGSYNTH_CONCURRENCY="2")
    assert reached.wait(PATIENCE)
    flow.terminate()  # as a Prefect worker does
    time.sleep(2)
    go_on.set()
    flow.wait(PATIENCE)

    assert len(site.model.asked) < 12  # of 48
    assert cli.column("SELECT status FROM runs WHERE kind = 'evaluate'") == ["stopped"]
