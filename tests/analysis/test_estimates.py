import numpy as np
import pytest

from benchmarks import ppi
from ragsynth.analysis.estimates import estimate, leading
from tests.support.evaluations import score


def mean_of(values, clusters=None):
    [found] = estimate((score(at, value) for at, value in enumerate(values)), clusters or {})
    return found


def width(found):
    return found.ci_high - found.ci_low


def test_every_row_is_counted_under_its_status():
    rows = [score(0, 1.0), score(1, 0.5), score(2, None)]
    rows += [score(3, None, status="target_failed"), score(4, None, status="judge_failed")]

    found, other = estimate([*rows, score(0, None, "other")], {})

    assert (found.mean, found.n_scored, found.n_total) == (0.75, 2, 5)
    assert (found.n_not_applicable, found.n_target_failed, found.n_judge_failed) == (1, 1, 1)
    assert (other.metric, other.mean, other.ci_low) == ("other", None, None)


def test_many_zeros_and_ones_give_the_binomial_interval():
    found = mean_of([1.0] * 800 + [0.0] * 200)

    assert (found.ci_low, found.ci_high) == pytest.approx((0.7743, 0.8239), abs=2e-4)


def test_perfect_scores_leave_room_for_a_miss():
    found = mean_of([1.0] * 20)

    assert 0.8 < found.ci_low < 0.9
    assert found.ci_high == 1


def test_copies_within_a_cluster_add_no_certainty():
    values = [1.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0, 1.0, 0.0, 1.0]

    copied = mean_of(values * 10, {str(at): str(at % 10) for at in range(100)})

    assert width(copied) == pytest.approx(width(mean_of(values)), rel=0.1)


def test_one_cluster_gives_no_interval_and_two_a_wide_one():
    values = [1.0, 1.0, 0.0, 0.0] * 10

    assert mean_of(values, {str(at): "a" for at in range(40)}).ci_low is None
    assert width(mean_of(values, {str(at): str(at % 2) for at in range(40)})) > 0.7


def test_any_interval_holds_its_mean_within_the_scale():
    random = np.random.default_rng(0)
    for _ in range(300):
        size = int(random.integers(2, 40))
        levels = random.choice([0, 1e-12, 1 / 3, 0.5, 1 - 1e-12, 1], random.integers(1, 4))
        clusters = {str(at): str(random.integers(1 + size // 3)) for at in range(size)}
        rows = [score(at, float(random.choice(levels))) for at in range(size)]
        for row in rows[: size // 2]:
            value = random.choice([row.value, row.value, 1.0, None])
            rows.append(score(row.golden_id, value, judge="llm"))
        for found in estimate(rows, clusters):
            if found.ci_low is not None:
                assert 0 <= found.ci_low <= found.mean <= found.ci_high <= 1
                assert width(found) > 0.01


def test_a_share_judged_by_an_llm_corrects_a_biased_local_judge():
    truth = np.linspace(0.3, 1, 400)
    rows = [score(at, value - 0.2) for at, value in enumerate(truth)]
    rows += [score(at, truth[at], judge="llm") for at in range(0, 300, 6)]

    local, share, corrected = estimate(rows, {})

    assert (corrected.estimator, corrected.judge, corrected.fingerprint) == ("ppi", "llm", "by_llm")
    assert (corrected.n_scored, corrected.n_total) == (50, 400)
    assert corrected.mean == pytest.approx(truth.mean())
    assert width(corrected) < width(share)
    assert leading([local, share, corrected]) == {"faithfulness": corrected}


def test_two_judges_of_every_row_need_no_correction():
    rows = [score(at, at / 20, judge=judge) for judge in ("local", "llm") for at in range(20)]

    assert [found.estimator for found in estimate(rows, {})] == ["mean", "mean"]


def test_the_corrected_interval_covers_the_truth():
    random, world, covered = np.random.default_rng(0), ppi.World(0.7, 0.9), 0
    for _ in range(300):
        local, llm = world.draw(random, 150)
        rows = ppi.scores(local, range(150), "local") + ppi.scores(llm, range(50), "llm")
        found = estimate(rows, {})[-1]
        covered += found.ci_low <= world.truth <= found.ci_high

    assert 0.92 <= covered / 300 <= 0.985
