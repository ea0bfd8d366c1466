import json
from dataclasses import replace

import pytest

from ragsynth.errors import InputError
from ragsynth.records import Evidence, Verdict
from ragsynth.store.run_file import read_run, write_run
from tests.support.evaluations import evaluation

RUN = evaluation(
    [1.0, 1 / 3, None],
    golden=lambda at: {
        "user_input": f"質問\u2028{at}\n🙂",
        "evidence": (Evidence(1, "quote", "a.md", "hash", 3, 8),),
        "tags": {"team": "x"},
    },
    meta={"k": "5"},
)
RUN = replace(
    RUN, scores=tuple(replace(s, verdicts=(Verdict("claim", "c", False, 0.1),)) for s in RUN.scores)
)


@pytest.mark.parametrize("name", ["run.json", "run.jsonl", "new/run.PARQUET"])
def test_a_run_comes_back_whole(tmp_path, name):
    write_run(tmp_path / name, RUN)

    assert read_run(tmp_path / name) == RUN


def test_a_checkout_on_windows_changes_nothing(tmp_path):
    write_run(path := tmp_path / "run.jsonl", RUN)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))

    assert read_run(path) == RUN


def test_a_sheet_cannot_hold_a_run(tmp_path):
    with pytest.raises(InputError, match=r"must end in \.json, \.jsonl, \.parquet"):
        write_run(tmp_path / "run.csv", RUN)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda whole: whole.update(ragsynth_run=3), "newer ragsynth"),
        (lambda whole: whole.pop("ragsynth_run"), "not an exported run"),
        (lambda whole: whole["questions"].pop(), "2 of its 3 questions"),
        (lambda whole: whole["questions"][1].pop("reply"), "questions.1.reply"),
        (lambda whole: whole["questions"][0]["scores"][0].update(value=float("nan")), "0 to 1"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, damage, message):
    write_run(path := tmp_path / "run.json", RUN)
    damage(whole := json.loads(path.read_bytes()))
    path.write_text(json.dumps(whole))

    with pytest.raises(InputError, match=message):
        read_run(path)


@pytest.mark.parametrize("name", ["run.json", "run.jsonl", "run.parquet"])
@pytest.mark.parametrize("content", [b"", b"[1]", b'{"user_input": "Why?"}', b"\xff\x00\x01"])
def test_another_kind_of_file_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)

    with pytest.raises(InputError, match=name):
        read_run(tmp_path / name)
