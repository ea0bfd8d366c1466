import pytest

from ragsynth.errors import InputError
from ragsynth.sheets.labels import read_labels


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "labels.csv").write_text(text, encoding="utf-8")
        return read_labels(tmp_path / "labels.csv", {"a", "b"}, ["context_recall"])

    return read


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("1", 1),
        ("0.0", 0),
        ("5e-01", 0.5),
        (" Yes ", 1),
        ("FALSE", 0),
        ("０", 0),
        ("○", 1),
        ("0,5", 0.5),
        ("75%", 0.75),
    ],
)
def test_labels_as_people_write_them(read, written, value):
    text = f"ID;Metric;Label\na;Context Recall;{written}\nb;context_recall;N/A\n"

    assert read(text) == {"context_recall": {"a": value}}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,context_recall,4", "row 2, column 'label': '4' is no label"),
        ("a,context_recall,maybe", "row 2, column 'label'"),
        ("z,context_recall,1", "row 2, column 'id'"),
        ("a,recall,1", "row 2, column 'metric'"),
        ("a,context_recall,1\na,context_recall,0", "row 3, column 'label': an earlier row"),
        ("a,context_recall,", "holds no labels"),
    ],
)
def test_a_bad_row_is_named(read, rows, message):
    with pytest.raises(InputError, match=message):
        read(f"id,metric,label\n{rows}\n")
