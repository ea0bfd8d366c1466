"""Whatever a model does, a score is right or it is marked as failed."""

import json
import time
from itertools import count

import pytest

from tests.support.model_server import Raw, finding
from tests.support.samples import sample, samples

FAITHFULNESS = ("--metrics", "faithfulness")
PRICES = '{"openai/scripted": {"input": 10, "output": 10}}'


@pytest.fixture(autouse=True)
def _few_retries(monkeypatch, _no_outside_settings):
    monkeypatch.setenv("RAGSYNTH_RETRIES", "1")


def outcomes(cli):
    return [tuple(row.values()) for row in cli.sql("SELECT status, value FROM scores")]


def on_support(model, reply):
    model.script = lambda asked: reply(asked) if asked.step == "support" else None


@pytest.mark.parametrize(
    "wrap",
    [
        "```json\n%s\n```",
        "Here is my {careful} assessment:\n%s\nI hope that helps.",
        '<think>Perhaps {"verdicts": [{"verdict": true}, {"verdict": true}]} {</think>%s',
        'Perhaps {"verdicts": [{"verdict": true}, {"verdict": true}]}</think>\n%s',
    ],
)
def test_wrapped_json_is_read_at_the_first_try(cli, model, write_jsonl, wrap):
    on_support(model, lambda asked: Raw(wrap % json.dumps(model.usual(asked))))
    cli("score", write_jsonl(samples(1)), *FAITHFULNESS)

    assert outcomes(cli) == [("scored", 0.5)]
    assert model.steps()["support"] == 1


BAD_REPLIES = {
    "cut off": Raw('{"verdicts": [{"verdict": true}, {"verd', "length"),
    "cut off but whole": Raw(json.dumps({"verdicts": [finding(True)] * 2}), "length"),
    "too few": {"verdicts": [finding(True)]},
    "too many": {"verdicts": [finding(True)] * 3},
    "none": {"verdicts": []},
    "out of range": {"verdicts": [{"verdict": 7, "stance": "sure"}, finding(True)]},
    "empty": Raw(""),
    "only thinking": Raw("<think>" + json.dumps({"verdicts": [finding(True)] * 2})),
    "two answers": Raw(" ".join(json.dumps({"verdicts": [finding(v)] * 2}) for v in (0, 1))),
}


@pytest.mark.parametrize("fault", BAD_REPLIES)
def test_a_bad_reply_is_asked_again_and_then_marked(cli, model, write_jsonl, fault):
    on_support(model, lambda asked: BAD_REPLIES[fault])
    result = cli.json("score", write_jsonl(samples(1)), *FAITHFULNESS, code=3)

    assert outcomes(cli) == [("judge_failed", None)]
    assert model.steps()["support"] == 2
    assert result["status"] == "failed"


def test_a_good_second_reply_is_used(cli, model, write_jsonl):
    tries = count()
    on_support(model, lambda asked: None if next(tries) else BAD_REPLIES["too few"])
    cli("score", write_jsonl(samples(1)), *FAITHFULNESS)

    assert outcomes(cli) == [("scored", 0.5)]


def test_no_claims_for_a_real_answer_is_a_failure_and_not_a_refusal(cli, model, write_jsonl):
    model.scripts["claims"] = lambda material: {"claims": [], "declines": False}
    cli("score", write_jsonl(samples(1)), *FAITHFULNESS, code=3)

    assert outcomes(cli) == [("judge_failed", None)]


@pytest.mark.parametrize("option", ["temperature", "response_format"])
def test_a_refused_option_is_left_out(cli, model, write_jsonl, option):
    refusal = Raw(f"Unsupported parameter: '{option}' is not supported.", status=400)
    model.script = lambda asked: refusal if option in asked.body else None
    cli("score", write_jsonl(samples(3)), *FAITHFULNESS)

    assert outcomes(cli) == [("scored", 0.5)] * 3


def test_contexts_too_long_for_the_model_are_judged_in_parts(cli, model, write_jsonl):
    filler = "The canteen serves soup on weekdays. " * 60
    fact = sample(1)["reference"]
    too_long = Raw("This model's maximum context length is 100 tokens.", status=400)
    model.script = lambda asked: too_long if len(json.dumps(asked.material)) > 1500 else None
    rows = [sample(1, retrieved_contexts=[filler, filler + fact])]
    cli("score", write_jsonl(rows), "--metrics", "faithfulness,context_precision,context_recall")

    assert outcomes(cli) == [("scored", 0.5), ("scored", 0.5), ("scored", 1)]


def test_retry_after_is_honoured(cli, model, write_jsonl):
    limited = Raw("Slow down.", status=429, headers={"Retry-After": "1"})
    model.script = lambda asked: limited if len(model.asked) == 1 else None
    cli("score", write_jsonl(samples(1)), *FAITHFULNESS)

    assert outcomes(cli) == [("scored", 0.5)]
    assert model.asked[1].at - model.asked[0].at >= 1


