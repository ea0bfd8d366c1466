import csv

import pytest

from tests.support.scripted_writer import documents, fact, write_corpus

WHOLE = "SELECT * EXCLUDE (run_id, dataset, version) FROM {} WHERE dataset = '{}'"


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "json", "jsonl", "parquet"])
def test_an_export_comes_back_whole(cli, model, corpus, suffix):
    cli("build", corpus, "--name", "set", "--size", 10)
    cli("export", "set", f"set.{suffix}")
    cli("import", f"set.{suffix}", "--name", "copy")

    for view in ("goldens", "evidence"):
        assert cli.sql(WHOLE.format(view, "copy")) == cli.sql(WHOLE.format(view, "set"))


def test_review_by_spreadsheet(cli, rag, tmp_path):
    before = cli.sql("FROM goldens")
    cli("export", "set", "review.csv")
    with (tmp_path / "review.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    rows[0]["user_input"] = "A better question?"
    rows[1]["reference_contexts"] = rows[2]["reference_contexts"]
    rows[3] = {"user_input": "One of my own?", "reference": "Yes"}
    with (tmp_path / "review.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    cli("import", "review.csv", "--name", "set")
    cli("import", "review.csv", "--name", "set")

    after = cli.sql("FROM goldens WHERE version = 2")
    assert [g["origin"] for g in after[:5]] == [
        "edited",
        "edited",
        "generated",
        "imported",
        "generated",
    ]
    same = [old["golden_id"] == new["golden_id"] for old, new in zip(before, after, strict=True)]
    assert same == [False, False, True, False, *[True] * 8]
    assert cli.sql("FROM goldens WHERE version = 1") == before
    again = cli.column("SELECT golden_id FROM goldens WHERE version = 3")
    assert again == [golden["golden_id"] for golden in after]
    assert cli.sql("FROM evidence WHERE doc_id IS NULL") == []


def test_a_persons_own_id_never_comes_to_mean_another_question(cli, write_jsonl):
    for question in ("First?", "Second?", "Second?"):
        cli("import", write_jsonl([{"id": "007", "question": question}]), "--name", "own")

    first, second, third = cli.column("SELECT golden_id FROM goldens ORDER BY version")
    assert first == "007" != second == third


def test_reference_contexts_are_anchored_and_strays_listed(cli, tmp_path, write_jsonl):
    docs = write_corpus(tmp_path / "docs", {"a.md": "# A\n\nReturns take **30\ndays**. Fine."})
    rows = [
        {"Frage": "How long?", "reference_contexts": ["<1-hop>\n\nReturns take 30 days."]},
        {"Frage": "How far?", "reference_contexts": ["Nowhere to be found."]},
    ]
    arguments = "--name", "own", "--corpus", docs, "--column", "user_input=Frage"
    result = cli.json("import", write_jsonl(rows), *arguments)

    assert cli.column("SELECT doc_id FROM evidence") == ["a.md", None]
    assert [each["user_input"] for each in result["review"]] == ["How far?"]


def test_find_evidence_locates_answers_and_flags_the_unsupported(cli, model, tmp_path, write_jsonl):
    docs = write_corpus(
        tmp_path / "docs",
        documents(5) | dict.fromkeys(("x.md", "y.md"), fact("Orla", "pump", 4321)),
    )
    rows = [
        {"question": "How long will an Orla pump last?", "answer": "4321 cycles"},
        {"question": "What colour is an Orla pump?", "answer": "Bright purple"},
    ]
    arguments = "--name", "own", "--corpus", docs, "--find-evidence"
    result = cli.json("import", write_jsonl(rows), *arguments)

    assert (
        cli.column("SELECT quote FROM evidence WHERE hop = 1") == [fact("Orla", "pump", 4321)] * 2
    )
    assert "Closest is x.md: The Orla pump" in result["review"][0]["reason"]
    assert [each["user_input"] for each in result["review"]] == [rows[1]["question"]]
    assert result["size"] == 2


def test_filters_run_only_when_asked(cli, model, write_jsonl):
    path = write_jsonl(
        [
            {"question": "When does the Orla pump need oil?", "answer": "Monthly"},
            {"question": "When does an Orla pump need oil?", "answer": "Monthly"},
            {"question": "What does the text say?", "answer": "Much"},
        ]
    )
    assert cli.json("import", path, "--name", "all")["size"] == 3
    assert cli.json("import", path, "--name", "some", "--filters", "dedup,standalone")["size"] == 1
    assert cli.column("SELECT filter FROM rejects") == ["dedup", "standalone"]
    assert "--corpus" in cli("import", path, "--name", "x", "--filters", "overlap", code=2).stderr
