import random

import pytest

from ragsynth.text.claims import pieces, split_claims


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("1969", ["1969"]),
        ("1969.", ["1969."]),
        ("42.", ["42."]),
        (
            "Dr. Quill built it [1]. It is 3.5 km long [2][3].",
            ["Dr. Quill built it.", "It is 3.5 km long."],
        ),
        ("It is red (Passage 2). It is old.[^1]", ["It is red.", "It is old."]),
        ("Read items[0] first.", ["Read items[0] first."]),
        ("According to the provided context, it is red.", ["it is red."]),
        ("Passage 2 states that it is red.", ["it is red."]),
        (
            "## Steps\nDo this:\n1. **Open** the lid\n2. Add water",
            ["Do this: Open the lid", "Do this: Add water"],
        ),
        ("Never pack:\n- knives\n- paint", ["Never pack: knives", "Never pack: paint"]),
        (
            "It is red in May; it turns blue in June.",
            ["It is red in May", "it turns blue in June."],
        ),
        ('{"answer": "It is red.", "score": 0.9}', ["It is red."]),
        ("Pros: - It is cheap. - It is fast.", ["Pros: It is cheap.", "Pros: It is fast."]),
        ("See [the guide](https://example.com/a).", ["See the guide."]),
        ("| Plan | Price |\n|---|---|\n| Pro | $9 |", ["Plan: Pro; Price: $9"]),
        ("Run:\n```sh\nmake\nmake test\n```", ["make make test"]),
        ("It is red. Anything else?", ["It is red."]),
        ("It is red. It is red.", ["It is red."]),
        ("<think>Maybe blue.</think>It is red.", ["It is red."]),
        (
            "The firm, founded in 1987 in Porto, sells:\n- bread",
            [
                "The firm, founded in 1987 in Porto, sells:",
                "The firm, founded in 1987 in Porto, sells: bread",
            ],
        ),
        (
            "橋は赤いです【1】。長さは3.5kmです。",
            ["橋は赤いです。", "長さは3.5kmです。"],
        ),
        (
            "橋は赤いです\n塔は青いです 門は白いです",
            ["橋は赤いです", "塔は青いです", "門は白いです"],
        ),
        ("・東京\n・大阪", ["東京", "大阪"]),
    ],
)
def test_split(text, claims):
    assert split_claims(text) == claims


def test_only_a_text_with_no_word_has_no_statement():
    rng = random.Random(0)
    parts = [
        "I don't know",
        "Sure!",
        "# Head",
        "[1]",
        "- ",
        "\n",
        "red",
        ":",
        "。",
        "```",
        "| ",
        "?",
        " ",
    ]
    for _ in range(500):
        text = "".join(rng.choices(parts, k=rng.randint(0, 6)))
        claims = split_claims(text)
        assert bool(claims) == any(map(str.isalnum, text)), text
        assert all(claim.strip() for claim in claims)


def test_an_overlong_sentence_is_cut_and_loses_nothing():
    rng = random.Random(0)
    for alphabet in ("ab ,", "ab", "橋の、"):
        text = "".join(rng.choices(alphabet, k=3000))
        found = list(pieces(text))
        assert max(map(len, found)) <= 600
        assert "".join(found).replace(" ", "") == text.replace(" ", "")
