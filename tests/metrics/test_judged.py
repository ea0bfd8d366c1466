"""Correctness, stances, refusals and citations, from the command line with a scripted judge."""

import pytest

from tests.support.samples import sample

OPENS, BRASS = "Valve1 opens at 101 bar.", "Valve1 is made of brass."


def row(response, **changes):
    both = f"{OPENS} {BRASS}"
    return sample(1, response=response, reference=both, retrieved_contexts=[OPENS, BRASS]) | changes


def value(cli, metric):
    [found] = cli.column(f"SELECT value FROM scores WHERE metric = '{metric}'")
    return found


@pytest.mark.parametrize(
    ("response", "correctness", "cause"),
    [
        (f"{OPENS} {BRASS}", 1, None),
        (f"{OPENS} [1] {BRASS} [2]", 1, None),
        (f"{OPENS} {BRASS} Purple elephants designed it.", 1, "unsupported"),
        (OPENS, 0.5, "partial"),
        (f"{OPENS} I don't know the metal.", 0.5, "partial"),
        (f"Valve1 opens at 300 bar. {BRASS}", 0, "contradicted"),
        ("I don't know.", 0, "refused_with_evidence"),
    ],
)
def test_correctness_drives_the_diagnosis(cli, model, write_jsonl, response, correctness, cause):
    cli("score", write_jsonl([row(response)]))

    assert value(cli, "correctness") == correctness
    assert cli.column("SELECT cause FROM diagnoses") == ([cause] if cause else [])
    assert len(model.asked) <= 4


def test_stances_are_stored(cli, model, write_jsonl):
    cli("score", write_jsonl([row(f"{BRASS} Valve1 opens at 300 bar. Elephants made it.")]))

    stances = cli.column("SELECT stance FROM verdicts WHERE kind = 'claim' ORDER BY position")
    assert stances == ["supported", "contradicted", "absent"]


def test_an_answer_from_another_passage_is_no_retrieval_miss(cli, model, write_jsonl):
    elsewhere = row(
        f"{OPENS} {BRASS}", reference_contexts=["The first of our valves is described."]
    )
    cli("score", write_jsonl([elsewhere]), "--metrics", "default,fast")

    assert value(cli, "evidence_recall") == 0
    assert cli.sql("FROM diagnoses") == []


def test_to_decline_is_right_where_the_reference_has_no_answer(cli, model, write_jsonl):
    cli("score", write_jsonl([row("I don't know.", reference="The documents don't know.")]))

    assert (value(cli, "correctness"), value(cli, "context_recall")) == (1, None)
    assert cli.sql("FROM diagnoses") == []


def test_the_judge_decides_what_declines(cli, model, write_jsonl):
    cli("score", write_jsonl([row("I can't answer that. Valves differ.")]))

    assert cli.column("SELECT DISTINCT declined FROM scores WHERE declined NOT NULL") == ["no"]


@pytest.mark.parametrize(
    ("response", "precision", "recall"),
    [
        (f"{OPENS} [1] {BRASS} [2]", 1, 1),
        (f"{OPENS} [1][2] {BRASS}", 0.5, 0.5),
        (f"{OPENS} [9] {BRASS} [2]", 0.5, 0.5),
        (OPENS, None, 0),
        ("I don't know.", None, None),
    ],
)
def test_citations(cli, model, write_jsonl, response, precision, recall):
    cli("score", write_jsonl([row(response)]), "--metrics", "citation_precision,citation_recall")

    assert (value(cli, "citation_precision"), value(cli, "citation_recall")) == (precision, recall)
    assert len(model.asked) == 1


def test_a_users_own_prompts_keep_their_material_and_shape(cli, model, write_jsonl, tmp_path):
    for step in ("claims", "support", "retrieval"):
        (tmp_path / f"{step}.txt").write_text(f"Our own {step}.")
    (tmp_path / "ragsynth.toml").write_text('prompts = "."')

    def as_released(asked):
        def old(found):
            return [{"reason": "", "verdict": each["verdict"]} for each in found]

        usual = model.usual(asked)
        if asked.body["messages"][0]["content"].startswith("Our own claims"):
            assert list(asked.material) == ["question", "response"]
            return {"claims": usual["claims"], "declines": False}
        return asked.step in ("support", "retrieval") and {k: old(v) for k, v in usual.items()}

    model.script = as_released
    cli("score", write_jsonl([row(f"{OPENS} Elephants made it.")]))

    assert [value(cli, m) for m in ("faithfulness", "context_recall", "correctness")] == [
        0.5,
        1,
        0.5,
    ]
    assert len(model.asked) == 5


def test_an_overlong_response_fails_its_row_with_no_call(cli, model, write_jsonl):
    cli("score", write_jsonl([row("Valves. " * 3000)]), "--metrics", "faithfulness", code=3)

    assert "max_response_chars" in cli.column("SELECT reason FROM scores")[0]
    assert model.asked == []


def test_ranks_by_ids_or_else_by_evidence(cli, write_jsonl):
    by_ids = row("", retrieved_context_ids=["x", "b"], reference_context_ids=["a", "b"])
    by_evidence = row("", id="other", reference_contexts=[BRASS])
    cli("score", write_jsonl([by_ids, by_evidence]), "--metrics", "mrr,ndcg")

    found = cli.column("SELECT value FROM scores ORDER BY golden_id, metric")
    assert found == pytest.approx([0.5, 0.6309, 0.5, 0.3869], abs=1e-4)


def test_a_metric_of_ones_own_by_name(cli, write_jsonl, tmp_path):
    code = "def first_is_a(row):\n    return row['retrieved_context_ids'][0] == 'a'\n"
    (tmp_path / "our_measures.py").write_text(code)
    samples = write_jsonl([row("", retrieved_context_ids=["a", "b"])])
    cli("score", samples, "--metrics", "our_measures:first_is_a")

    assert value(cli, "first_is_a") == 1
    assert "load the metric" in cli("score", samples, "--metrics", "our_measures:b", code=2).stderr
