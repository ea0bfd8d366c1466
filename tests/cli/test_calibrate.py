import pytest

from ragsynth.sheets import read_rows, write_rows
from tests.support.samples import sample


@pytest.fixture
def run(cli, model, write_jsonl):
    """Even questions have a faithfulness of 1/2, odd ones of 1."""
    rows = [sample(n, response=sample(n)["reference"]) if n % 2 else sample(n) for n in range(24)]
    return cli.json("score", write_jsonl(rows), "--metrics", "faithfulness")["run_id"]


@pytest.mark.parametrize("sheet", ["labels.csv", "labels.xlsx"])
def test_a_sheet_goes_out_and_comes_back_labelled(cli, run, sheet):
    assert cli.json("calibrate", run, sheet, "--sample", 16)["rows"] == 16
    assert "holds no labels" in cli("calibrate", run, sheet, code=2).stderr
    rows = [row.values for row in read_rows(sheet, ["id"])]
    write_rows(sheet, [row | {"label": "elephants" not in row["response"]} for row in rows])

    [found] = cli.json("calibrate", run, sheet)["agreements"]

    assert (found["n_labelled"], found["roc_auc"]["value"], found["best_threshold"]) == (16, 1, 1)
    assert found["corrected_mean"]["value"] < found["judge_mean"]["value"] == 0.75
    assert "Where they differ most" in cli("calibrate", run, sheet).stdout
    assert "may hold labels" in cli("calibrate", run, sheet, "--sample", 5, code=2).stderr


def test_two_judges_on_the_same_replies(cli, model, run):
    doubts = {"verdicts": [{"reason": "no", "stance": "absent"}] * 2}
    model.script = lambda asked: doubts if len(asked.material.get("claims", ())) == 2 else None
    cli("score", run, "--judge", "openai/harsh", "--metrics", "faithfulness", "--label", "harsh")

    [found] = cli.json("calibrate", run, "harsh")["agreements"]

    assert (found["judge"], found["against"]) == ("openai/scripted", "openai/harsh")
    assert {(each["score"], each["label"]) for each in found["differences"]} == {(0.5, 0)}


def test_what_cannot_be_calibrated_is_said(cli, run):
    assert "--sample" in cli("calibrate", run, "missing.csv", code=2).stderr
    done = cli("calibrate", run, "new.csv", "--sample", 5, "--metrics", "id_recall", code=2)
    assert "no id_recall" in done.stderr
