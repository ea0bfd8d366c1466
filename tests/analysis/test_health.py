import pytest

from ragsynth.analysis.health import assess, is_drawn
from ragsynth.settings.gates import MonitorSettings
from tests.support.evaluations import evaluation


@pytest.mark.parametrize(
    ("values", "status"),
    [
        ([0.75] * 12, "healthy"),
        ([0.7] * 12, "warning"),
        ([0.6] * 12, "warning"),
        ([0.55] * 12, "alert"),
        ([1.0] * 9, "too_little_traffic"),
        ([0.0] * 2, "too_little_traffic"),
        ([0.0] * 8, "alert"),
        ([None] * 50, "too_little_traffic"),
        ([], "too_little_traffic"),
    ],
)
def test_statuses(values, status):
    assert assess(evaluation(values).estimates, MonitorSettings())[0] == status


def test_a_larger_share_holds_the_smaller_one():
    small, large = ({n for n in range(4000) if is_drawn(str(n), s, 0)} for s in (0.05, 0.2))

    assert 160 < len(small) < 240
    assert small < large
