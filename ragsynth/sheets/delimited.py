"""CSV and TSV."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from ragsynth.errors import InputError
from ragsynth.sheets.cells import as_text
from ragsynth.sheets.rows import TITLE_ROWS, Header, Row
from ragsynth.sheets.size_limit import MAX_BYTES, whole_text

_SEPARATORS = (",", ";", "\t", "|")
_NO_SEPARATOR = "\uffff"
# A spreadsheet runs such a cell as a formula unless an apostrophe comes first. Text that has
# apostrophes there already gets one more, so that reading can always take one away.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def read(path: Path, header: Header) -> Iterator[Row]:
    text = whole_text(path)
    csv.field_size_limit(MAX_BYTES)
    separator = _separator(text, header)
    return header.rows_of_grid(str(path), _grid(path, text, separator, header))


def write_csv(path: Path, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    _write(path, names, rows, ",")


def write_tsv(path: Path, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    _write(path, names, rows, "\t")


def _separator(text: str, header: Header) -> str:
    """Returns the separator that brings out the header. A count is misled by prose and lists."""

    def best_row(separator: str) -> list[str]:
        rows = csv.reader(io.StringIO(top, newline=""), delimiter=separator, skipinitialspace=True)
        return max(islice(rows, TITLE_ROWS), key=header.fit, default=[])

    top = text[:100_000]
    rows = {separator: best_row(separator) for separator in _SEPARATORS}
    best = max(rows, key=lambda separator: (header.fit(rows[separator]), len(rows[separator])))
    # In a list of questions under one heading, a comma is only a comma.
    return _NO_SEPARATOR if len(rows[best]) == 1 and header.fit(rows[best])[0] else best


def _grid(path: Path, text: str, separator: str, header: Header) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    rows: list[list[str]] = []
    try:
        rows.extend(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        # Databases and scripts write TSV with no quoting at all, one row to a line.
        unquoted = [line.split("\t") for line in re.split(r"\r\n|\r|\n", text)]
        widths = {len(cells) for cells in unquoted if cells != [""]}
        if separator != "\t" or len(widths) > 1:
            error = InputError(
                f"{path}, row {len(rows) + 1}: a cell opens with a quote that does not close at "
                'its end. Put quotes around the whole cell, and double those inside it ("").'
            )
            header.reject(error)
            rows += [[], *csv.reader(lines, delimiter=separator, skipinitialspace=True)]
        else:
            rows = unquoted
    for cells in rows:
        yield [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]


def _write(path: Path, names: Sequence[str], rows: Sequence[Sequence[Any]], separator: str) -> None:
    # Without the byte order mark, Excel reads the file in the system's legacy encoding.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([_cell(value) for value in cells] for cells in (names, *rows))


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return value if type(value) in (int, float) else as_text(value)
