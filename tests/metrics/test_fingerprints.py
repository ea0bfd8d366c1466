"""A fingerprint changes with all that can change a value, and with nothing else."""

import shutil

import pytest

from ragsynth.local import device
from ragsynth.metrics.catalogue import METRICS
from ragsynth.metrics.scoring import scorers_for
from ragsynth.pipeline.lifecycle import unstarted
from ragsynth.settings import load_settings
from tests.store.test_released_formats import RELEASED
from tests.support.samples import samples

# What the first release gave under the scripted judge.
AS_RELEASED = {
    "abstention": "40b46d880723c371",
    "answer_relevancy": "b67be8ab6749b270",
    "context_precision": "6d61ea4ab215c5c1",
    "context_recall": "605cf7ec3af29abe",
    "context_utilization": "243fd6ffb5c1e685",
    "evidence_recall": "63f5b412da52754c",
    "factual_correctness": "70030acf3108c74e",
    "faithfulness": "59dcdd840b1adaf5",
    "string_recall": "dcd16487dc56bd15",
}


def fingerprint(metric="faithfulness", **settings):
    models = unstarted(load_settings(None, **settings)).models
    [scorer] = scorers_for({metric: METRICS[metric]}, None, models)
    return scorer.fingerprint()


def test_a_fingerprint_opens_with_what_the_first_release_gave(cli, model):
    assert {metric: fingerprint(metric).split(".")[0] for metric in AS_RELEASED} == AS_RELEASED
    assert fingerprint("string_recall") == AS_RELEASED["string_recall"]
    assert fingerprint(judge="local").split(".")[0] == "52e1745498cc5e80"


def test_a_server_may_move_but_another_path_is_another_judge(cli, model, monkeypatch):
    here = fingerprint()
    monkeypatch.setenv("OPENAI_API_BASE", "http://localhost:1/v1")
    assert fingerprint() == here

    monkeypatch.setenv("OPENAI_API_BASE", "http://localhost:1/canary/v1")
    assert fingerprint() != here


def test_the_server_is_recorded_with_the_run(cli, model, write_jsonl):
    cli("score", write_jsonl(samples(1)))

    assert cli.column("SELECT servers['judge'] FROM runs") == [f"127.0.0.1:{model.server_port}"]


def test_the_embedded_judges_arithmetic_counts(cli, monkeypatch):
    found = set()
    for arithmetic in ("int8", "float32", "cuda"):
        monkeypatch.setattr(device, "arithmetic", lambda named=arithmetic: named)
        found.add(fingerprint())

    assert len(found) == 3


@pytest.mark.parametrize("path", ["v1", "canary/v1"])
def test_a_run_of_the_first_release_still_compares(cli, model, tmp_path, monkeypatch, path):
    shutil.copytree(RELEASED / "store", tmp_path / "outputs")
    monkeypatch.setenv("OPENAI_API_BASE", model.url.replace("v1", path))
    cli("score", "first", "--label", "today")

    [compared] = cli.json("compare", "first", "today")["candidates"]
    assert "faithfulness" in [change["metric"] for change in compared["changes"]]
    assert "judged again" in compared["notes"][0]
    assert "correctness" in compared["notes"][1]


@pytest.mark.parametrize("base", ["first", RELEASED / "run.json"])
def test_a_baseline_is_judged_again_once_and_within_the_caps(
    cli, model, tmp_path, base, monkeypatch
):
    shutil.copytree(RELEASED / "store", tmp_path / "outputs")
    monkeypatch.setenv("RAGSYNTH_CACHE", "false")
    today = cli.json("score", "first", "--label", "today")["run_id"]
    model.asked.clear()

    monkeypatch.setenv("RAGSYNTH_MAX_CALLS", "2")
    cli("compare", base, "today", code=3)
    assert len(model.asked) == 2

    monkeypatch.delenv("RAGSYNTH_MAX_CALLS")
    cli("compare", base, "today")
    model.asked.clear()
    cli("compare", base, "today")
    assert model.asked == []
    assert today in cli("report").stdout


def test_a_judge_that_the_user_changed_is_not_judged_again(cli, model, tmp_path):
    shutil.copytree(RELEASED / "store", tmp_path / "outputs")
    cli("score", "first", "--label", "today", "--judge", "openai/another")
    model.asked.clear()

    assert "--rescore" in cli("compare", "first", "today", code=2).stderr
    assert model.asked == []
