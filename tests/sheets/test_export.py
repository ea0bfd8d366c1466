import random
from dataclasses import replace

import pytest

from ragsynth.errors import InputError
from ragsynth.records import Evidence, Golden, golden_id
from ragsynth.sheets import golden_rows, goldens_from_rows, read_goldens, write_rows

PIECES = [
    *"=+-@'\",;|\t\n\r \\[]{}%\x00\x01\x0b\x1f\x85\xa0\u2028\u3000\ufeff\uffff",
    *["\r\n", "007", "1e5", "NA", "null", "TRUE", "#N/A", "2026-03-04", "_x000D_", "x005F_", "```"],
    *[
        "<1-hop>",
        '["a"]',
        "<b>&amp;",
        "返金は３０日",
        "ｶﾞ",
        "e\u0301",
        "👩‍🔧",
        "id",
        "question",
        "tag:",
    ],
]
TAGS = ["topic", "Topic", "id", "Answer", "response", "evidence", "timestamp", "Unnamed: 0", ""]
TAGS += ["key_facts"]


def random_goldens(seed):
    rng = random.Random(seed)

    def text(least=0):
        return "".join(rng.choices(PIECES, k=rng.randint(least, 5)))

    def span(hop):
        start = rng.randrange(10**6)
        anchor = (text(), text(), start, start + 9) if rng.random() < 0.7 else ()
        return Evidence(hop, text(), *anchor)

    tags = [*TAGS, text(), text(), text()]

    def with_facts(golden):
        facts = tuple(text() for _ in range(rng.randint(0, 3)))
        hops = tuple(rng.choice(golden.evidence).hop for _ in facts if golden.evidence)
        return replace(golden, key_facts=facts, key_fact_hops=hops)

    goldens = [
        Golden(
            golden_id=f"{text()}{number:03d}x{text()}",
            user_input=text() + rng.choice(["Why?", "7", "何"]) + text(),
            reference=rng.choice([None, text(), text()]),
            evidence=tuple(span(rng.randint(1, 3)) for _ in range(rng.randint(0, 4))),
            question_type=rng.choice(["factoid", "multi_hop", "unanswerable", "My own"]),
            language=rng.choice(["en", "ja", "other"]),
            origin=rng.choice(["generated", "imported", "edited", "asked"]),
            style=rng.choice(["question", "query"]),
            reference_context_ids=tuple(text() for _ in range(rng.randint(0, 2))),
            group=rng.choice([None, text()]),
            tags={name: text() for name in rng.sample(tags, rng.randint(0, 3))},
        )
        for number in range(30)
    ]
    return list(map(with_facts, goldens))


@pytest.mark.parametrize("extension", ["csv", "tsv", "xlsx", "json", "jsonl", "parquet"])
@pytest.mark.parametrize("seed", range(8))
def test_export_then_import_is_lossless(tmp_path, extension, seed):
    goldens = random_goldens(seed)
    write_rows(tmp_path / f"set.{extension}", golden_rows(goldens))
    assert read_goldens(tmp_path / f"set.{extension}") == goldens


FIRST = (Evidence(1, "30 days", "a.md", "h", 0, 7), Evidence(1, "a month", "b.md", "i", 3, 10))
SECOND = Evidence(2, "by card", "c.md", "j", 5, 12)
GOLDEN = Golden("g1", "How long?", "30 days", (*FIRST, SECOND), origin="generated")


def edited(golden=GOLDEN, **cells):
    return goldens_from_rows([{**golden_rows([golden])[0], **cells}])[0]


@pytest.mark.parametrize(
    ("contexts", "evidence"),
    [
        ('["30 days", "by cash"]', (*FIRST, Evidence(2, "by cash"))),
        ('["14 days", "by card"]', (Evidence(1, "14 days"), SECOND)),
        ('["30 days", "by card", "new"]', (*FIRST, SECOND, Evidence(3, "new"))),
        ("by card", (replace(SECOND, hop=1),)),
        ("", ()),
    ],
)
def test_an_edited_context_wins_for_its_hop_alone(contexts, evidence):
    assert edited(reference_contexts=contexts).evidence == evidence


def test_the_id_is_read_as_it_stands_or_made_when_empty():
    assert edited(reference="14 days").golden_id == "g1"
    assert edited(id="").golden_id == golden_id("How long?", "30 days")


def test_an_edit_wins_over_the_verbatim_text():
    padded = replace(GOLDEN, user_input=" How long? ")
    assert edited(padded, user_input="How soon?").user_input == "How soon?"
    assert "verbatim" not in golden_rows([GOLDEN])[0]


def test_damaged_evidence_is_named():
    with pytest.raises(InputError, match="row 1, column 'evidence'"):
        edited(evidence='[{"hop": 1, "quote": "30')


def test_a_set_without_key_facts_has_no_columns_for_them():
    assert not [name for name in golden_rows([GOLDEN])[0] if name.startswith("key_fact")]


@pytest.mark.parametrize(
    "cell", ['["It is free.", "It is 1, or 2."]', "- It is free.\n\nIt is 1, or 2."]
)
def test_a_person_gives_key_facts(cell):
    [golden] = goldens_from_rows([{"question": "Why?", "answer": "So.", "Key Facts": cell}])
    assert (golden.key_facts, golden.tags) == (("It is free.", "It is 1, or 2."), {})
