"""Each provider's wire format and errors, at a mock on loopback."""

import json
import time
from datetime import date, timedelta
from pathlib import Path

import pytest

from ragsynth.models.gateway import Gateway
from ragsynth.models.providers import EXAMPLE_MODEL, litellm
from tests.models.conftest import JUDGES
from tests.support.model_server import ModelServer, Raw
from tests.support.samples import sample, samples

FAITHFULNESS = ("--metrics", "faithfulness")
LONG = [" ".join(f"Room {n}{part} has a map." for n in range(330)) for part in "abcd"]


@pytest.fixture
def score(cli, write_jsonl):
    def score(rows, *options, code=0):
        return cli("score", write_jsonl(rows), *FAITHFULNESS, *options, "--json", code=code)

    return score


def values(cli):
    return cli.column("SELECT value FROM scores ORDER BY run_id, golden_id")


def anthropic_error(message):
    body = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
    return Raw(status=400, body=body)


def openai_error(status, message, **fields):
    return Raw(status=status, body={"error": {"message": message, "code": None, **fields}})


def google_error(status, word, message, *details):
    error = {"code": status, "message": message, "status": word, "details": list(details)}
    return Raw(status=status, body={"error": error})


def quota(period):
    kind = "type.googleapis.com/google.rpc."
    violation = {"quotaId": f"GenerateRequests{period}PerProjectPerModel-FreeTier"}
    return google_error(
        *(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota.\n* Quota exceeded"),
        {"@type": f"{kind}QuotaFailure", "violations": [violation]},
        {"@type": f"{kind}RetryInfo", "retryDelay": "1s"},
    )


@pytest.mark.parametrize("name", JUDGES)
def test_each_provider_scores(cli, provider, score, name):
    server = provider(name)
    score(samples(2))

    assert values(cli) == [0.5, 0.5]
    assert len(server.asked) == 4


@pytest.mark.parametrize("name", ["ollama", "ollama_chat"])
def test_ollama_is_told_not_to_cut_and_a_long_prompt_is_split(cli, provider, score, name):
    server = provider(name, num_ctx=4096)
    refusal = Raw(status=400, body={"error": "the input length exceeds the context length"})
    server.script = lambda asked: len(str(asked.material)) > 10_000 and refusal
    score([sample(1, retrieved_contexts=[sample(1)["reference"], *LONG])])

    wire = server.asked[0].body["wire"]
    assert (wire["truncate"], wire["options"]["num_ctx"], values(cli)) == (False, 4096, [0.5])


@pytest.mark.parametrize("name", ["ollama_chat", "openai"])
def test_a_prompt_that_was_cut_in_silence_is_not_scored(cli, provider, score, name):
    server = provider(name)
    blind = Raw(json.dumps({"verdicts": [{"stance": "absent"}] * 2}), usage={"prompt_tokens": 2050})
    server.script = lambda asked: len(str(asked.material)) > 10_000 and blind
    score([sample(1, retrieved_contexts=[sample(1)["reference"], *LONG])])

    assert values(cli) == [0.5]


@pytest.mark.parametrize("route", ["litellm_proxy", "lm_studio", "hosted_vllm", "azure"])
def test_a_private_route_does_not_start_without_its_address(score, loopback_only, route):
    said = score(samples(1), "--judge", f"{route}/ours", code=2).stderr

    assert f"{route.upper()}_API_BASE" in said


def test_a_run_does_not_resume_once_its_address_is_gone(
    cli, model, score, loopback_only, monkeypatch
):
    run = score(samples(3), "--max-calls", 1, code=3).json["run_id"]
    monkeypatch.delenv("OPENAI_API_BASE")

    assert "no address is set" in cli("resume", run, code=2).stderr


def test_a_model_near_its_end_is_warned_of_and_the_example_is_not_one(provider, score, monkeypatch):
    provider("openai")
    entry = litellm().model_cost[EXAMPLE_MODEL.partition("/")[2]]
    assert "deprecation_date" not in entry
    assert (Path(__file__).parents[2] / "docs" / "models.md").read_text().count(EXAMPLE_MODEL) == 1

    for days, is_told in ((61, False), (60, True)):
        monkeypatch.setitem(entry, "deprecation_date", str(date.today() + timedelta(days)))
        assert ("end of life" in score(samples(1)).stderr) == is_told


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("anthropic", anthropic_error("You have reached your specified API usage limits.")),
        (
            "litellm_proxy/ours",
            openai_error(422, "Budget has been exceeded!", type="budget_exceeded"),
        ),
        ("gemini", google_error(400, "INVALID_ARGUMENT", "API key expired. Please renew it.")),
        ("gemini", quota("PerDay")),
        ("bedrock", Raw(status=403, body={"message": "The security token is expired"})),
    ],
)
def test_a_fault_of_the_account_stops_the_run_which_resumes(cli, provider, score, name, fault):
    server = provider(name)
    server.script = lambda asked: len(server.asked) > 20 and fault
    stopped = score(samples(30), "--concurrency", 2, code=3).json

    assert len(server.asked) < 40
    assert "{" not in stopped["error"]
    server.script = lambda asked: None
    cli("resume", stopped["run_id"])
    assert values(cli) == [0.5] * 30


