from collections import Counter
from itertools import islice
from pathlib import Path

import pytest

from ragsynth.corpus import read_corpus
from ragsynth.settings.corpus import CorpusSettings
from ragsynth.synthesis.outlines import outline_of, product_of, tells_enough
from ragsynth.synthesis.passages import CorpusIndex
from ragsynth.text.sentences import uncited
from tests.support.scripted_writer import documents, write_corpus

PROSE = "Small pumps wear out quickly in winter. " * 12
TABLE = "| Plan | Monthly price |\n|---|---|\n" + "| Larder basic plan | 3 euros a month |\n" * 4


def indexed(folder, texts):
    return CorpusIndex(read_corpus(write_corpus(folder, texts), CorpusSettings()))


@pytest.mark.parametrize(
    ("name", "text", "enough"),
    [
        ("0042.md", f"# Pumps\n\n{PROSE}", True),
        ("Winter care.txt", PROSE, True),
        ("0042.txt", PROSE, False),
        ("plans.md", f"# Plans\n\n{TABLE}", False),
        ("faq.md", "# FAQ\n\n## Can I return a pump?\n\nYes, within thirty days.", False),
    ],
)
def test_what_an_outline_needs(tmp_path, name, text, enough):
    index = indexed(tmp_path, {name: text})

    assert tells_enough(index.sections(name)[0], index.documents[name]) == enough


@pytest.mark.parametrize("sentences", [1, 2, 12])
def test_an_outline_shows_a_few_words_and_never_much_of_its_section(tmp_path, sentences):
    body = PROSE[: 40 * sentences]
    index = indexed(tmp_path, {"a.md": f"# Pumps\n\n## Wear\n\n{body}\n\n## Oil\n\n{PROSE}"})
    outline = outline_of(index.sections("a.md")[0], index.chunks["a.md"])

    assert (outline.topic, outline.headings) == ("Pumps > Wear", ("Oil",))
    assert body.startswith(outline.opening)
    assert 0 < len(outline.opening.split()) <= 3


@pytest.mark.parametrize(("language", "name"), [("en", "Korvessa"), ("ja", "コルベッサ")])
def test_the_products_name_is_found(language, name):
    corpus = read_corpus(Path(__file__).parents[2] / "corpora" / language, CorpusSettings())

    assert product_of(corpus.documents) == name


def test_pages_on_many_subjects_have_no_product(tmp_path):
    texts = {
        f"{n}.md": f"# The film {n}\n\nIt came after The Storm{chr(97 + n)}." for n in range(9)
    }

    assert product_of(indexed(tmp_path, texts).corpus.documents) is None


def test_citation_marks_are_cut():
    assert uncited("Valves wear [3] , [4-6] in 2 years [7, 8].") == "Valves wear in 2 years."
    assert uncited(plain := "Set argv[1] in the range [1, 5], or to [0, 2].") == plain


@pytest.mark.parametrize("seed", range(5))
def test_every_beginning_of_the_order_is_spread(tmp_path, seed):
    footer = "\nOrla Pumps Limited makes no promise about anything written here.\n"
    texts = {name: text + footer for name, text in documents(10, facts=3).items()}
    library = CorpusIndex(read_corpus(write_corpus(tmp_path, texts), CorpusSettings()))

    first = Counter(passage.chunk.doc_id for passage in islice(library.spread(seed), 20))
    assert set(first.values()) == {2}
    everything = [passage.fact for passage in library.spread(seed) if passage.fact]
    assert len(everything) == len(set(everything)) == 30


def test_a_product_is_told_from_a_word_that_begins_its_name(tmp_path):
    text = "# Using sqlkit\n\nSend SQL with SQLKit, as in `sqlkit.run()`. See sql://host."
    texts = {f"{n}.md": f"{text} Page {n}." for n in range(4)} | {"x.md": f"# SQL\n\n{text}"}

    assert product_of(indexed(tmp_path, texts).corpus.documents) == "SQLKit"
