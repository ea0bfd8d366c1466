import random

import pytest

from ragsynth.text.decoding import decode

UNICODE = ["utf-8", "utf-8-sig", "utf-16"]
ENGLISH = ["Hi", "Café", "It’s fine.", "id,name\n1,José\n", "Price: €30 – at 5 °C"]
JAPANESE = [
    "保証は5年です。",
    "質問,回答\n保証期間は？,5年\n",
    "料金プラン",
    "ｶﾀｶﾅ,ﾃﾞｰﾀ\n半角,です\n",
]


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
def test_short_english(encoding):
    assert [decode(text.encode(encoding)) for text in ENGLISH] == ENGLISH


@pytest.mark.parametrize("encoding", [*UNICODE, "cp932", "euc_jp"])
def test_short_japanese(encoding):
    assert [decode(text.encode(encoding)) for text in JAPANESE] == JAPANESE


def test_the_first_accent_may_come_late():
    text = "Plain words. " * 30_000 + "Café"
    assert decode(text.encode()) == text


def test_no_bytes_are_an_empty_text():
    assert decode(b"") == ""


@pytest.mark.parametrize(
    "junk", [random.Random(0).randbytes(2000), bytes(500), b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" * 9]
)
def test_binary_is_refused(junk):
    assert decode(junk) is None
