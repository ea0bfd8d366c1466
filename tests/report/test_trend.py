from ragsynth.report.trend import BOTTOM, TOP, plot
from tests.support.evaluations import evaluation


def history(*runs):
    return [(each.run, each.estimates) for each in runs]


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


def test_one_mean_is_no_trend():
    assert plot("faithfulness", history(evaluation([1.0]), evaluation([None]))) is None
