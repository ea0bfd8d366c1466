from pathlib import Path
from xml.etree import ElementTree

import pytest

from ragsynth.pipeline.baseline import against_baseline
from ragsynth.pipeline.results import Incomplete
from ragsynth.pipeline.score import score_samples
from ragsynth.settings import Settings
from ragsynth.store.run_file import write_run
from ragsynth.store.store import Store
from tests.support.evaluations import evaluation
from tests.support.samples import sample


@pytest.fixture
def scored(cli, write_jsonl):
    """Scores 40 questions with no model; the first `missed` do not retrieve their evidence."""

    def score(label, missed=0, *options):
        rows = [
            sample(
                n,
                reference_context_ids=["a"],
                retrieved_context_ids=["b" if n < missed else "a"],
                team="red" if n < 20 else "blue",
            )
            for n in range(40)
        ]
        options = options or ("--metrics", "id_recall")
        return cli.json("score", write_jsonl(rows), "--label", label, *options)["run_id"]

    return score


def test_a_regression_exits_1_in_every_format(cli, scored):
    scored("old"), scored("new", 16)

    done = cli("compare", "old", "new", "--markdown", "pr/c.md", "--junit", "c.xml", code=1)

    assert done.stdout.startswith("new regressed against old: id_recall -0.40.")
    assert "When does valve0 open?" in done.stdout
    assert "| retrieval | id_recall | 1.00 | 0.60 | -0.40 |" in Path("pr/c.md").read_text("utf-8")
    assert ElementTree.parse("c.xml").getroot().get("failures") == "1"


def test_the_options_move_the_verdict(cli, scored):
    scored("old"), scored("new", 2)

    assert cli.json("compare", "old", "new")["candidates"][0]["status"] == "inconclusive"
    cli("compare", "old", "new", "--strict", code=1)
    cli("compare", "old", "new", "--strict", "--tolerance", 0.2)
    cli("compare", "old", "new", "--rule", "threshold", code=1)
    assert "compare.rule" in cli("compare", "old", "new", "--rule", "luck", code=2).stderr


def test_a_bake_off_with_slices(cli, scored):
    scored("old", 10), scored("worse", 20), scored("better")

    found = cli.json("compare", "old", "worse", "better", "--by", "team", code=1)

    assert found["headline"] == "Against old: worse regressed, better improved."
    slices = {s["value"]: s["changes"][0]["status"] for s in found["candidates"][0]["slices"]}
    assert slices == {"blue": "unchanged", "red": "regressed"}
    assert "(+0.25) improved" in cli("compare", "old", "worse", "better", code=1).stdout


def test_an_exported_baseline_serves_an_empty_store(cli, scored):
    write_run(Path("base.json"), Store(Path("outputs")).evaluation(scored("old")))
    scored("new", 16, "--metrics", "id_recall", "--outputs", "fresh")

    cli("compare", "base.json", "new", "--outputs", "fresh", code=1)


@pytest.mark.parametrize(
    ("base", "message"),
    [("nope", "no finished run"), ("gone.json", "Cannot read"), ("samples.jsonl", "score` first")],
)
def test_a_base_that_is_no_run_exits_2(cli, scored, base, message):
    scored("new")

    assert message in cli("compare", base, "new", code=2).stderr


def test_another_judge_is_refused_until_both_are_rescored(cli, model, scored):
    old = scored("old", 0, "--metrics", "faithfulness", "--judge", "openai/earlier")
    scored("new", 0, "--metrics", "faithfulness")
    asked = len(model.asked)

    assert "--rescore" in cli("compare", "old", "new", code=2).stderr
    assert cli.json("compare", "old", "new", "--rescore")["headline"] == "new is no worse than old."
    assert len(model.asked) == asked  # the same replies, already judged by today's judge
    assert cli.column("SELECT run_id FROM runs WHERE label = 'old'") == [old]


def test_a_failed_run_regresses_by_id_and_cannot_be_pinned(cli):
    settings = Settings(metrics="string_recall")
    base = score_samples(evaluation([1.0] * 8).samples, settings).run.run_id
    with pytest.raises(Incomplete) as failure:
        score_samples(evaluation([None] * 8, reply=lambda at: {"error": "500"}).samples, settings)
    failed = failure.value.outcome.run.run_id

    assert "failure_rate +1.00" in cli("compare", base, failed, code=1).stdout
    cli("compare", base, failed, "--rescore", code=1)
    cli("baseline", "set", failed, code=2)
    assert against_baseline(failed, settings) is None
    assert cli.json("baseline", "show") == []


def test_the_first_run_stays_the_baseline_so_a_slow_slide_is_caught(cli, scored):
    runs = [scored(f"week{n}", 2 * n) for n in range(5)]

    first, *later = (against_baseline(run, Settings()) for run in runs)

    assert first is None
    assert (later[0].failed, later[-1].failed) == (False, True)
    assert runs[0] in cli("baseline", "show").stdout

    cli("baseline", "set", "week3")

    assert [pin["run_id"] for pin in cli.json("baseline", "show")] == [runs[3]]
    assert not against_baseline(runs[4], Settings()).failed
