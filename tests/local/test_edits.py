import pytest

from ragsynth.local.edits import edit

BRIDGE = "The bridge was designed by Marta Quill and opened in 1962, but it is not tolled."
HASHI = "青葉大橋は森田花子が設計し、1962年に開通した。"


@pytest.mark.parametrize(
    ("claim", "source", "expected"),
    [
        (BRIDGE, BRIDGE, "none"),
        ("The bridge was designed by Marta Quill.", BRIDGE, "none"),
        ("The bridge was designed by Quill.", BRIDGE, "none"),
        (BRIDGE.replace("1962", "1963"), BRIDGE, "number"),
        (BRIDGE.replace("Marta Quill", "Tom Adair"), BRIDGE, "name"),
        (BRIDGE.replace("was", "was not"), BRIDGE, "negation"),
        (BRIDGE.replace("is not", "is"), BRIDGE, "negation"),
        ("The bridge was not designed by Marta Quill.", BRIDGE, "negation"),
        ("It has 5 lanes and 2 towers.", "It has 2 lanes and 5 towers.", "number"),
        ("It has five lanes in all.", "It has 5 lanes in all.", "none"),
        ("Traffic first crossed in 1962.", BRIDGE, None),
        (HASHI.replace("した。", "しました。"), HASHI, "none"),
        (HASHI.replace("1962", "1963"), HASHI, "number"),
        (HASHI.replace("森田花子", "佐藤健"), HASHI, "word"),
        (HASHI.replace("した。", "しなかった。"), HASHI, "negation"),
    ],
)
def test_edit(claim, source, expected):
    assert edit(claim, source) == expected
