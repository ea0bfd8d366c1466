import csv
import json
import tracemalloc
import zipfile
from datetime import date, datetime

import openpyxl
import pytest

from ragsynth.errors import InputError
from ragsynth.sheets import read_rows, size_limit, write_rows

EXPECTED = ("id", "metric", "label")
CLEAN = [
    {"id": "007", "metric": "忠実性、つまり根拠, です", "label": "NA"},
    {"id": "8", "metric": "回答は質問に合っていますか", "label": "1"},
]
CSV = 'id,metric,label\n007,"忠実性、つまり根拠, です",NA\n8,回答は質問に合っていますか,1\n'
TSV = "id\tmetric\tlabel\n007\t忠実性、つまり根拠, です\tNA\n8\t回答は質問に合っていますか\t1\n"
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in CLEAN)
FORMATS = ["csv", "tsv", "xlsx", "json", "jsonl", "parquet"]


def values(path, columns={}):  # noqa: B006
    return [row.values for row in read_rows(path, EXPECTED, columns)]


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def workbook(folder, rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(folder / "a.xlsx")
    return folder / "a.xlsx"


SAME = {
    "bom.csv": CSV.encode("utf-8-sig"),
    "shift_jis.csv": CSV.replace("\n", "\r\n").encode("cp932"),
    "unicode_text.txt": TSV.encode("utf-16"),
    "old_mac.CSV": CSV.replace("\n", "\r"),
    "semicolons.csv": "sep=;\n" + TSV.replace("\t", ";"),
    "tabs.csv": TSV,
    "headers.csv": CSV.replace("id,metric,label", " ＩＤ , Metric,LABEL"),
    "title.csv": "Labels, March\nlabel,by Ann\n,,\n" + CSV + ",,\n\n",
    "trailing.csv": CSV.replace("\n", ",\n").replace("label,", "label"),
    "pasted_twice.csv": CSV.replace("\n8", "\nid,metric,label\n8"),
    "index.csv": "," + CSV.replace("\n007", "\n0,007").replace("\n8", "\n1,8"),
    "fenced.csv": f"```csv\n{CSV}```\n",
    "a.log": "\n" + JSONL + "\n",
    "powershell.ndjson": JSONL.encode("utf-16"),
    "lines.json": JSONL,
    "array.jsonl": json.dumps(CLEAN, indent=1),
    "wrapped.json": json.dumps({"id": "set", "rows": CLEAN}),
    "columns.json": json.dumps({name: [row[name] for row in CLEAN] for name in EXPECTED}),
    "pandas.json": json.dumps({n: dict(enumerate(row[n] for row in CLEAN)) for n in EXPECTED}),
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, name):
    assert values(saved(tmp_path, name, SAME[name])) == CLEAN


def test_rows_are_numbered_as_a_spreadsheet_shows_them(tmp_path):
    path = saved(tmp_path, "a.csv", 'Title\n\nid,label\n1,"a\nb"\n\n2,c\n')
    assert [row.where for row in read_rows(path, EXPECTED)] == [f"{path}, row 4", f"{path}, row 6"]


def test_in_one_column_a_comma_is_text(tmp_path):
    path = saved(tmp_path, "a.csv", 'label\nWell, why?\n"Quoted, too"\n')
    assert values(path) == [{"label": "Well, why?"}, {"label": "Quoted, too"}]


def test_tsv_without_quoting(tmp_path):
    path = saved(tmp_path, "a.tsv", 'id\tlabel\n1\t"Hamlet" is a play\n')
    assert values(path) == [{"id": "1", "label": '"Hamlet" is a play'}]


@pytest.mark.parametrize("extension", FORMATS)
def test_mapped_columns(tmp_path, extension):
    path = tmp_path / f"a.{extension}"
    write_rows(path, [{"Nr": "1", "Urteil": "ja", "label": "x"}])
    mapped = values(path, {"id": "nr", "label": "Urteil", "user_input": "Frage"})
    assert mapped == [{"id": "1", "label": "ja", "label (unmapped)": "x"}]
    with pytest.raises(InputError, match=r"no column 'Metrik'.*'Nr'"):
        values(path, {"metric": "Metrik"})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,label\n1,a\n2,b, c\n", "row 3, column 3: the row has more cells"),
        ("a.csv", "id,label,note\n1,a,\n2,b, c,\n", "row 3, column 4: the row has more cells"),
        ("a.csv", 'id,label\n1,a\n2,"b\n3,c\n', "row 3: a cell opens with a quote"),
        ("a.csv", "id,Label,label\n1,a,b\n", "'Label' and 'label'"),
        ("a.csv", "Nr;Urteil\n1;ja\n", "It begins with: 'Nr', 'Urteil'"),
        ("a.jsonl", '{"id": 1}\n\n{"id": \n', "line 3"),
        ("a.jsonl", '{"id": 1}\n"text"\n', "line 2 is not an object"),
        ("a.json", '{"id": [1, 2], "label": [1]}', "different lengths"),
        ("a.json", "3", "list of objects"),
        ("a.xlsx", "id,label\n", "not an xlsx workbook"),
        ("a.parquet", "id,label\n", "cannot be read as Parquet"),
        ("a.xls", "", "Use .csv"),
    ],
)
def test_what_cannot_be_read_says_where_and_why(tmp_path, name, content, message):
    with pytest.raises(InputError) as error:
        values(saved(tmp_path, name, content))
    assert name in str(error.value) and message in str(error.value)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        values(tmp_path / "a.csv")


