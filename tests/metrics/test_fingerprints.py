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


def test_the_first_releases_fingerprints_are_todays(cli, model):
    assert {metric: fingerprint(metric) for metric in AS_RELEASED} == AS_RELEASED


def test_a_server_may_move_but_another_path_is_another_judge(cli, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_BASE", "http://localhost:1/v1")
    assert fingerprint() == AS_RELEASED["faithfulness"]

    monkeypatch.setenv("OPENAI_API_BASE", "http://localhost:1/canary/v1")
    assert fingerprint() != AS_RELEASED["faithfulness"]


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

    assert "faithfulness" in cli("compare", "first", "today").stdout
