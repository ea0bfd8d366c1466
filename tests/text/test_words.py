import pytest

from ragsynth.text.quotes import Haystack, fold
from ragsynth.text.words import content_words, detect, language, tokens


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


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Gdzie znajdę numer zamówienia?", "pl"),
        ("Faturamı nereden indirebilirim?", "tr"),
        ("Hur lång är leveranstiden?", "sv"),
        ("Karyawan bisa mengajukan cuti lewat aplikasi kantor karena lebih cepat.", "id"),
        ("Tôi có thể hủy đơn hàng không?", "vi"),
        ("Kuinka kauan toimitus kestää?", "fi"),
        ("Was ist in der Lieferung enthalten?", "de"),
        ("怎么取消订单", "zh"),
        ("मेरा ऑर्डर कब तक आएगा और मैं उसे कैसे देख सकता हूँ?", "hi"),
    ],
)
def test_other_languages_are_told(text, code):
    assert (language(text), detect(text)) == ("other", code)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[
            (text, "en")
            for text in ("", "Yes.", "3,5 km", "Ludwig van Beethoven", "Rio de Janeiro")
        ],
        *[
            (text, "en")
            for text in ("Björk Guðmundsdóttir", "`sudo apt install nginx`", "a_b(c.d)")
        ],
        *[
            (text, "ja")
            for text in ("個人情報保護方針", "営業時間", "注意事項", "森鷗外", "深圳市")
        ],
    ],
)
def test_names_numbers_code_and_headings_are_doubtful_and_not_foreign(text, expected):
    assert (language(text), detect(text)) == (expected, None)


def test_english_and_japanese_are_detected():
    assert detect("How long does delivery take to the islands?") == "en"
    assert detect("配送には何日かかりますか") == "ja"


@pytest.mark.parametrize(("one", "other"), [("दिन", "दान"), ("ข้าว", "ขาว"), ("பல்", "பால்")])
def test_marks_tell_words_apart(one, other):
    assert fold(one) != fold(other)
    assert tokens(f"{one}, {other}") == [one, other]


@pytest.mark.parametrize(
    ("text", "quote", "spans"),
    [
        ("पानी की कमी, कम दाम", "कम", [(13, 15)]),
        ("यह किताब मेरी है।", "किताब  मेरी", [(3, 13)]),
        ("यह किताब मेरी है।", "ताब", []),
        ("un cafe\u0301 noir", "café", [(3, 8)]),
        ("葛\ufe00飾区のｶﾞｽ", "葛飾区のガス", [(0, 8)]),
    ],
)
def test_a_quote_is_found_with_its_marks(text, quote, spans):
    assert Haystack(text).find_all(quote) == spans
