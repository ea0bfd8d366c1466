from pathlib import Path

import pytest

from tests.support.samples import sample


@pytest.fixture
def scored(cli, write_jsonl):
    def score(label, found="a", size=12, metrics="id_recall"):
        ids = {"reference_context_ids": ["a"], "retrieved_context_ids": [found]}
        rows = write_jsonl([sample(n, **ids) for n in range(size)])
        return cli.json("score", rows, "--label", label, "--metrics", metrics)["run_id"]

    return score


def page(cli, *arguments):
    return Path(cli("report", *arguments).stdout.strip()).read_text("utf-8")


def test_by_default_the_newest_run_is_held_against_its_pin(cli, scored):
    scored("old"), scored("other questions", size=5)
    new = scored("new", "b")
    assert "Not compared with a baseline" in page(cli)
    cli("baseline", "set", "old")

    assert cli.json("report")["path"] == str(Path.cwd() / "outputs" / "reports" / f"{new}.html")
    assert "new regressed against old" in page(cli)
    assert "id_recall over 2 runs" in page(cli)
    assert "This run is the baseline" in page(cli, "old")
    assert "It got better" in page(cli, "old", "--base", "new", "--html", "site/report.html")


def test_a_pin_that_no_longer_fits_is_explained(cli, scored):
    scored("old", metrics="id_precision"), scored("new")
    cli("baseline", "set", "old")

    assert "share no scored metric" in page(cli)
    cli("report", "--base", "old", code=2)


def test_no_run_or_no_place_to_write_exits_2(cli, scored):
    assert "no finished evaluation" in cli("report", code=2).stderr
    scored("old")
    assert "Cannot write outputs" in cli("report", "--html", "outputs", code=2).stderr
