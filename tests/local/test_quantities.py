import pytest

from ragsynth.local.quantities import quantities_in


def only(text):
    [found] = quantities_in(text)
    return found


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("$2.5 billion", "2,500 million dollars"),
        ("$3M", "USD 3,000,000"),
        ("45億円", "4,500百万円"),
        ("¥500", "500円"),
        ("7 a.m.", "07:00"),
        ("午後3時半", "15:30"),
        ("noon", "12 pm"),
        ("平成元年", "1989年"),
        ("9 June 2024", "2024-06-09"),
        ("令和6年6月9日", "June 9th, 2024"),
        ("two weeks", "14 days"),
        ("1.5 km", "1,500 metres"),
        ("212°F", "100 degrees Celsius"),
        ("minus 8 °C", "−8℃"),
        ("6ヶ月", "6 months"),
    ],
)
def test_the_same_quantity_in_another_form(one, other):
    assert only(one).equals(only(other))
    assert only(other).equals(only(one))


@pytest.mark.parametrize(
    ("one", "other"),
    [("£7", "€7"), ("CA$7", "US$7"), ("7%", "$7"), ("7 °C", "-7 °C"), ("7 MB", "7 GB")],
)
def test_the_same_digits_with_another_meaning(one, other):
    assert only(one).alters(only(other))


def test_a_range_or_a_name_has_no_minus():
    assert [each.value for each in quantities_in("From 10-20 or 10 - 20 on the XR-5")] == [
        10,
        20,
    ] * 2
