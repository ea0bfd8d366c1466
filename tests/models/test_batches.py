"""--batch, at mocks of OpenAI's, Anthropic's and Bedrock's batch APIs."""

import threading
from itertools import count

import pytest

from ragsynth.models import batch_apis
from tests.models.test_providers import FAITHFULNESS, openai_error
from tests.pipeline.test_process_faults import ROWS, start
from tests.support.model_server import Raw
from tests.support.samples import samples

BATCH = ("--metrics", "faithfulness,context_recall,correctness", "--batch")


@pytest.fixture(autouse=True)
def _poll_quickly(monkeypatch, _no_outside_settings):
    monkeypatch.setenv("RAGSYNTH_BATCH_POLL_SECONDS", "0.05")


def sizes(server):
    return [len(batch.lines) for batch in server.batches.values()]


@pytest.mark.parametrize(("name", "size"), [("openai", 6), ("anthropic", 6), ("bedrock", 100)])
def test_a_batch_gives_the_same_scores_at_half_the_price(cli, provider, write_jsonl, name, size):
    server, path = provider(name), write_jsonl(samples(size))
    forecasts = [cli.json("score", path, *BATCH[:n], "--dry-run")["cost"] for n in (2, 3)]
    batched = cli.json("score", path, *BATCH)

    assert (sizes(server), server.direct()) == ([2 * size, size], [])
    direct = cli.json("score", path, *BATCH[:2], "--outputs", "direct")
    assert cli.sql(ROWS) == cli.sql(ROWS, "--outputs", "direct")
    assert batched["usage"]["cost"] == pytest.approx(direct["usage"]["cost"] / 2, rel=0.1)
    assert forecasts[1] == pytest.approx(forecasts[0] / 2)


@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_expired_and_unusable_lines_are_sent_again(cli, provider, write_jsonl, name):
    server, lines = provider(name), count()
    server.expires = lambda line: next(lines) < 2
    server.script = lambda asked: len(server.asked) == 1 and Raw("Hm.")
    cli("score", write_jsonl(samples(5)), *FAITHFULNESS, "--batch")

    assert cli.column("SELECT value FROM scores") == [0.5] * 5
    assert (sizes(server), server.direct()) == ([5, 5, 3], [])


def test_a_line_that_always_fails_is_one_failed_row(cli, provider, write_jsonl):
    server = provider("openai")
    faults = {"Valve0": openai_error(500, "Oops."), "Valve1": openai_error(400, "Blocked.")}
    server.script = lambda asked: faults.get(asked.material.get("response", "")[:6])
    cli("score", write_jsonl(samples(5)), *FAITHFULNESS, "--batch")

    assert cli.column("SELECT value FROM scores") == [None, None, 0.5, 0.5, 0.5]
    assert (sizes(server), server.direct()) == ([5, 4, 1], [])


def test_an_option_that_the_whole_batch_refuses_is_given_up(cli, provider, write_jsonl):
    server = provider("openai/alias")
    server.script = lambda asked: (
        "temperature" in asked.body and openai_error(400, "No temperature.")
    )
    cli("score", write_jsonl(samples(3)), *FAITHFULNESS, "--batch")

    assert (sizes(server), cli.column("SELECT value FROM scores")) == ([3] * 3, [0.5] * 3)


def test_batches_are_split_at_the_limit_and_kept_within_a_cap(
    cli, provider, write_jsonl, monkeypatch
):
    server = provider("openai")
    monkeypatch.setattr(batch_apis.OpenAiBatches, "limits", batch_apis.Limits(4, 10**9))
    options = *FAITHFULNESS, "--batch", "--max-calls", 9
    stopped = cli.json("score", write_jsonl(samples(6)), *options, code=3)
    assert sizes(server) == [4, 2, 3]

    cli("resume", stopped["run_id"])
    assert sizes(server) == [4, 2, 3, 3]


def test_a_run_killed_while_it_waits_submits_nothing_twice(cli, provider, write_jsonl):
    server, waiting = provider("openai"), threading.Event()
    server.ready = waiting.set
    process = start("score", write_jsonl(samples(6)), *BATCH)
    assert waiting.wait(120)
    process.kill()
    process.communicate()

    server.ready = lambda: True
    cli("resume", *cli.column("SELECT run_id FROM runs"))

    assert (sizes(server), server.direct()) == ([12, 6], [])
    assert cli.column("SELECT count(*) FROM llm_calls WHERE NOT cached") == [18]


@pytest.mark.parametrize("judge", ["local", "gemini/gemini-2.5-flash"])
def test_a_judge_with_no_batch_api_is_refused_at_once(cli, provider, write_jsonl, judge):
    server = provider("gemini")

    assert (
        "--batch needs"
        in cli("score", write_jsonl(samples(1)), *BATCH, "--judge", judge, code=2).stderr
    )
    assert server.requests == []
