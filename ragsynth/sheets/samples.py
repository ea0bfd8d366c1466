"""Samples and goldens, from a file or from a DataFrame's records."""

import difflib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ragsynth.errors import InputError
from ragsynth.records import Golden, Sample
from ragsynth.sheets.columns import EXPECTED, GOLDEN_FIELDS, SAMPLE_FIELDS
from ragsynth.sheets.fields import RowFields
from ragsynth.sheets.formats import read_rows
from ragsynth.sheets.rows import Header, Row, header_key

_TABLE = "The table"


def read_samples(path: Path | str, columns: Mapping[str, str] = {}) -> Iterator[Sample]:
    return _samples(str(path), read_rows(path, EXPECTED, _checked(columns)))


def samples_from_rows(
    rows: Iterable[Mapping[str, Any]], columns: Mapping[str, str] = {}
) -> Iterator[Sample]:
    return _samples(_TABLE, _named(rows, columns))


def read_goldens(path: Path | str, columns: Mapping[str, str] = {}) -> list[Golden]:
    """Here `answer` and `contexts` are the reference's, unless the file has columns for those."""
    return _goldens(str(path), list(read_rows(path, EXPECTED, _checked(columns))))


def goldens_from_rows(
    rows: Iterable[Mapping[str, Any]], columns: Mapping[str, str] = {}
) -> list[Golden]:
    return _goldens(_TABLE, list(_named(rows, columns)))


def _named(rows: Iterable[Mapping[str, Any]], columns: Mapping[str, str]) -> Iterator[Row]:
    records = ((f"{_TABLE}, row {number}", row) for number, row in enumerate(rows, start=1))
    return Header(EXPECTED, _checked(columns)).rows_of_records(_TABLE, records)


def _checked(columns: Mapping[str, str]) -> Mapping[str, str]:
    """Any other name renames a tag, so a slip of the pen would quietly lose a column."""
    for ours in columns:
        close = difflib.get_close_matches(ours.lower(), EXPECTED, 1, cutoff=0.8)
        if close and header_key(close[0]) != header_key(ours):
            raise InputError(f"Setting 'columns': unknown name '{ours}'. Did you mean {close[0]}?")
    return columns


def _samples(source: str, rows: Iterable[Row]) -> Iterator[Sample]:
    ids = _Ids()
    for row in rows:
        fields = RowFields(row, SAMPLE_FIELDS, row.values)
        ids.reserve(fields)
        yield Sample(ids.golden(fields), fields.reply())
    if not ids.taken:
        raise _empty(source)


def _goldens(source: str, rows: list[Row]) -> list[Golden]:
    if not rows:
        raise _empty(source)
    present = dict.fromkeys(name for row in rows for name in row.values)
    all_fields = [RowFields(row, GOLDEN_FIELDS, present) for row in rows]
    ids = _Ids()
    for fields in all_fields:  # first, so that a new row cannot take the id of one further down
        ids.reserve(fields)
    return [ids.golden(fields) for fields in all_fields]


def _empty(source: str) -> InputError:
    return InputError(f"{source} is empty: it has no rows of questions.")


class _Ids:
    def __init__(self) -> None:
        self.taken: dict[str, str] = {}
        self._repeats: Counter[str] = Counter()

    def reserve(self, fields: RowFields) -> None:
        if fields.own_id in self.taken:
            raise fields.row.problem(
                "id",
                f"the id '{fields.own_id}' is repeated from {self.taken[fields.own_id]}. "
                "Give each row its own, or leave the cell empty.",
            )
        if fields.own_id:
            self._take(fields.own_id, fields.row)

    def golden(self, fields: RowFields) -> Golden:
        golden = fields.golden()
        if fields.own_id:
            return golden
        name = base = golden.golden_id
        while name in self.taken:
            self._repeats[base] += 1
            name = f"{base}-{self._repeats[base] + 1}"
        self._take(name, fields.row)
        return replace(golden, golden_id=name)

    def _take(self, name: str, row: Row) -> None:
        self.taken[name] = row.where.rpartition(", ")[2]
