import numpy as np
import pytest

from ragsynth.analysis.agreement import best_threshold, kappa, roc_auc
from ragsynth.analysis.calibration import against_labels, against_run
from ragsynth.errors import InputError
from tests.support.evaluations import assemble, evaluation, score


def held(run, labels):
    return against_labels(run, {"faithfulness": {str(at): x for at, x in enumerate(labels)}})


def test_agreement_by_hand():
    scores, good = np.array([0.1, 0.4, 0.4, 0.7, 0.9]), np.array([0, 0, 1, 1, 1], dtype=bool)

    assert roc_auc(scores, good) == pytest.approx(5.5 / 6)
    assert kappa(scores >= 0.5, good) == pytest.approx((0.8 - 0.48) / 0.52)
    assert best_threshold(scores, good) == 0.7


def test_a_lenient_judge_gets_a_higher_threshold_and_a_lower_mean():
    run = evaluation([0.6, 1.0] * 100)

    [found] = held(run, [0.0, 1.0] * 25).agreements

    assert (found.roc_auc.value, found.kappa.value) == (1, 0)
    assert (found.best_threshold, found.kappa_at_best) == (1, 1)
    assert found.judge_mean.value == pytest.approx(0.8)
    assert found.corrected_mean.ci_low < 0.5 < found.corrected_mean.ci_high < 0.7
    assert (found.differences[0].score, found.differences[0].label) == (0.6, 0)


@pytest.mark.parametrize("biased", [True, False])
def test_length_counts_as_bias_only_beyond_the_labels(biased):
    random = np.random.default_rng(0)
    labels = random.integers(2, size=120)
    extra, noise = random.random((2, 120))
    lengths = (20 + 200 * labels + 100 * extra).astype(int)  # good answers are truly longer
    scores = 0.5 * labels + 0.4 * (extra if biased else noise)
    run = evaluation(scores.tolist(), reply=lambda at: {"response": "a" * lengths[at]})

    found = held(run, labels.tolist())

    assert (found.agreements[0].length_bias.ci_low > 0) == biased
    assert any("favours longer" in note for note in found.notes) == biased


def test_labels_that_are_all_alike_measure_no_agreement():
    found = held(evaluation([1.0, 0.5] * 10), [1.0] * 20)

    assert (found.agreements[0].roc_auc.value, found.agreements[0].kappa.value) == (None, None)
    assert "all alike" in found.notes[0]


def test_two_judges_are_held_only_on_the_same_replies():
    run = evaluation([1.0, 0.0] * 5)
    other = evaluation(
        [1.0] * 10, "other", judge="llm", reply=lambda at: {"response": "New."} if at > 5 else {}
    )

    [found] = against_run(run, other).agreements

    assert (found.judge, found.against, found.n_labelled) == ("local", "llm", 6)
    assert [each.golden_id for each in found.differences] == ["1", "3", "5"]


def test_a_run_against_itself_holds_its_two_tiers():
    one = evaluation([1.0, 0.0] * 5)
    two = assemble(one.samples, [*one.scores, *(score(at, 1.0, judge="llm") for at in range(4))])

    assert [(a.judge, a.against) for a in against_run(two, two).agreements] == [("local", "llm")]
    with pytest.raises(InputError, match="another judge"):
        against_run(one, one)
