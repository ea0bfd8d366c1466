from decimal import Decimal

import pytest

from ragsynth.text.terms import implied_numbers, names, negations, numbers, stems


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1,500,000 or 1.5 million", ["1500000"]),
        ("twenty-five cats and a dozen eggs", ["25", "12"]),
        ("two hundred and six thousand", ["206000"]),
        ("$100k at 3.50%", ["100000", "3.5"]),
        ("one of them", []),
        ("１万２千円と三百二十人", ["12000", "320"]),
        ("二〇二〇年に3億5000万", ["2020", "350000000"]),
        ("一般に十分な九州", []),
    ],
)
def test_numbers(text, values):
    assert numbers(text) == set(map(Decimal, values))


def test_a_source_backs_numbers_that_it_only_implies():
    assert {2, 3, 1621, 1200} <= implied_numbers("twice on the third day of 1620-21 , 1 , 200 men")


def test_forms_of_a_word_share_a_stem():
    assert stems("opens two planned cafés") == stems("opened 2 plans cafe")


def test_names_are_not_the_first_word_or_a_label():
    assert names("Yesterday Quill left. Main Point: none") == set(stems("Quill"))


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("It isn't and never was", 2),
        ("not only No. 5", 0),
        ("使えません", 1),
        ("まず少ない量を1錠ずつ", 0),
    ],
)
def test_negations(text, count):
    assert negations(text) == count
