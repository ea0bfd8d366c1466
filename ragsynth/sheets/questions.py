"""Rows of questions under our names, whether a file is ours, another tool's or a trace."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from ragsynth.errors import InputError
from ragsynth.sheets import beir, shapes, spans
from ragsynth.sheets.columns import EXPECTED, SAMPLE_FIELDS
from ragsynth.sheets.formats import rows_under
from ragsynth.sheets.nesting import find, first_step, is_path, nested, paths_in, require_valid
from ragsynth.sheets.rows import Header, Row, Skipped, header_key, listed
from ragsynth.sheets.traces import trace_rows

TABLE = "The table"


def question_rows(
    source: Path | str | Iterable[Mapping[str, Any]],
    columns: Mapping[str, str],
    skipped: Skipped = None,
) -> Iterator[Row]:
    """`source` is a file, or a DataFrame's records."""
    _require_known(columns)
    hints = (*shapes.COLUMNS, *spans.COLUMNS, *map(first_step, filter(is_path, columns.values())))
    header = Header(EXPECTED, columns, skipped, hints, _is_one_record)
    if not isinstance(source, Path | str):
        records = ((f"{TABLE}, row {number}", row) for number, row in enumerate(source, start=1))
        return _understood(header.rows_of_records(TABLE, records), columns, header)
    if files := beir.files_of(Path(source)):
        return beir.rows(*files)
    return _understood(rows_under(Path(source), header), columns, header)


def _understood(rows: Iterator[Row], columns: Mapping[str, str], header: Header) -> Iterator[Row]:
    if (first := next(rows, None)) is None:
        return
    rows = chain([first], rows)
    asks = any(name in first.values for name in SAMPLE_FIELDS["user_input"])
    is_traced = not asks and spans.is_traced(first.values)
    missed = {ours: path for ours, path in columns.items() if is_path(path)}
    for row in trace_rows(rows, columns) if is_traced else rows:
        try:
            row = row if is_traced else _with_paths(row, columns)
            missed = {ours: path for ours, path in missed.items() if row.values.get(ours) is None}
            yield from [row] if is_traced else list(shapes.reshaped(row, columns))
        except InputError as error:
            header.reject(error)
    for ours, path in missed.items():
        if ours in (*EXPECTED, "history") and not _has(first, ours, path):
            raise _nothing_at(first, ours, path)


def _with_paths(row: Row, columns: Mapping[str, str]) -> Row:
    paths = {o: path for o, path in columns.items() if is_path(path) and not _has(row, o, path)}
    if not paths:
        return row
    by_key = {header_key(name): name for name in row.values}
    values = dict(row.values)
    for ours, path in paths.items():
        require_valid(path)
        # A column may by now go by our spelling of its name.
        step = first_step(path)
        home = by_key.get(header_key(step), step)
        found = find(
            path, {**row.values, step: row.values.get(home)} if home != step else row.values
        )
        if found is None and ours == "user_input":
            raise _nothing_at(row, ours, path)
        if home in EXPECTED and home not in paths:
            values.pop(home, None)
        values[ours] = found
    return replace(row, values=values, sources={**row.sources, **paths})


def _has(row: Row, ours: str, path: str) -> bool:
    """A column may have a dot in its name, and has then been mapped as any other."""
    return header_key(row.sources.get(ours, "")) == header_key(path)


def _nothing_at(row: Row, ours: str, path: str) -> InputError:
    known = dict.fromkeys(paths_in(nested(row.values, opening=True)))
    near = difflib.get_close_matches(path, known, 20, cutoff=0)
    return InputError(
        f"{row.where} has nothing at '{path}', which is mapped to {ours}. "
        f"It has: {listed(near, 90)}."
    )


def _is_one_record(table: Mapping[str, Any]) -> bool:
    return spans.is_traced(table) or shapes.is_one_record(table)


def _require_known(columns: Mapping[str, str]) -> None:
    """Any other name renames a tag, so a slip of the pen would quietly lose a column."""
    for ours in columns:
        close = difflib.get_close_matches(ours.lower(), (*EXPECTED, "history"), 1, cutoff=0.8)
        if close and header_key(close[0]) != header_key(ours):
            raise InputError(f"Setting 'columns': unknown name '{ours}'. Did you mean {close[0]}?")
