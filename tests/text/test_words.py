import pytest

from ragsynth.text.words import content_words, language


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Los Angeles Rams, Las Vegas Raiders, Los Angeles Kings", "en"),
        ("1969", "en"),
        ("APIの上限は100件です。", "ja"),
        ("Der Zug ist schnell.", "other"),
        ("Паром бесплатен.", "other"),
    ],
)
def test_language(text, expected):
    assert language(text) == expected


def test_content_words_leave_out_the_grammar():
    assert content_words("The ＡＰＩ is 東京都の橋") == ["api", "東京", "京都", "橋"]
