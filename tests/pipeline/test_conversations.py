import json
import random

import pytest

from tests.support.rag_server import JsonServer, knowing

PIECES = ["=SUM(A1)", " padded ", "二行\r\nです", "User: not a turn", '"{question}"', "\x07", "007"]


def conversations(count):
    rng = random.Random(0)
    for number in range(count):
        roles = ["user", "assistant"] * rng.randrange(4)
        turns = [{"role": r, "content": "\n".join(rng.sample(PIECES, 2))} for r in roles]
        yield {"id": f"c{number}", "user_input": "And then?", "reference": "So.", "history": turns}


@pytest.mark.parametrize("sheet", ["xlsx", "csv", "parquet", "jsonl"])
@pytest.mark.parametrize("flags", [(), ("--review",)])
def test_conversations_come_back_from_a_sheet_unchanged(cli, write_jsonl, sheet, flags):
    rows = list(conversations(20))
    cli("import", write_jsonl(rows), "--name", "chat")
    cli("export", "chat", f"chat.{sheet}", *flags)
    cli("import", f"chat.{sheet}", "--name", "chat")

    first, second = (
        cli.sql(f"SELECT * EXCLUDE (run_id, version) FROM goldens WHERE version = {n}")
        for n in (1, 2)
    )
    assert first == second
    assert [row["history"] for row in second] == [row["history"] for row in rows]


def test_each_turn_reaches_the_target_and_the_judge(cli, model, write_jsonl, tmp_path):
    rows = list(conversations(8))
    cli("import", write_jsonl(rows), "--name", "chat")
    received = []

    def chat(body):
        received.append(body["messages"])
        return {"answer": "So it goes on.", "contexts": ["So it goes on."]}

    with JsonServer(chat) as server:
        refused = cli("evaluate", "--target", server.url, code=2)
        assert "target.ignore_history" in refused.stderr and not received
        (tmp_path / "ragsynth.toml").write_text('[target]\nbody = { messages = "{messages}" }')
        cli("evaluate", "--target", server.url, "--label", "chat")

    asked = [[*row["history"], {"role": "user", "content": "And then?"}] for row in rows]
    assert sorted(received, key=json.dumps) == sorted(asked, key=json.dumps)
    assert cli.column("SELECT history FROM replies") == [row["history"] for row in rows]
    for step in ("claims", "retrieval"):
        shown = [each.material.get("history", []) for each in model.asked if each.step == step]
        assert all(row["history"] in shown for row in rows)
    assert len(model.steps()) <= 4 * len(rows)
    cli("export", "--run", "chat", "run.json")
    assert cli.json("compare", "run.json", "chat")["candidates"][0]["n_shared"] == 8


def test_follow_ups_are_made_only_on_request(cli, model, corpus):
    cli("build", corpus, "--size", 10)

    assert cli.column("SELECT DISTINCT len(history) FROM goldens") == [0]
    assert "follow_up" not in model.steps()


def test_the_gate_blames_follow_ups_when_the_history_is_ignored(
    cli, model, corpus, monkeypatch, tmp_path
):
    cli("build", corpus, "--size", 24, "--mix", "factoid=1,follow_up=1")
    goldens = cli.sql("FROM goldens")
    later = [each for each in goldens if each["question_type"] == "follow_up"]
    assert len(later) == 12 and all(len(each["history"]) == 2 for each in later)
    alone = [
        g | {"user_input": g["tags"].get("standalone_question", g["user_input"])} for g in goldens
    ]
    knows = knowing(alone)

    def reply(body):
        is_clear = any(body["question"] == each["user_input"] for each in alone)
        return knows(body) if is_clear else {"answer": "It lasts 3 days.", "contexts": ["Other."]}

    with JsonServer(reply) as server:
        monkeypatch.setenv("RAGSYNTH_TARGET_IGNORE_HISTORY", "true")
        cli("evaluate", "--target", server.url, "--label", "ignores")
        monkeypatch.setenv("RAGSYNTH_TARGET_IGNORE_HISTORY", "false")
        monkeypatch.setenv("RAGSYNTH_TARGET_BODY", '{"question": "{tag:standalone_question}"}')
        cli("evaluate", "--target", server.url, "--label", "rewrites")

    [found] = cli.json("compare", "rewrites", "ignores", code=1)["candidates"]
    assert "12 of 12 follow-ups fell, against 0 of 12 first turns" in " ".join(found["notes"])
    worse = {
        s["value"]: any(c["status"] == "regressed" for c in s["changes"]) for s in found["turns"]
    }
    assert worse == {"first": False, "follow-up": True}
    page = cli.json("report", "ignores", "--base", "rewrites")["path"]
    assert "12 of 12 follow-ups fell" in (tmp_path / page).read_text()


def test_a_follow_up_that_stands_alone_is_rejected(cli, model, corpus):
    def script(asked):
        written = {"opening": "Hello?", "reply": "Hello.", "follow_up": "And a lifetime?"}
        return written if asked.step == "follow_up" else None

    model.script = script
    cli("build", corpus, "--size", 2, "--mix", "follow_up=1", code=3)

    reasons = cli.column("SELECT DISTINCT reason FROM rejects WHERE filter = 'follow_up'")
    assert reasons == ["it is clear without the first turn"]
