import json
import random
from itertools import pairwise

import pytest

from ragsynth.corpus import read_corpus
from ragsynth.corpus.chunking import WHOLE_BLOCK_SIZES
from ragsynth.settings.corpus import CorpusSettings

AWKWARD = [
    *["\n", "\n\n", "\r\n", "\r", " ", " " * 70, "\t", "\u3000", "\xa0", "\x0c", "\u2028", "\x85"],
    *["\n# Title\n", "\n### Deep\n", "\nUnder\n=====\n", "\n```\n", "\n- item", "\n> ", "\n#\n"],
    *["\n| a | b |\n|---|---|\n", "| 1 | 2 |\n", "\n[ref]: /x\n", "<name>", "\n---\n", "\n    "],
    *["A short sentence. ", "Dr. No paid 3.5 euros! ", "word " * 30, "x" * 130, "😀", "e\u0301"],
    *["保証は5年です。", "「はい」と言った。", "句点のない長い文、" * 12],
]


@pytest.mark.parametrize("size", [50, 120, 1000])
def test_chunks_are_slices_that_cover_the_text(folder, size):
    chance = random.Random(size)
    texts = ["Start" * (n % 2) + "".join(chance.choices(AWKWARD, k=40)) for n in range(90)]
    for number, text in enumerate(texts[:60]):
        (folder / f"{number}.{'md' if number < 40 else 'txt'}").write_bytes(text.encode())
    rows = [json.dumps({"id": f"row {n}", "text": text}) for n, text in enumerate(texts[60:])]
    (folder / "rows.jsonl").write_text("\n".join(rows))

    corpus = read_corpus(folder, CorpusSettings(chunk_size=size))

    assert [document.status for document in corpus.documents] == ["read"] * 90
    assert len({chunk.chunk_id for chunk in corpus.chunks}) == len(corpus.chunks)
    for document in corpus.documents:
        chunks = [chunk for chunk in corpus.chunks if chunk.doc_id == document.doc_id]
        limit = size if document.doc_id.endswith(".txt") else size * WHOLE_BLOCK_SIZES
        for chunk in chunks:
            assert chunk.text == document.text[chunk.start_char : chunk.end_char]
            assert 0 < len(chunk.text.strip()) == len(chunk.text) <= limit
        assert all(a.end_char <= b.start_char for a, b in pairwise(chunks))
        assert "".join("".join(c.text for c in chunks).split()) == "".join(document.text.split())


def test_chunks_know_their_headings_and_hold_them(read):
    _, chunks = read(
        "a.md", "# Guide\n\n## *Set* up\n\nOne.\n\n### Hub\n\nTwo.\n\n## Use\n\nThree."
    )
    assert [(chunk.heading, chunk.text) for chunk in chunks] == [
        ("Guide > Set up", "# Guide\n\n## *Set* up\n\nOne."),
        ("Guide > Set up > Hub", "### Hub\n\nTwo."),
        ("Guide > Use", "## Use\n\nThree."),
    ]


@pytest.mark.parametrize("sentence", ["The hub lasts for 14 hours. ", "ハブは14時間動作します。"])
def test_long_paragraphs_are_cut_between_sentences(read, sentence):
    _, chunks = read("a.txt", sentence * 40, chunk_size=100)
    assert len(chunks) > 4
    assert all(chunk.text.replace(sentence.strip(), "").strip() == "" for chunk in chunks)


def test_code_and_tables_stay_whole(read):
    code = "   ```\n" + "   # not a heading. Really.\n\n" * 8 + "   ```"
    table = "| Plan | Price |\n|---|---|\n" + "| Larder. Small. | 3 |\n" * 8
    _, chunks = read("a.md", f"1. Run:\n\n{code}\n\n{table}\nEnd.", chunk_size=60)
    assert [chunk.text for chunk in chunks] == ["1. Run:", code.strip(), table.strip(), "End."]


def test_an_edit_above_leaves_a_chunks_id_alone(read):
    before = read("a.md", "# A\n\nOne.\n\n# B\n\nTwo.")[1]
    after = read("a.md", "# A\n\nOne more.\n\n# B\n\nTwo.")[1]
    assert [a.chunk_id == b.chunk_id for a, b in zip(before, after, strict=True)] == [False, True]
