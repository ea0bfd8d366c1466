import random

import pytest

from ragsynth.text.sentences import sentence_spans, sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Quill paid $3.50 on Jan. 5.", "She left."],
        ["It opened.[1]", "Why?", "Nobody knows!"],
        ["1. Open the lid."],
        ["It rose by 5.", "Then it fell."],
        ["「赤い。」と言った。", "次の文です。"],
    ],
)
def test_borders(expected):
    assert sentences(" ".join(expected)) == expected


def test_spans_are_in_order_and_lose_only_space():
    rng = random.Random(0)
    for _ in range(300):
        text = "".join(rng.choices(["Dr", "a", "B", ".", " ", "\n", "。", "橋", "1", "」"], k=30))
        kept = "".join(text[start:end] for start, end in sentence_spans(text))
        assert "".join(kept.split()) == "".join(text.split())


WRAPPED = "When the server is slow to answer, you can raise the limit with"


@pytest.mark.parametrize("rest", ["`--timeout` or a setting.", "```a`` b``` too."])
def test_inline_code_goes_on_with_a_wrapped_line(rest):
    assert sentences(f"{WRAPPED}\n{rest}") == [f"{WRAPPED}\n{rest}"]


@pytest.mark.parametrize("fence", ["```", "  ````toml", "~~~"])
def test_a_fence_opens_a_block(fence):
    assert sentences(f"{WRAPPED}\n{fence}\nA = 1")[0] == WRAPPED