def test_geminis_limit_for_a_minute_is_waited_out(cli, provider, score):
    server = provider("gemini")
    server.script = lambda asked: len(server.asked) == 1 and quota("PerMinute")
    score(samples(1))

    assert values(cli) == [0.5]
    assert server.asked[1].at - server.asked[0].at >= 1


def test_a_limit_that_names_no_wait_is_given_a_minute(cli, provider, score, monkeypatch):
    server, waits = provider("bedrock"), []
    monkeypatch.delenv("RAGSYNTH_RETRIES")
    monkeypatch.setattr(Gateway, "sleep", lambda self, seconds: waits.append(max(0, seconds)))
    throttled = Raw(status=429, body={"message": "Too many tokens, please wait."})
    server.script = lambda asked: sum(waits) < 60 and throttled
    score(samples(1))

    assert values(cli) == [0.5]


@pytest.mark.parametrize(
    "fault",
    [
        openai_error(429, "Request too large on tokens per min: Limit 30000, Requested 45000."),
        openai_error(403, "Your input was flagged for moderation."),
        openai_error(400, "Blocked text about a tool's temperature.", code="content_filter"),
    ],
)
def test_one_rows_fault_is_one_failed_row_and_drops_no_option(cli, provider, score, fault):
    server = provider("azure")
    server.script = lambda asked: "Valve0" in str(asked.material) and fault
    score(samples(4), "--concurrency", 1)

    assert values(cli) == [None, 0.5, 0.5, 0.5]
    assert all({"temperature", "response_format"} <= set(asked.body) for asked in server.asked)


def test_a_refused_schema_is_given_up_and_that_is_said(cli, provider, score):
    server = provider("gemini")
    refusal = google_error(400, "INVALID_ARGUMENT", "The specified schema has too many states.")
    server.script = lambda asked: "response_json_schema" in str(asked.body) and refusal

    assert "refuses json_schema" in score(samples(3)).stderr
    assert values(cli) == [0.5] * 3


def test_bedrock_is_given_a_bound_on_the_reply(provider, score):
    server = provider("bedrock")
    score(samples(1))

    assert server.asked[0].body["wire"]["inferenceConfig"]["maxTokens"] == 4096


def test_a_reasoning_model_has_room_under_a_cap_and_its_price(cli, provider, score):
    server = provider("openai", reasoning_effort="high")
    forecast = score(samples(1), "--dry-run").json
    details = {"prompt_tokens_details": {"cached_tokens": 800}}
    usage = {"prompt_tokens": 1000, "completion_tokens": 3000, **details}
    server.script = lambda asked: Raw(json.dumps(server.usual(asked)), usage=usage)
    score(samples(1), "--max-cost", 1)

    body = server.asked[0].body
    assert (body["reasoning_effort"], body["max_completion_tokens"]) == ("high", 16_384)
    assert forecast["completion_tokens"] > 4000
    entry = litellm().model_cost["gpt-6-luna"]
    cost = 200 * entry["input_cost_per_token"] + 800 * entry["cache_read_input_token_cost"]
    cost += 3000 * entry["output_cost_per_token"]
    assert cli.column("SELECT cost FROM llm_calls") == pytest.approx([cost] * 2)


def test_an_alias_gets_its_options_and_the_bound_that_it_takes(cli, provider, score, monkeypatch):
    server = provider("openai/alias", reasoning_effort="low")
    monkeypatch.setenv("RAGSYNTH_MAX_TOKENS", "900")
    refusal = openai_error(400, "Use 'max_completion_tokens' instead.", param="max_tokens")
    server.script = lambda asked: "max_tokens" in asked.body and refusal
    score(samples(3))

    last = server.asked[-1].body
    assert (last["max_completion_tokens"], last["reasoning_effort"]) == (900, "low")
    assert values(cli) == [0.5] * 3


