import pytest

from ragsynth.text.answers import affirmed, is_bare, polarity


@pytest.mark.parametrize(
    "text", ["1969", "Bing Crosby.", "six to nine percent", "No, it isn't.", "高知県です。"]
)
def test_bare_answers(text):
    assert is_bare(text)


@pytest.mark.parametrize(
    "text", ["It is red.", "It opened in 1969.", "Python supports Windows.", "橋は赤いです。"]
)
def test_statements(text):
    assert not is_bare(text)


def test_polarity():
    assert [polarity(t) for t in ("Yes!", "いいえ。", "No dogs", "No, never on Sundays")] == [
        True,
        False,
        None,
        None,
    ]
    assert polarity("No, never on Sundays", opening=True) is False


def test_a_question_becomes_the_statement_that_yes_makes():
    assert affirmed("Is the Harlow Bridge open?") == "the Harlow Bridge is open."
    assert affirmed("橋は通れますか？") == "橋は通れます。"
