from pathlib import Path

import pytest

from ragsynth.sheets import read_rows, write_rows


def rows_of(path):
    return [row.values for row in read_rows(path, ["id"])]


def newest(cli):
    query = "FROM goldens WHERE version = (SELECT max(version) FROM goldens)"
    return {row["golden_id"]: row for row in cli.sql(query)}


@pytest.fixture
def sheet(cli, rag):
    cli("export", "set", "review.xlsx", "--review")
    return rows_of("review.xlsx")


def hand_in(cli, rows, *flags, code=0):
    write_rows("review.xlsx", rows)
    return cli("import", "review.xlsx", "--name", "set", *flags, code=code)


def test_the_sheet_is_plain(sheet):
    assert list(sheet[0]) == [
        *("id", "question", "type", "reference", "quotes", "document"),
        *("another quote", "approval", "comment"),
    ]
    assert not any(str(cell).startswith(("[", "{")) for row in sheet for cell in row.values())


def test_decisions_are_stored_and_last(cli, rag, corpus, sheet):
    before = newest(cli)
    sheet[0]["approval"] = " Approve"
    sheet[1] |= {"approval": "却下", "comment": "Nobody asks this."}
    sheet[2] |= {"approval": "yes", "reference": "It lasts for ever."}
    sheet[3]["another quote"] = sheet[4]["quotes"]
    hand_in(cli, sheet)

    after = newest(cli)
    approved, rejected, edited, widened = (row["id"] for row in sheet[:4])
    same = ("key_facts", "origin", "reference_contexts")
    assert after[approved]["tags"] == before[approved]["tags"] | {"approval": "approved"}
    assert [after[widened][name] for name in same] == [before[widened][name] for name in same]
    assert set(before) - set(after) == {rejected, edited}
    assert cli.column("SELECT reason FROM rejects WHERE filter = 'reviewer'") == [
        "Nobody asks this."
    ]
    spans = cli.sql(f"FROM evidence WHERE version = 2 AND golden_id = '{widened}'")
    assert [(span["hop"], bool(span["doc_id"])) for span in spans] == [(1, True), (1, True)]

    cli("evaluate", "--target", rag.url, "--label", "a", "--metrics", "fast")
    slices = cli.json("compare", "a", "a", "--by", "approval")["candidates"][0]["slices"]
    assert [each["value"] for each in slices] == ["(none)", "approved"]
    cli("refresh", "set")
    cli("build", corpus, "--name", "set", "--extend", "--size", 48, "--mix", "factoid=1", code=3)
    grown = newest(cli).values()
    assert sum(each["tags"].get("approval") == "approved" for each in grown) == 2
    assert len(grown) > 30 and sheet[1]["question"] not in {each["user_input"] for each in grown}


def test_an_unclear_decision_is_an_error(cli, sheet):
    sheet[0]["approval"] = "maybe"

    assert "row 2, column 'approval'" in hand_in(cli, sheet, code=2).stderr


def test_rows_that_went_wrong_become_goldens(cli, rag, write_jsonl):
    good = {
        "question": "Is it free?",
        "answer": "Parking is free.",
        "contexts": ["Parking is free."],
    }
    bad = good | {"question": "When do you open?", "answer": "We open at noon daily."}
    cli("score", write_jsonl([good, bad]), "--label", "live", "--metrics", "faithfulness")
    cli("export", "--run", "live", "--failed", "failed.csv")

    [row] = rows_of("failed.csv")
    assert (row["answer given"], row["reference"]) == ("We open at noon daily.", "")
    hand_in(cli, [row | {"reference": "At six."}], "--extend")
    goldens = list(newest(cli).values())
    assert len(goldens) == 13
    assert (goldens[-1]["reference"], goldens[-1]["tags"]) == ("At six.", {})


def test_labels_are_stored_and_can_be_sliced_by(cli, rag):
    for label in ("a", "b"):
        cli("evaluate", "--target", rag.url, "--label", label, "--metrics", "faithfulness")
    cli("calibrate", "a", "labels.csv", "--sample", 12)
    for given in (lambda at: 1, lambda at: at % 2):
        rows = [row | {"label": given(at)} for at, row in enumerate(rows_of("labels.csv"))]
        write_rows(Path("labels.csv"), rows)
        cli("calibrate", "a", "labels.csv")

    assert cli.sql("SELECT count(*) AS n, sum(label) AS good FROM labels") == [{"n": 12, "good": 6}]
    [found] = cli.json("compare", "a", "b", "--by", "label_faithfulness")["candidates"]
    assert [each["value"] for each in found["slices"]] == ["0", "1"]
    cli("prune", "--older-than", 0)
    assert cli.column("SELECT label FROM runs WHERE kind = 'evaluate'") == ["a"]
