from itertools import product

from ragsynth.analysis.drift import measure_drift
from ragsynth.records import Golden, GoldenSet

PARTS = list(product(("valve", "pump", "filter", "boiler"), ("pressure", "warranty", "cleaning")))
SET = GoldenSet("plant", 2, tuple(Golden(a + b, f"What is the {a}'s {b}?") for a, b in PARTS))
FAMILIAR = [f"{b} of {a} 7" for a, b in PARTS] * 5


def test_the_same_topics_in_another_style_are_no_drift():
    assert not measure_drift(FAMILIAR, SET).drifted


def test_a_new_topic_is_named():
    drift = measure_drift(FAMILIAR + ["How do I get an invoice refund?"] * 40, SET)

    assert (drift.drifted, drift.unfamiliar_share, drift.expected_share) == (True, 0.4, 0)
    assert "refund" in drift.new_words
    assert drift.examples == ("How do I get an invoice refund?",)


def test_a_new_language_shows():
    drift = measure_drift(FAMILIAR + ["請求書はどこにありますか"] * 60, SET)

    assert drift.drifted
    assert drift.languages == {"en": (1, 0.5), "ja": (0, 0.5)}


def test_no_traffic_has_no_drift_figure():
    assert measure_drift([], SET) is None