def test_xlsx_gives_what_a_person_sees(tmp_path):
    def change(sheet):
        sheet["A3"].number_format = "000"
        sheet["C3"].number_format = "0%"
        sheet.merge_cells("B3:B4")
        sheet.parent.create_sheet("Notes", 0).append(["label", "means the verdict"])

    day, moment = date(2026, 3, 4), datetime(2026, 3, 4)
    rows = [["=TODAY()"], [*EXPECTED, "when"], [7, "m", 0.07, day], [8, None, 1, moment, "see Ann"]]
    assert values(workbook(tmp_path, rows, change)) == [
        {"id": "007", "metric": "m", "label": "7%", "when": day},
        {"id": 8, "metric": "m", "label": 1, "when": moment, "column 5": "see Ann"},
    ]


@pytest.mark.parametrize(("cell", "message"), [("#N/A", "#N/A"), ("=A2", "no saved result")])
def test_an_xlsx_cell_without_a_value(tmp_path, cell, message):
    with pytest.raises(InputError, match=f"row 2, column 'label': .*{message}"):
        values(workbook(tmp_path, [["id", "label"], [1, cell]]))


def test_two_sheets_of_data_are_ambiguous(tmp_path):
    path = workbook(tmp_path, [EXPECTED], lambda s: s.parent.create_sheet("Old").append(EXPECTED))
    with pytest.raises(InputError, match="'Sheet', 'Old'"):
        values(path)


def test_size_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(size_limit, "MAX_BYTES", 100_000)
    packed = workbook(tmp_path, [EXPECTED])
    with zipfile.ZipFile(packed, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 100_000)
    for path in (packed, saved(tmp_path, "a.csv", CSV * 2000)):
        with pytest.raises(InputError, match=r"over the limit of 0\.1 MB"):
            values(path)


@pytest.mark.parametrize("extension", ["jsonl", "parquet"])
def test_large_files_stream(tmp_path, extension):
    path = tmp_path / f"a.{extension}"
    write_rows(path, [{"id": number, "label": "x" * 2000} for number in range(5000)])
    tracemalloc.start()
    count = sum(1 for _ in read_rows(path, EXPECTED))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 5000
    assert peak < 3_000_000  # the rows hold 10 MB


@pytest.mark.parametrize("extension", FORMATS)
def test_text_comes_back_as_it_was(tmp_path, extension):
    texts = [
        "=1+1",
        "+1",
        "-1",
        "@a",
        "'=a",
        "'a",
        "#N/A",
        " a ",
        "a\r\nb\x01\x00",
        "_x000D_",
        "髙",
    ]
    rows = [{"id": str(number), "label": text} for number, text in enumerate(texts)]
    write_rows(tmp_path / f"a.{extension}", rows)
    assert values(tmp_path / f"a.{extension}") == rows


def test_a_spreadsheet_gets_no_formula(tmp_path):
    write_rows(tmp_path / "a.csv", [{"=a": "=1+1", "n": -1}])
    write_rows(tmp_path / "a.xlsx", [{"a": "=1+1"}])
    text = (tmp_path / "a.csv").read_text(encoding="utf-8")
    assert text[0] == "\ufeff"
    assert list(csv.reader(text[1:].splitlines())) == [["'=a", "n"], ["'=1+1", "-1"]]
    cell = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "new" / "a.xlsx"
    write_rows(path, CLEAN)
    with pytest.raises(InputError, match="row 2, column 'label' is longer"):
        write_rows(path, [{"label": "😀" * 20_000}])
    assert values(path) == CLEAN
    assert list(path.parent.iterdir()) == [path]