def test_an_unusable_reply_is_not_cached(cli, provider, score):
    server = provider("openai")
    server.script = lambda asked: Raw("Hm.")
    score(samples(1), code=3)
    server.script = lambda asked: len(server.asked) == 3 and Raw("Hm.")
    score(samples(1))
    server.asked.clear()
    score(samples(1))

    assert (sorted(values(cli), key=str), server.asked) == ([0.5, 0.5, None], [])


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("openai", Raw(body={"content": None, "refusal": "I can't help with that."})),
        ("azure", Raw(finish_reason="content_filter")),
        ("anthropic", Raw(finish_reason="refusal")),
        ("gemini", Raw(finish_reason="safety")),
    ],
)
def test_a_refusal_or_a_filter_is_named(cli, provider, score, name, reply):
    server = provider(name)
    server.script = lambda asked: reply
    score(samples(1), code=3)

    assert "refused to reply" in cli.column("SELECT reason FROM scores")[0]
    assert len(server.asked) == 1


def test_a_users_callback_sees_our_calls(provider, score, monkeypatch):
    provider("openai")
    seen = []
    monkeypatch.setattr(
        litellm(), "success_callback", [lambda call, *_: seen.append(call["model"])]
    )
    score(samples(1))

    deadline = time.monotonic() + 30  # litellm calls back on a thread of its own
    while len(seen) < 2 and time.monotonic() < deadline:
        time.sleep(0.05)
    assert seen == ["gpt-6-luna"] * 2


def test_a_new_model_behind_an_old_name_is_told(cli, provider, score):
    server = provider("openai")
    for label in ("may", "june"):
        server.served_by = f"luna-{label}"
        score(samples(2), "--label", label, "--no-cache")

    assert "luna-may in the base run, and luna-june in" in cli("compare", "may", "june").stdout
    assert set(cli.column("SELECT served_by FROM llm_calls")) == {"luna-may", "luna-june"}


def test_each_role_has_its_own_endpoint_and_check_models_shows_it(cli, provider, tmp_path):
    judge = provider("azure")
    with ModelServer() as other:
        (tmp_path / "ragsynth.toml").write_text(
            f'embedder = "hosted_vllm/ours"\n[embedder_api]\nurl = "{other.url}"'
        )
        checked = cli.json("check-models")
        other.shutdown()

    assert [each["endpoint"] for each in checked] == [None, judge.root, other.url]
    [(path, headers)] = judge.requests
    assert (path.partition("?")[2], headers["api-key"]) == (
        "api-version=2024-10-21",
        "dummy-0123456789",
    )
    assert other.embedded == [["ready"]]
    judge.script = lambda asked: Raw("No.", status=401)
    assert "refused the API key" in cli("check-models", "--embedder", "local", code=3).stdout


def test_a_secret_among_the_options_is_refused(provider, score):
    provider("openai", extra_headers={"Authorization": "Bearer 0123456789abcdef"})

    assert "${VARIABLE}" in score(samples(1), code=2).stderr


def test_a_long_rubric_is_marked_for_the_cache_under_one_schema(provider, score, tmp_path):
    server = provider("anthropic")
    (tmp_path / "support.txt").write_text("Hold each claim to our house rules. " * 100)
    (tmp_path / "ragsynth.toml").write_text('prompts = "."')
    score([sample(1), sample(2, response="Valve2 opens.")])

    wires = [asked.body["wire"] for asked in server.asked if asked.step == "support"]
    assert [wire["system"][0]["cache_control"] for wire in wires] == [{"type": "ephemeral"}] * 2
    assert wires[0]["output_format"] == wires[1]["output_format"]


@pytest.mark.parametrize("name", ["openai", "openai/alias"])
def test_the_shortcut_sends_what_litellm_does(provider, score, monkeypatch, name):
    server = provider(name)
    monkeypatch.setenv("RAGSYNTH_MAX_TOKENS", "900")
    monkeypatch.setattr(litellm(), "input_callback", [])  # a call to Gemini leaves one there
    for callbacks in ([], [lambda *_: None]):
        monkeypatch.setattr(litellm(), "success_callback", callbacks)
        score(samples(1), "--no-cache")

    assert [asked.body for asked in server.asked[:2]] == [asked.body for asked in server.asked[2:]]
    sent = [(path, headers["User-Agent"][:6]) for path, headers in server.requests]
    assert [path for path, _ in sent] == ["/v1/chat/completions"] * 4
    assert sent[0][1] != sent[2][1] == "OpenAI"
