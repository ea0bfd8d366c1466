import numpy as np
import pytest

from benchmarks import gate
from ragsynth.analysis.gate import Pairs, decide, holm
from ragsynth.settings.gates import CompareSettings


def change(differences, codes=None, rate=False, **settings):
    new = np.array(differences, dtype=float)
    codes = np.arange(len(new)) if codes is None else np.array(codes)
    [found] = decide([Pairs("m", new * 0, new, codes, rate)], CompareSettings(**settings))
    return found


def test_holm_steps_down_and_never_reorders():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


@pytest.mark.parametrize(
    ("differences", "status"),
    [
        ([-0.4, 0.0] * 20, "regressed"),
        ([0.4, 0.0] * 20, "improved"),
        ([-0.1, 0.0] * 100, "regressed"),  # exactly the tolerance
        ([-0.04, 0.0] * 100, "unchanged"),  # significant, but small
        ([-0.6, 0.4] * 10, "inconclusive"),  # large, but not significant
        ([-0.3, 0.3] * 10, "inconclusive"),
        ([0.0] * 3, "unchanged"),
        ([-1.0], "inconclusive"),
        ([], "inconclusive"),
    ],
)
def test_statuses(differences, status):
    assert change(differences).status == status


def test_the_interval_is_near_that_of_the_paired_t_test():
    found = change([-0.4, 0.2] * 50)

    assert found.difference == pytest.approx(-0.1)
    assert (found.ci_low, found.ci_high) == pytest.approx((-0.16, -0.04), abs=0.001)
    assert found.detectable == pytest.approx((1.660 + 0.845) * 0.0306, abs=0.001)


def test_pairs_that_move_alike_never_give_an_interval_of_no_width():
    same, still = change([-0.5] * 20), change([0.0] * 20)

    assert same.status == "regressed"
    assert same.ci_high - same.ci_low > 0.1
    assert (still.ci_low, still.ci_high, still.p_value) == (None, None, None)


def test_one_bad_document_is_not_many_bad_questions():
    differences = [-0.5] * 20 + [0.0] * 80

    assert change(differences).status == "regressed"
    assert change(differences, np.arange(100) // 20).status == "inconclusive"


def test_any_significant_rise_in_a_rate_regresses():
    assert change([1] * 12 + [0] * 388, rate=True).status == "regressed"
    assert change([1] + [0] * 399, rate=True).status == "unchanged"
    assert change([-1] * 12 + [0] * 388, rate=True).status == "improved"


def test_the_plain_rule_needs_no_significance():
    assert change([-0.6, 0.4] * 10, rule="threshold").status == "regressed"
    assert change([-0.3, 0.3] * 10, rule="threshold").status == "unchanged"


@pytest.mark.parametrize("draw", [gate.normal, gate.clustered, gate.flips])
def test_false_alarms_are_rare(draw):
    random = np.random.default_rng(0)

    alarms = sum("regressed" in gate.statuses(*draw(random, 50)) for _ in range(500))

    assert alarms / 500 < 0.07
