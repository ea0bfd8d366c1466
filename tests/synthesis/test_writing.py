from types import SimpleNamespace

import pytest

from ragsynth.candidates import Assignment, Brief, Passage
from ragsynth.local.writer import LocalWriter
from ragsynth.records import Chunk
from ragsynth.synthesis.writing import write

FACT = "パックは90秒ごとに温度を測定します。"


@pytest.mark.parametrize(
    ("written", "is_kept"),
    [
        ("パックは何秒ごとに測りますか。", True),
        ("パックの測定間隔は？", True),
        ("At what interval does the pack measure?", True),
        ("パックは温度を測ります。", False),
        ("パックは温度を測りますか？", False),
        ("パックの測定間隔を教えてください。", True),
        ("温度などの値は測れますか？", False),
        ("いつでも測れますか？", False),
        ("Can a pack measure when it is cold?", False),
        ("Does the pack measure often?", False),
    ],
)
def test_a_small_writer_must_ask_for_something(written, is_kept):
    llm = SimpleNamespace(ask=lambda request: request.shape(question=written, answer="90秒"))
    passage = Passage(Chunk("c", "d", "h", 10, 10 + len(FACT), FACT), "パック", (0, len(FACT)))
    writer = SimpleNamespace(run=lambda method, *given: LocalWriter(llm, {}).write(None, *given))
    models = SimpleNamespace(writer=writer, map=lambda function, items: list(map(function, items)))
    [candidate] = write([Assignment("factoid", "question", (passage,))], models, brief=Brief())

    assert (candidate.reject is None) == is_kept
    assert [(e.start_char, e.quote) for e in candidate.golden.evidence] == [(10, FACT)] * is_kept
