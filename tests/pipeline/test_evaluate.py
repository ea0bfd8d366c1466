import socket

import pytest

from ragsynth.pipeline.demo import sample_rag
from ragsynth.settings import load_settings


def means(result):
    return {estimate["metric"]: estimate["mean"] for estimate in result["estimates"]}


def test_retrieval_and_generation_faults_show_in_their_own_metrics(cli, rag):
    perfect = rag.reply
    healthy = means(cli.json("evaluate", "--target", rag.url))
    rag.reply = lambda body: perfect(body) | {"contexts": ["The canteen serves soup."]}
    lost = cli.json("evaluate", "set", "--target", rag.url)
    rag.reply = lambda body: perfect(body) | {"answer": "Purple elephants decide that."}
    invented = cli.json("evaluate", "set@1", "--target", rag.url)

    def three(found):
        return found["context_recall"], found["context_precision"], found["faithfulness"]

    assert (three(healthy), three(means(lost)), three(means(invented))) == (
        (1, 1, 1),
        (0, 0, 0),
        (1, 1, 0),
    )
    assert [cause["cause"] for cause in lost["causes"]] == ["evidence_missed"]
    assert [cause["cause"] for cause in invented["causes"]] == ["unsupported"]
    assert len(rag.received) == 36


def test_the_sample_rag_is_evaluated_with_no_model(cli, rag, corpus, model):
    with sample_rag(corpus, load_settings(), top_k=2) as url:
        result = cli.json("evaluate", "--target", url, "--metrics", "fast", "--meta", "top_k=2")

    assert means(result)["evidence_recall"] == 1
    assert (result["meta"], result["judge"], model.asked) == ({"top_k": "2"}, None, [])


def test_failed_replies_are_rows_with_their_cause(cli, rag):
    perfect = rag.reply
    rag.reply = lambda body: 500 if len(rag.received) <= 1 else perfect(body)
    cli("evaluate", "--target", rag.url, "--metrics", "context_recall")

    failed = cli.sql("FROM scores WHERE status = 'target_failed'")
    assert len(failed) == 1
    assert (failed[0]["value"], "500" in failed[0]["reason"]) == (None, True)
    assert len(cli.sql("FROM scores")) == 12


def test_replies_are_saved_before_scoring_and_not_asked_for_twice(cli, rag):
    stopped = cli.json("evaluate", "--target", rag.url, "--max-calls", 0, code=3)
    cli("resume", stopped["run_id"])

    assert len(rag.received) == 12
    assert len(cli.sql("FROM scores WHERE status = 'scored'")) == 60


def test_an_unreachable_target_is_one_message(cli, rag):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        done = cli("evaluate", "--target", url, "--json", code=3)

    assert done.stderr.count("Error:") == 1
    assert url.split("/")[2] in done.stderr
    assert cli.column(f"SELECT status FROM runs WHERE run_id = '{done.json['run_id']}'") == [
        "stopped"
    ]


@pytest.mark.parametrize(
    "reply", [{"result": "Yes."}, {"result": "Yes.", "contexts": []}, {"answer": "", "results": []}]
)
def test_a_reply_without_the_mapped_field_is_one_message(cli, rag, reply):
    rag.reply = lambda body: reply

    assert "result" in cli("evaluate", "--target", rag.url, code=2).stderr
    assert "result" in cli("check-target", "--target", rag.url, code=2).stdout
    assert cli.column("SELECT status FROM runs WHERE kind = 'evaluate'") == ["failed"]


@pytest.mark.parametrize(
    ("part", "scored"),
    [
        ("contexts", {"context_precision", "context_recall"}),
        ("answer", {"answer_relevancy", "correctness"}),
    ],
)
def test_a_target_that_gives_one_part_gets_the_metrics_that_apply(cli, rag, part, scored):
    perfect = rag.reply
    rag.reply = lambda body: {part: perfect(body)[part]}
    assert "the target gives no" in cli("evaluate", "--target", rag.url).stdout
    assert set(cli.column("SELECT metric FROM scores WHERE status = 'scored'")) == scored
    assert all(
        "target gives no" in r for r in cli.column("SELECT reason FROM scores WHERE value IS NULL")
    )


def test_citations_have_no_precision(cli, rag, monkeypatch):
    monkeypatch.setenv("RAGSYNTH_TARGET_RANKED", "false")
    found = means(cli.json("evaluate", "--target", rag.url))

    assert (found["context_precision"], found["context_recall"]) == (None, 1)


def test_a_function_is_a_target_too(cli, rag, tmp_path):
    (tmp_path / "my_system.py").write_text(
        "def ask(question):\n    print('noise')\n    return 'I cannot say.', ['nothing']\n"
    )
    result = cli.json("evaluate", "--target", "my_system:ask", "--metrics", "evidence_recall")

    assert means(result) == {"evidence_recall": 0}


def test_a_typed_secret_is_never_stored(cli, rag, tmp_path):
    url = f"{rag.url}?api_key=hunter2hunter2"
    done = cli("evaluate", "--target", url, "--max-calls", 0, "--json", code=3)
    stored = b"".join(p.read_bytes() for p in (tmp_path / "outputs").rglob("*") if p.is_file())
    cli("resume", done.json["run_id"])

    assert b"hunter2" not in stored
    assert "hunter2" not in done.stdout + done.stderr + str(cli.sql("FROM runs"))


def test_two_tiers_give_a_prediction_powered_mean(cli, model, write_jsonl):
    # Refusals and empty contexts are decided by rule, so the local tier loads no model.
    rows = [
        {"id": n, "user_input": f"Why {n}?", "response": f"Reason {n} is final.", "contexts": []}
        for n in range(80)
    ]
    result = cli.json("score", write_jsonl(rows), "--metrics", "faithfulness", "--judge-share", 0.1)

    found = {(e["judge"], e["estimator"]): e["n_scored"] for e in result["estimates"]}
    assert found == {
        ("local", "mean"): 80,
        ("openai/scripted", "mean"): 50,
        ("openai/scripted", "ppi"): 50,
    }
    assert model.steps() == {"claims": 50}
