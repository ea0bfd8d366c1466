"""Samples and goldens, from a file or from a DataFrame's records."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ragsynth.errors import InputError
from ragsynth.progress import log
from ragsynth.records import Golden, Sample
from ragsynth.sheets import review
from ragsynth.sheets.cells import is_empty
from ragsynth.sheets.columns import GOLDEN_FIELDS, SAMPLE_FIELDS
from ragsynth.sheets.fields import RowFields
from ragsynth.sheets.questions import TABLE, question_rows
from ragsynth.sheets.rows import Row, header_key, listed

_LIKE_A_REFERENCE = re.compile(
    "answer|reference(?!context)|expected|truth|gold(?!en)|ideal|solution|target|正解|回答|解答|答え"
)


@dataclass(frozen=True)
class Sheet:
    goldens: Sequence[Golden]
    # On a review sheet, each golden's further quotes. On any other there is no such list.
    other_quotes: Sequence[list[str]] | None = None


def read_samples(path: Path | str, columns: Mapping[str, str] = {}) -> Iterator[Sample]:
    return _samples(str(path), question_rows(path, columns))


def samples_from_rows(
    rows: Iterable[Mapping[str, Any]], columns: Mapping[str, str] = {}
) -> Iterator[Sample]:
    return _samples(TABLE, question_rows(rows, columns))


def read_sheet(path: Path | str, columns: Mapping[str, str] = {}) -> Sheet:
    """Here `answer` and `contexts` are the reference's, unless the file has columns for those."""
    rows = list(question_rows(path, columns))
    if not (rows and review.is_review_sheet(rows[0].values)):
        return Sheet(_goldens(str(path), rows))
    plain, others = zip(*map(review.as_plain_row, rows), strict=True)
    return Sheet(_goldens(str(path), plain), others)


def read_goldens(path: Path | str, columns: Mapping[str, str] = {}) -> list[Golden]:
    return list(read_sheet(path, columns).goldens)


def goldens_from_rows(
    rows: Iterable[Mapping[str, Any]], columns: Mapping[str, str] = {}
) -> list[Golden]:
    return _goldens(TABLE, list(question_rows(rows, columns)))


def _samples(source: str, rows: Iterable[Row]) -> Iterator[Sample]:
    ids = _Ids()
    for number, row in enumerate(rows):
        fields = RowFields(row, SAMPLE_FIELDS, row.values)
        ids.reserve(fields)
        sample = Sample(ids.golden(fields), fields.reply())
        if row.tool and not number:
            _tell_columns(source, [fields], has_reference=True)
        yield sample
    if not ids.taken:
        raise _empty(source)


def _goldens(source: str, rows: Sequence[Row]) -> list[Golden]:
    if not rows:
        raise _empty(source)
    present = dict.fromkeys(name for row in rows for name in row.values)
    all_fields = [RowFields(row, GOLDEN_FIELDS, present) for row in rows]
    ids = _Ids()
    for fields in all_fields:  # first, so that a new row cannot take the id of one further down
        ids.reserve(fields)
    goldens = [ids.golden(fields) for fields in all_fields]
    _tell_columns(source, all_fields, has_reference=any(golden.reference for golden in goldens))
    return goldens


def _tell_columns(source: str, read: Sequence[RowFields], *, has_reference: bool) -> None:
    taken: dict[str, str] = {}
    left: dict[str, bool] = {}  # and whether it holds anything
    for each in read:
        names, used = each.row.sources, each.taken
        taken |= {field: names.get(column, column) for field, column in used.items()}
        for column in (column for column in each.row.values if column not in used.values()):
            name = names.get(column, column) if each.row.tool != "trace" else column
            left[name] = left.get(name, False) or not is_empty(each.row.values[column])
    shape = f" (shape: {tool})" if (tool := read[0].row.tool) else ""
    became = ", ".join(f"{column} -> {field}" for field, column in taken.items())
    log.info(
        "Columns of %s%s: %s. Left as tags: %s.", source, shape, became, ", ".join(left) or "none"
    )
    likely = [
        name
        for name, filled in left.items()
        if filled and _LIKE_A_REFERENCE.search(header_key(name))
    ]
    if likely and not has_reference:
        log.warning(
            "No row has a reference, but %s looks like one. If it is, add --column 'reference=%s'.",
            listed(likely),
            likely[0],
        )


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
