import textwrap

import pytest

from tests.support.scripted_writer import documents, fact, write_corpus

BAD_QUOTES = """SELECT quote FROM evidence LEFT JOIN documents USING (doc_id, content_hash)
    WHERE quote IS DISTINCT FROM substr(text, start_char + 1, end_char - start_char)"""


@pytest.fixture
def goldens(cli, model, tmp_path):
    """One for each of six one-fact documents, by document."""
    write_corpus(tmp_path / "docs", documents(6, facts=1))
    cli("build", "docs", "--name", "set", "--size", 6, "--mix", "factoid=1")
    model.asked.clear()
    model.embedded.clear()
    return {row["doc_id"]: row for row in cli.sql("FROM goldens JOIN evidence USING (golden_id)")}


def edit(path, change):
    path.write_text(change(path.read_text()))


def ids(cli, view, version):
    return set(cli.column(f"SELECT golden_id FROM {view} WHERE version = {version}"))


def test_only_changed_and_deleted_evidence_retires(cli, model, goldens, tmp_path):
    docs = tmp_path / "docs"
    edit(
        docs / "doc00.md",
        lambda text: text.replace(goldens["doc00.md"]["reference"].split()[-2], "14"),
    )
    edit(docs / "doc01.md", lambda text: text.replace("\n\n", "\n\nA new paragraph above.\n\n"))
    (docs / "doc02.md").rename(docs / "renamed.md")
    (docs / "doc03.md").unlink()
    edit(docs / "doc04.md", lambda text: "\n".join(textwrap.fill(x, 30) for x in text.split("\n")))
    cli("refresh", "set", "--no-top-up")

    gone = {goldens[name]["golden_id"] for name in ("doc00.md", "doc03.md")}
    assert ids(cli, "rejects", 2) == gone
    assert ids(cli, "goldens", 2) == ids(cli, "goldens", 1) - gone
    assert (model.asked, model.embedded) == ([], [])
    assert "renamed.md" in cli.column("SELECT doc_id FROM evidence WHERE version = 2")
    assert cli.sql(BAD_QUOTES) == []


def test_the_top_up_asks_the_changed_fact_again_and_then_new_documents(
    cli, model, goldens, tmp_path
):
    docs, old = tmp_path / "docs", goldens["doc00.md"]
    edit(docs / "doc00.md", lambda text: text.replace(old["reference"].split()[-2], "14"))
    edit(docs / "doc05.md", lambda text: f"{text}\n{fact('Older', 'gasket', 555)}\n")
    (docs / "doc03.md").unlink()
    (docs / "new1.md").write_text(fact("Newer", "valve", 777))
    cli("refresh", "set", "--config", write_settings(tmp_path))

    added = cli.sql("FROM goldens WHERE version = 2")[4:]
    assert [(g["reference"].split()[-2], g["tags"].get("refresh")) for g in added] == [
        ("14", "fact_changed"),
        ("777", None),
    ]
    assert added[0]["user_input"] == old["user_input"]


def write_settings(folder):
    (folder / "mine.toml").write_text("[build]\nmix = { factoid = 1 }\n")
    return folder / "mine.toml"


def test_the_same_sentence_about_another_product_is_not_moved_evidence(cli, tmp_path, write_jsonl):
    warranty = "The warranty lasts for thirty days after delivery."
    docs = write_corpus(tmp_path / "docs", {"a.md": f"# A\n\n{warranty}", "b.md": "# B\n\nOther."})
    row = {"question": "How long is A's warranty?", "reference_contexts": [warranty]}
    cli("import", write_jsonl([row]), "--name", "set", "--corpus", docs)
    (docs / "b.md").write_text(f"# B\n\n{warranty}")
    cli("refresh", "set", "--no-top-up")

    (docs / "a.md").write_text("# A\n\nThere is no warranty.")
    result = cli.json("refresh", "set", "--no-top-up")
    assert [each["user_input"] for each in result["review"]] == [row["question"]]


OWN = {
    "question": "How is a timeout given?",
    "reference": "A timeout is passed as the first argument.",
    "reference_contexts": ["A timeout is passed as the first argument."],
}


def own_set(cli, tmp_path, write_jsonl, *rows):
    docs = write_corpus(tmp_path / "docs", {"a.md": f"# Orla\n\n{OWN['reference']}\n"})
    cli("import", write_jsonl(rows), "--name", "set", "--corpus", docs)
    return docs


@pytest.mark.parametrize("flagged_first", [False, True])
def test_a_persons_golden_follows_a_reworded_sentence(
    cli, model, tmp_path, write_jsonl, flagged_first
):
    docs = own_set(cli, tmp_path, write_jsonl, OWN)
    edit(docs / "a.md", lambda text: text.replace("passed as", "passed in"))

    if flagged_first:
        cli("refresh", "set", "--no-top-up")
    assert cli.json("refresh", "set")["review"] == []
    assert ids(cli, "goldens", 2) == ids(cli, "goldens", 1)
    assert cli.column("SELECT quote FROM evidence WHERE version > 1") == [
        "A timeout is passed in the first argument."
    ]


@pytest.mark.parametrize("options", [(), ("--no-top-up",)])
def test_a_persons_golden_is_flagged_and_never_dropped(cli, model, tmp_path, write_jsonl, options):
    docs = own_set(cli, tmp_path, write_jsonl, OWN)
    (docs / "a.md").write_text("# Orla\n\nNo timeout can be set any longer.")

    [flag] = cli.json("refresh", "set", *options)["review"]
    assert "a.md" in flag["reason"]
    assert ids(cli, "goldens", 2) == ids(cli, "goldens", 1)
    cli("export", "set", "set.csv")
    assert OWN["question"] in (tmp_path / "set.csv").read_text()


@pytest.mark.parametrize("origin", ["imported", "generated"])
def test_an_unanswerable_question_is_checked_against_new_pages(
    cli, model, tmp_path, write_jsonl, origin
):
    silent = {
        "question": "How long will a Vend seal last?",
        "question_type": "unanswerable",
        "origin": origin,
    }
    docs = own_set(cli, tmp_path, write_jsonl, OWN, silent)
    (docs / "b1.md").write_text(fact("Vend", "seal", 200))
    result = cli.json("refresh", "set", "--config", write_settings(tmp_path))

    still = cli.sql("FROM goldens WHERE version = 2 AND question_type = 'unanswerable'")
    assert len(still) == len(result["review"]) == (origin == "imported")
    assert len(cli.sql("FROM rejects WHERE filter = 'stale'")) == (origin == "generated")


def test_evaluate_warns_of_a_stale_set(cli, rag, corpus):
    assert "stale" not in cli("evaluate", "--target", rag.url, "--metrics", "fast").stderr

    (corpus / cli.column("SELECT doc_id FROM evidence")[0]).unlink()
    assert (
        "ragsynth refresh set" in cli("evaluate", "--target", rag.url, "--metrics", "fast").stderr
    )
