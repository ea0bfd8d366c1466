import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ragsynth.errors import InputError
from ragsynth.records import Evidence, Golden, Reply, Sample, golden_id
from ragsynth.sheets import goldens_from_rows, read_goldens, read_samples, samples_from_rows


def one(**cells):
    [sample] = samples_from_rows([{"question": "Why?", **cells}])
    return sample


def test_a_whole_row(tmp_path):
    (tmp_path / "a.csv").write_text(
        "ID,User Input,Answer,Contexts,Ground Truth,referenceContexts,Group,Product Area\n"
        "007, Why? ,NA,\"['a', 'b']\",42,\"['<1-hop>\\n\\nc', '<2-hop>\\n\\nd']\",g,billing\n"
    )
    evidence = (Evidence(1, "c"), Evidence(2, "d"))
    golden = Golden("007", "Why?", "42", evidence, group="g", tags={"Product Area": "billing"})
    assert list(read_samples(tmp_path / "a.csv")) == [Sample(golden, Reply("NA", ("a", "b")))]


def test_a_missing_column_is_not_an_empty_cell():
    assert one().reply == Reply(None, None, None)
    assert one(response="", contexts=" ", retrieved_context_ids=None).reply == Reply("", (), ())
    assert one(reference="").golden.reference is None


@pytest.mark.parametrize(
    ("cell", "contexts"),
    [
        ('["a", "b\\u00e9"]', ("a", "bé")),
        ("['a', \"it's\",]", ("a", "it's")),
        ("['a'\n 'b']", ("a", "b")),
        ("['C:\\docs']", ("C:\\docs",)),
        ("[{'id': 1, 'text': 'a'}]", ("a",)),
        ([{"page_content": "a"}, None, ""], ("a",)),
        ("[]", ()),
        ("One, with a comma.\nAnd a line.", ("One, with a comma.\nAnd a line.",)),
        ("[1] See the manual [2]", ("[1] See the manual [2]",)),
        (30, ("30",)),
    ],
)
def test_contexts(cell, contexts):
    assert one(contexts=cell).reply.retrieved_contexts == contexts


@pytest.mark.parametrize(
    ("cell", "ids"),
    [
        ("[007, 8]", ("007", "8")),
        ("[1 2]", ("1", "2")),
        ("[1.10]", ("1.10",)),
        ([1, 2.0], ("1", "2")),
        ("007", ("007",)),
        ("a\nb", ("a", "b")),
        ('["a, b"]', ("a, b",)),
    ],
)
def test_ids_are_text(cell, ids):
    assert one(reference_context_ids=cell).golden.reference_context_ids == ids


def test_contexts_may_carry_their_ids():
    assert one(contexts=[{"id": 7, "text": "a"}]).reply.retrieved_context_ids == ("7",)


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("contexts", '["a", "b', "not a whole one"),
        ("contexts", "[“a”, “b”]", "straight quotes"),
        ("contexts", [{"body": "a"}], "'body'"),
        ("retrieved_context_ids", "a, b", "one id or several"),
        ("reference", ["a", "b"], "one text"),
        ("question", " ", "empty"),
    ],
)
def test_an_ambiguous_cell_names_row_and_column(column, cell, cause):
    with pytest.raises(InputError, match=f"row 1, column '{column}': .*{cause}"):
        one(note="x", **{column: cell})


def test_ids_are_hashes_with_a_suffix_for_repeats():
    base = golden_id("Why?", "So.")
    row = {"question": "Why?", "reference": "So.", "id": ""}
    ids = [sample.golden.golden_id for sample in samples_from_rows([row] * 3)]
    assert ids == [base, f"{base}-2", f"{base}-3"]
    copied_above = goldens_from_rows([row, {**row, "id": base}])
    assert [golden.golden_id for golden in copied_above] == [f"{base}-2", base]


def test_a_repeated_id_names_both_rows():
    with pytest.raises(InputError, match=r"row 2, column 'id'.*'7' is repeated from row 1"):
        list(samples_from_rows([{"question": "a", "id": 7}, {"question": "b", "id": "7"}]))


def test_a_dataframes_records():
    frame = pd.DataFrame(
        {
            "id": [1, np.nan],
            "question": ["Why?", "返金はいつですか？"],
            "response": pd.array(["So.", pd.NA], dtype="string"),
            "contexts": [np.array(["a", "b"]), np.nan],
            "reference": [np.float64(1.5), None],
            "Timestamp": [pd.Timestamp("2026-03-04 05:06", tz="UTC"), pd.NaT],
            0: [pd.NA, np.int64(3)],
        }
    )
    first, second = samples_from_rows(frame.to_dict("records"))
    assert first.golden == Golden(
        "1", "Why?", "1.5", tags={"timestamp": "2026-03-04T05:06:00+00:00"}
    )
    assert first.reply == Reply("So.", ("a", "b"))
    assert (second.golden.language, second.golden.reference) == ("ja", None)
    assert (second.golden.tags, second.reply) == ({"0": "3"}, Reply("", ()))


def test_for_goldens_answer_and_contexts_are_the_reference():
    [golden] = goldens_from_rows([{"question": "Why?", "answer": "So.", "contexts": ["c"]}])
    assert (golden.reference, golden.reference_contexts, golden.tags) == ("So.", ["c"], {})


def test_unless_any_row_has_a_reference():
    rows = [
        {"question": "Why?", "answer": "So.", "contexts": ["c"]},
        {"question": "How?", "reference": "Thus.", "reference_contexts": ["d"]},
    ]
    first = goldens_from_rows(rows)[0]
    assert (first.reference, first.evidence) == (None, ())
    assert first.tags == {"answer": "So.", "contexts": '["c"]'}


def test_a_users_own_columns_of_our_names_stay_tags():
    own = {"origin": "ticket", "style": "formal", "evidence": "page 3", "verbatim": "yes"}
    golden = one(**own, question_type="Multi-hop", language="Japanese").golden
    assert (golden.tags, golden.origin, golden.style) == (own, "imported", "question")
    assert (golden.question_type, golden.language) == ("multi_hop", "ja")


def test_mapping_columns():
    rows = [{"Frage": "Wie?", "Antwort": "So."}]
    [golden] = goldens_from_rows(rows, {"user_input": "Frage", "reference": "Antwort"})
    assert (golden.user_input, golden.reference) == ("Wie?", "So.")
    with pytest.raises(InputError, match=r"'Frage', 'Antwort'.*user_input="):
        goldens_from_rows(rows)
    with pytest.raises(InputError, match="Did you mean reference"):
        goldens_from_rows(rows, {"user_input": "Frage", "refrence": "Antwort"})


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.csv", ""), ("a.csv", "question\n\n"), ("a.jsonl", "\n"), ("a.json", "[]"), ("a.xlsx", "")],
)
@pytest.mark.parametrize("read", [read_samples, read_goldens])
def test_an_empty_file_is_an_error(tmp_path, name, text, read):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="is empty"):
        list(read(tmp_path / name))


def test_reading_jsonl_imports_nothing_heavy(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"question": "Why?"}\n')
    script = (
        "import sys, ragsynth.target; from ragsynth.sheets import read_samples;"
        "list(read_samples(sys.argv[1])); print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, tmp_path / "a.jsonl"]
    loaded = subprocess.check_output(command, text=True, cwd=Path(__file__).parents[3]).split()
    assert {"pandas", "openpyxl", "pyarrow", "httpx"}.isdisjoint(loaded)
