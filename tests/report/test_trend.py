from ragsynth.report.trend import BOTTOM, TOP, past_of, plot
from tests.support.evaluations import evaluation


def history(*runs):
    return list(map(past_of, runs))


def test_the_line_breaks_where_judge_or_set_changed():
    found = plot(
        "faithfulness",
        history(
            evaluation([1.0], version=1),
            evaluation([0.0], version=1),
            evaluation([0.5], version=2),
            evaluation([0.5], version=2, judge="llm"),
        ),
    )

    assert [what for _, what in found.breaks] == ["set", "judge"]
    assert [(a.y, b.y) for a, b in found.lines] == [(TOP, BOTTOM)]


def test_one_run_is_no_trend():
    assert plot("faithfulness", history(evaluation([1.0]))) is None


def test_the_baseline_and_a_failed_run_are_marked():
    failed = evaluation([None], reply=lambda at: {"error": "HTTP 500"}, status="failed")
    found = plot("failure_rate", history(evaluation([1.0], "first"), failed), "first")

    assert [point.y for point in found.points] == [BOTTOM, TOP]
    assert [found.baseline, *found.failed] == [point.x for point in found.points]
