import time

import pytest

from ragsynth.text.private import kinds_in, masked

TAIL = "a1B2c3D4" * 5


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        *[
            ("email", v)
            for v in ("jo.o'neil+x@mail.example.co.uk", "ｔａｒｏ＠ｅｘａｍｐｌｅ．ｊｐ")
        ],
        *[("phone", v) for v in ("+44 20 7946 0958", "+1 (415) 555-0132", "+819012345678")],
        *[
            ("phone", v)
            for v in ("(415) 555-0132", "415.555.0132", "1-800-555-0199", "07700 900123")
        ],
        *[
            ("phone", v)
            for v in ("03-1234-5678", "０９０ー１２３４ー５６７８", "03(1234)5678", "08012345678")
        ],
        *[("key", prefix + TAIL) for prefix in ("sk-proj-", "ghp_", "AIza", "eyJabcdefgh.abc.")],
        ("key", "AKIA" + "A1" * 8),
    ],
)
@pytest.mark.parametrize(
    "frame", ["Mine is {}. Why?", "連絡先は{}です", "ユーザー{}、至急", "({})"]
)
def test_each_kind_is_found_and_masked(kind, value, frame):
    assert kinds_in(frame.format(value)) == [kind]
    assert masked(frame.format(value)) == frame.format(f"[{kind}]")


@pytest.mark.parametrize(
    "frame",
    ["api_key={} fails", "Bearer {}.", "APIキーは{}です", "postgres://app:{}@db.example.com/x"],
)
def test_a_key_of_no_known_shape_is_found_by_its_place(frame):
    assert masked(frame.format(TAIL)) == frame.format("[key]")


@pytest.mark.parametrize(
    "text",
    [
        "Does 10.0.19045.3803 or v2.13.1+20240105 run on 192.168.100.200?",
        "From 2024-03-05 09:30:00 +0900 to 01-02-2025 10:00, or 2024年3月5日",
        "Error 0x80070005, ORA-12154, E-415-555-0132 and 4001234567",
        "Can I order 1,000,000 units, +10 000 000, or sizes 256 512 1024?",
        "Order 112-1234567-1234567, ISBN 978-4-06-519981-0, 〒060-0001, at +139.6917064",
        "Run 123e4567-e89b-12d3-a456-426614174000 at 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "Is sk-learn-compatible-estimator like AbstractSingletonProxyFactoryBean2?",
        "npm i react@18.2.0, logo@2x.png and git@example.com:a/b.git",
        "My token is expired, max_token=100000000, api_key=YOUR_API_KEY, Bearer authentication",
    ],
)
def test_ordinary_numbers_and_names_stay(text):
    assert (kinds_in(text), masked(text)) == ([], text)


def test_kinds_come_once_each():
    text = "03-1234-5678, a@example.com, b@example.com"
    assert (kinds_in(text), masked(text)) == (["email", "phone"], "[phone], [email], [email]")


@pytest.mark.parametrize(
    "piece", ["a", "1", "a.", "a@", "a'", "+1 ", "sk-", "://a:", "token=", "-"]
)
def test_time_is_linear(piece):
    start = time.process_time()
    masked(piece * 50_000)
    assert time.process_time() - start < 3
