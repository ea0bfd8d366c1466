import json

import pytest

from tests.support.scripted_writer import documents, fact, write_corpus

QUERIES = [
    "thanks, bye!",
    "how long will an Orla pump last",
    "Who sells an Orla pump?",
    "How long will a Vend seal last?",
    "does it fit",
    "Who sells an Orla pump?",
    "who sells an orla pump",
    "Orla pump lifetime, how long will one last",
]


@pytest.fixture
def build(cli, model, tmp_path):
    texts = {
        "orla.md": fact("Orla", "pump", 100),
        "old.md": fact("Vend", "seal", 200),
        "new.md": fact("Vend", "seal", 300),
    }
    docs = write_corpus(tmp_path / "docs", documents(20) | texts)

    def run(queries, *arguments, code=0):
        (tmp_path / "queries.txt").write_text("\n".join(queries))
        return cli("build", docs, "--from-queries", "queries.txt", "--json", *arguments, code=code)

    return run


def by_question(cli, version=1):
    return {row["user_input"]: row for row in cli.sql(f"FROM goldens WHERE version = {version}")}


def test_each_query_is_answered_found_unanswerable_doubted_or_set_aside(cli, model, build):
    result = build(QUERIES).json
    answered, gap, conflicting, unclear = (by_question(cli)[query] for query in QUERIES[1:5])

    assert result["size"] == 4
    assert cli.column("SELECT DISTINCT origin FROM goldens") == ["asked"]
    assert answered["reference_contexts"] == [fact("Orla", "pump", 100)]
    assert answered["key_facts"] == ["A Orla pump lasts 100 cycles."]
    assert answered["tags"]["times_asked"] == "2"
    assert (gap["question_type"], gap["reference"]) == ("unanswerable", None)
    for doubtful in (conflicting, unclear):
        assert (doubtful["question_type"], doubtful["reference"]) == ("factoid", None)
    assert "another answer" in conflicting["tags"]["review"]
    assert {each["user_input"] for each in result["review"]} == set(QUERIES[3:5])
    assert cli.sql("SELECT measure, after FROM quality WHERE section = 'gap'") == [
        {"measure": QUERIES[2], "after": 3}
    ]
    assert cli.column("SELECT filter FROM rejects") == ["chit_chat", "dedup"]
    assert "ask" not in model.steps()


def test_size_is_a_maximum_and_the_most_asked_come_first(cli, build):
    assert build(QUERIES, "--size", 500).json["status"] == "complete"
    assert "less frequent" in build(QUERIES, "--size", 1).stderr
    assert list(by_question(cli, 2)) == [QUERIES[2]]


@pytest.mark.parametrize("filters", ["none", "standalone"])
def test_with_no_check_nothing_is_called_unanswerable(cli, build, filters):
    build([QUERIES[2]], "--filters", filters)

    assert cli.sql("SELECT question_type, tags['review'] > '' AS flagged FROM goldens") == [
        {"question_type": "factoid", "flagged": True}
    ]


@pytest.mark.parametrize("mask", [False, True])
def test_private_data_is_flagged_and_masked_on_request(cli, model, build, mask):
    done = build(["how long will an Orla pump last? mail kim@example.org"], *["--mask"] * mask)

    sent = json.dumps(
        [[asked.body for asked in model.asked], model.embedded, cli.sql("FROM goldens")]
    )
    assert ("kim@example.org" in sent, "--mask" in done.stderr) == (not mask, not mask)
    assert cli.column("SELECT measure FROM quality WHERE section = 'private'") == ["email"]


def test_a_capped_run_resumes_and_the_dry_run_holds_its_calls(cli, model, build):
    forecast = build(QUERIES, "--dry-run").json
    assert (model.asked, model.embedded) == ([], [])
    cli("resume", build(QUERIES, "--max-calls", 5, code=3).json["run_id"])

    assert len(by_question(cli)) == 4
    assert forecast["fewest_calls"] <= len(model.asked) <= forecast["most_calls"]


def test_a_gap_is_answered_once_a_page_fills_it(cli, build, tmp_path):
    query = "How long will a Kest valve last?"
    build([query])
    (tmp_path / "docs/kest.md").write_text(fact("Kest", "valve", 55))
    cli("refresh", "default")

    assert by_question(cli, 1)[query]["question_type"] == "unanswerable"
    assert by_question(cli, 2)[query]["reference"] == "A Kest valve lasts 55 cycles."


def test_a_mask_also_covers_what_the_set_holds(cli, model, build):
    query = "how long will an Orla pump last? mail kim@example.org"
    build([query])
    model.asked.clear()
    model.embedded.clear()
    build([query, QUERIES[2]], "--extend", "--mask", "--no-cache")

    assert "kim@" not in json.dumps([[a.body for a in model.asked], model.embedded])
    assert list(by_question(cli, 2)) == [query.replace("kim@example.org", "[email]"), QUERIES[2]]


def test_a_refresh_whose_writer_fails_keeps_the_old_reference(cli, model, build, tmp_path):
    build([QUERIES[1]])
    (tmp_path / "docs/orla.md").write_text(fact("Orla", "pump", 555))
    model.scripts["reference"] = lambda material: {}
    cli("refresh", "default")

    golden = by_question(cli, 2)[QUERIES[1]]
    assert golden["reference"] == "A Orla pump lasts 100 cycles."
    assert "review" in golden["tags"]


def test_with_nothing_to_read_a_query_is_no_gap(cli, build, monkeypatch):
    monkeypatch.setattr("ragsynth.synthesis.search.DENSE_LIMIT", 1)
    build(["Wie lange hält das?"])

    assert "no passage" in by_question(cli)["Wie lange hält das?"]["tags"]["review"]