@pytest.mark.parametrize("fault", [Raw("Oops.", status=503), Raw("{}", delay=3)])
def test_a_passing_fault_is_retried(cli, model, write_jsonl, monkeypatch, fault):
    monkeypatch.setenv("RAGSYNTH_TIMEOUT", "2")
    model.script = lambda asked: fault if len(model.asked) == 1 else None
    cli("score", write_jsonl(samples(1)), *FAITHFULNESS)

    assert outcomes(cli) == [("scored", 0.5)]
    assert model.steps()["claims"] == 2


def test_one_request_that_always_fails_is_one_failed_row(cli, model, write_jsonl, monkeypatch):
    model.script = lambda asked: Raw("Oops.", status=500) if "Valve0" in str(asked.body) else None
    path = write_jsonl(samples(4))
    cli("score", path, *FAITHFULNESS)
    assert outcomes(cli) == [("judge_failed", None)] + [("scored", 0.5)] * 3

    monkeypatch.setenv("RAGSYNTH_MAX_FAILURE_SHARE", "0.1")
    assert cli.json("score", path, *FAITHFULNESS, code=3)["status"] == "failed"


@pytest.mark.parametrize(
    ("fault", "said", "most_calls"),
    [
        (Raw("Incorrect API key: sk-test-0123456789abcdef", status=401), "API key", 2),
        (Raw("You exceeded your current quota.", status=429), "quota", 2),
        (Raw("Slow down.", status=429), "tried 2 times", 14),
        (Raw("Down.", status=503), "tried 2 times", 20),
    ],
)
def test_a_fault_of_the_whole_model_stops_the_run_and_loses_nothing(
    cli, model, write_jsonl, tmp_path, fault, said, most_calls
):
    model.script = lambda asked: fault if len(model.asked) > 10 else None
    done = cli(
        "score", write_jsonl(samples(30)), *FAITHFULNESS, "--concurrency", 2, "--json", code=3
    )
    assert said in done.stderr
    assert len(model.asked) <= 10 + most_calls + 4  # and those that waited for a slot
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("outputs/**/*.jsonl"))
    assert "0123456789" not in done.stdout + done.stderr + stored.decode()
    assert cli.column("SELECT status FROM runs") == ["stopped"]

    model.script = lambda asked: None
    model.asked.clear()
    cli("resume", done.json["run_id"])
    assert outcomes(cli) == [("scored", 0.5)] * 30
    assert 50 <= len(model.asked) <= 51


def test_max_calls_is_hard_and_the_run_resumes(cli, model, write_jsonl):
    stopped = cli.json("score", write_jsonl(samples(20)), *FAITHFULNESS, "--max-calls", 13, code=3)
    assert len(model.asked) == 13

    cli("resume", stopped["run_id"])
    assert len(model.asked) == 40
    assert cli.sql("SELECT count(*) AS n, count_if(cached) AS c FROM llm_calls") == [
        {"n": 40, "c": 0}
    ]


def test_max_cost_is_hard_with_calls_in_flight(cli, model, write_jsonl, monkeypatch):
    path = write_jsonl(samples(40))
    assert "unknown" in cli("score", path, "--max-cost", 0.05, code=2).stderr

    monkeypatch.setenv("RAGSYNTH_PRICES", PRICES)
    monkeypatch.setenv("RAGSYNTH_EMBEDDER", "local")
    stopped = cli.json("score", path, *FAITHFULNESS, "--max-cost", 0.08, code=3)
    before = len(model.asked)
    cli("resume", stopped["run_id"])

    costs = cli.column("SELECT cost FROM llm_calls")
    assert 0.03 < sum(costs[:before]) <= 0.08 < sum(costs)


def test_an_unknown_price_is_not_zero(cli, model, write_jsonl):
    assert "Cost: unknown" in cli("score", write_jsonl(samples(1))).stdout
    assert set(cli.column("SELECT cost FROM llm_calls")) == {None}


def test_the_rate_limit_spaces_calls(cli, model, write_jsonl, monkeypatch):
    monkeypatch.setenv("RAGSYNTH_REQUESTS_PER_MINUTE", "600")
    started = time.monotonic()
    cli("score", write_jsonl(samples(4)), *FAITHFULNESS)

    assert model.asked[-1].at - started >= 0.7


def test_identical_requests_at_once_are_paid_for_once(cli, model, write_jsonl):
    cli("score", write_jsonl([sample(1, id=n) for n in range(8)]), *FAITHFULNESS)

    assert model.steps() == {"claims": 1, "support": 1}
