from datetime import UTC, datetime

import pytest

from ragsynth.errors import InputError
from ragsynth.sheets.traffic import Traffic

DAY = datetime(2026, 3, 1, tzinfo=UTC), datetime(2026, 3, 2, tzinfo=UTC)


def row(timestamp, **more):
    return {"timestamp": timestamp, "question": "When?", "answer": "At noon.", **more}


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-01T09:30:00Z",
        "2026-03-01T18:30:00+09:00",
        "2026-03-01 18:30:00 +0900",
        "2026-03-01 09:30:00 UTC",
        "2026/3/1 9:30",
        "2026年3月1日 09:30",
        "Sun, 01 Mar 2026 09:30:00 GMT",
        1772357400,
        1772357400.0,
        1772357400000,
        "1772357400000000000",
    ],
)
def test_one_moment_in_many_spellings(write_jsonl, written):
    [sample] = Traffic([write_jsonl([row(written)])], {}, *DAY).samples()

    assert sample.golden.tags["timestamp"] == "2026-03-01T09:30:00+00:00"


@pytest.mark.parametrize("written", ["01/03/2026 09:30", "yesterday", "", None, 46082.4])
def test_a_time_that_is_unclear_is_refused(write_jsonl, written):
    with pytest.raises(InputError, match="line 1, column 'timestamp'"):
        list(Traffic([write_jsonl([row(written)])], {}, *DAY).samples())


def test_rows_outside_the_span_are_counted_and_left_out(write_jsonl):
    times = ["2026-02-28T23:59:00Z", "2026-03-01T12:00:00", "2026-03-02T09:00:00Z"]
    traffic = Traffic([write_jsonl(map(row, times))], {}, *DAY)

    assert len(list(traffic.samples())) == 1
    assert (traffic.n_rows, traffic.n_future, traffic.n_without_zone) == (3, 1, 1)


def test_each_asking_of_a_question_has_its_own_id(write_jsonl):
    log = write_jsonl([row("2026-03-01T10:00Z"), row("2026-03-01T11:00Z")] * 2)

    assert len({sample.golden.golden_id for sample in Traffic([log], {}, *DAY).samples()}) == 4


def test_a_repeated_id_is_skipped_and_named(write_jsonl):
    traffic = Traffic([write_jsonl([row("2026-03-01T10:00Z", id="r1")] * 2)], {}, *DAY)

    assert len(list(traffic.samples())) == 1
    assert "line 2, column 'id'" in str(traffic.skipped[0])
