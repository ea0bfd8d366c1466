import random

import numpy as np
import pytest

from ragsynth.candidates import Lines, Passage
from ragsynth.records import Chunk
from ragsynth.synthesis import search
from tests.support.scripted_writer import documents
from tests.synthesis.test_passages import indexed

FAR = "Something else stands between these, and it goes on for long enough to part them. " * 2
ROWS = "".join(f"| Plan {n} | {n} euros. No tax. |\n" for n in range(9))
TEXT = f"""# Pumps

Pumps are small. These are not allowed:

- sand
- hot oil. It burns.

{FAR}

Start one like this.

```
pump.start()

pump.wait()
```

{FAR}

| Plan | Price |
|---|---|
{ROWS}"""


def lines_of(text):
    return Lines([Passage(Chunk("c", "d", "h", 7, 7 + len(text), text), "Pumps")])


@pytest.mark.parametrize(
    ("pointed_at", "quotes"),
    [
        ("Pumps are small", ["Pumps are small."]),
        ("sand", ["These are not allowed:\n\n- sand\n- hot oil. It burns."]),
        ("not allowed", ["These are not allowed:\n\n- sand\n- hot oil. It burns."]),
        ("pump.wait", ["Start one like this.\n\n```\npump.start()\n\npump.wait()\n```"]),
        ("Plan 0", ["| Plan | Price |\n|---|---|\n| Plan 0 | 0 euros. No tax. |"]),
        ("Plan 8", ["| Plan | Price |", "| Plan 8 | 8 euros. No tax. |"]),
    ],
)
def test_evidence_is_all_that_a_line_needs(pointed_at, quotes):
    lines = lines_of(TEXT)
    [line] = (n for n in lines.places if pointed_at in lines.text(n))
    evidence = lines.evidence([line])

    assert [span.quote for span in evidence] == quotes
    assert pointed_at in evidence[lines.hop_of(line, evidence) - 1].quote


@pytest.mark.parametrize("seed", range(30))
def test_any_lines_give_ordered_spans_that_hold_them(seed):
    rng = random.Random(seed)
    text = "\n".join(rng.choices([*TEXT.splitlines(), "1. 手順です。次へ。", "~~~"], k=25))
    lines = lines_of(text)
    chosen = rng.sample(list(lines.places), min(3, len(lines.places)))
    evidence = lines.evidence(chosen)

    borders = [at for span in evidence for at in (span.start_char, span.end_char)]
    assert borders == sorted(borders)
    assert all(span.quote == text[span.start_char - 7 : span.end_char - 7] for span in evidence)
    assert all(lines.text(n) in evidence[lines.hop_of(n, evidence) - 1].quote for n in chosen)


class ByTopic:
    """It puts texts on money together, whatever their words."""

    def __init__(self):
        self.seen = []

    def embed(self, texts):
        self.seen += texts
        on_money = [any(word in text for word in ("refund", "reimbursed")) for text in texts]
        return np.array([[is_so, not is_so] for is_so in on_money], dtype=np.float32)


def test_the_pool_holds_what_only_meaning_finds_and_what_only_words_do(tmp_path):
    texts = {"money.md": "Buyers are reimbursed.", "part.md": "A gasket seals the lid."}
    index = indexed(tmp_path, documents(40) | texts)
    [pool] = search.Search(index, ByTopic()).pool([["gasket refund"]], 2)

    assert {passage.chunk.doc_id for passage in pool} == set(texts)


def test_of_a_large_corpus_only_the_keyword_matches_are_embedded(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "DENSE_LIMIT", 10)
    index, embedder = indexed(tmp_path, documents(40) | {"part.md": "A gasket seals."}), ByTopic()
    pools = search.Search(index, embedder).pool([["gasket"], ["quantum"]], 2)

    assert [[passage.chunk.doc_id for passage in pool] for pool in pools] == [["part.md"], []]
    assert len(embedder.seen) == 3


def test_a_fence_is_closed_only_by_its_like():
    lines = lines_of("````\n```\n~~~\n````\n\nThis is prose. So is this.")

    assert [unit.kind for unit in lines.units[0]] == ["code", "prose", "prose"]
