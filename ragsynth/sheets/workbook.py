"""xlsx."""

import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from ragsynth.errors import InputError
from ragsynth.sheets.cells import as_text
from ragsynth.sheets.rows import TITLE_ROWS, Header, Row, Unreadable, listed
from ragsynth.sheets.size_limit import check_size
from ragsynth.text.number_formats import with_units

_MAX_CELL = 32_767
_MAX_ROWS = 1_048_576
# XML cannot hold these, so xlsx spells them _x000D_; text that looks so has its "_" spelt too.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")

Grid = list[list[Any]]


def read(path: Path, header: Header) -> Iterator[Row]:
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            if not file.peek(1):
                return iter(())
            with zipfile.ZipFile(file) as archive:
                check_size(f"{path}, unpacked,", sum(i.file_size for i in archive.infolist()))
            source, grid = _read_sheet(path, file, header)
        except InputError:
            raise
        except Exception:  # openpyxl passes on whatever its zip and XML parsers raise
            raise InputError(
                f"{path} is damaged, has a password or is not an xlsx workbook. "
                "Save it again as xlsx, without a password."
            ) from None
    return header.rows_of_grid(source, grid)


def write(path: Path, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    if len(rows) >= _MAX_ROWS:
        raise ValueError(f"a sheet holds {_MAX_ROWS:,} rows. Use .csv, .jsonl or .parquet")
    book = Workbook()
    sheet = book.active
    sheet.freeze_panes = "A2"
    wrapped = Alignment(wrap_text=True, vertical="top")
    for number, values in enumerate((names, *rows), start=1):
        for column, (name, value) in enumerate(zip(names, values, strict=True), start=1):
            cell = sheet.cell(number, column)
            cell.alignment = wrapped
            if type(value) in (int, float, bool):
                cell.value = value
                continue
            cell.number_format = "@"  # so that it stays text when a person edits it
            if text := _escaped(value, f"row {number}, column '{name}'"):
                cell.value = text
                cell.data_type = "s"  # or openpyxl would write "=…" as a formula
    for column, name in enumerate(names, start=1):
        sheet.cell(1, column).font = Font(bold=True)
        longest = max(len(as_text(row[column - 1])) for row in ([name] * column, *rows[:100]))
        sheet.column_dimensions[get_column_letter(column)].width = min(60, longest + 4)
    book.save(path)


def _escaped(value: Any, where: str) -> str:
    text = value if isinstance(value, str) else as_text(value)
    text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    if len(text.encode("utf-16-le")) > 2 * _MAX_CELL:
        raise ValueError(
            f"{where} is longer than the {_MAX_CELL:,} characters that an xlsx cell holds. "
            "Use .csv, .jsonl or .parquet"
        )
    return text


def _read_sheet(path: Path, file: BinaryIO, header: Header) -> tuple[str, Grid]:
    from openpyxl import load_workbook

    book = load_workbook(file, read_only=True, data_only=True)
    sheet = _choose(path, [s for s in book.worksheets if s.sheet_state == "visible"], header)
    grid = [_values(cells) for cells in _cells(sheet)]
    # In read-only mode, openpyxl tells of neither merged cells nor formulas beside their results.
    with sheet._get_source() as source:
        xml = source.read()
    if _FORMULA.search(xml):
        _mark_uncomputed(grid, sheet, load_workbook(file, read_only=True)[sheet.title])
    _fill_merged(grid, [span.decode() for span in _MERGED.findall(xml)])
    width = max(map(len, grid), default=0)
    for values in grid[:TITLE_ROWS]:  # a note beside the table is a column with no name
        values += [None] * (width - len(values))
    return f"{path}, sheet '{sheet.title}'" if len(book.worksheets) > 1 else str(path), grid


def _cells(sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut rows off
    yield from sheet.iter_rows()


def _choose(path: Path, sheets: list[Any], header: Header) -> Any:
    def known_names(sheet: Any) -> float:
        top = islice(_cells(sheet), TITLE_ROWS)
        return max((header.fit([cell.value for cell in cells])[0] for cells in top), default=0)

    fits = [known_names(sheet) for sheet in sheets]
    # A sheet of notes may name one column; a sheet that names two holds data.
    enough = min(2, int(max(fits)) or max(fits))
    fitting = [sheet for sheet, fit in zip(sheets, fits, strict=True) if fit >= enough]
    if len(fitting) > 1 and enough:
        raise InputError(
            f"{path} has such columns on several sheets: {listed(s.title for s in fitting)}. "
            "Put the rows on one sheet, or hide the others."
        )
    return fitting[0]


def _values(cells: Sequence[Any]) -> list[Any]:
    """Without the empty cells on the right, of which formatting can leave thousands."""
    width = max((at for at, cell in enumerate(cells, 1) if cell.value is not None), default=0)
    return [_value(cell) for cell in cells[:width]]


def _value(cell: Any) -> Any:
    """Returns what a person sees in the cell, where that differs from what is stored."""
    value = cell.value
    if cell.data_type == "e" and value:
        return Unreadable(f"the cell shows the error {value}. Correct it, or type it as text.")
    if isinstance(value, str):
        return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, datetime):
        shows_time = "h" in cell.number_format.lower() or value.time() != datetime.min.time()
        return value if shows_time else value.date()
    if type(value) in (int, float):
        if (shown := with_units(value, cell.number_format)) != f"{value:.15g}":
            return shown
        return float(shown) if isinstance(value, float) else value
    return value


def _mark_uncomputed(grid: Grid, results: Any, formulas: Any) -> None:
    for values, computed, written in zip(grid, _cells(results), _cells(formulas), strict=True):
        for at, (result, cell) in enumerate(zip(computed, written, strict=True)):
            if cell.data_type == "f" and result.value is None and result.data_type != "str":
                values += [None] * (at + 1 - len(values))
                values[at] = Unreadable(
                    "the cell is a formula with no saved result. Open and save the workbook in a "
                    "spreadsheet program, or type the cell as text."
                )


def _fill_merged(grid: Grid, spans: Sequence[str]) -> None:
    """A cell merged down several rows holds for each of them."""
    from openpyxl.utils import range_boundaries

    for column, top, _, bottom in map(range_boundaries, spans):
        first, *others = grid[top - 1 : bottom] or [[]]
        for values in others:
            if len(first) >= column and any(value is not None for value in values):
                values += [None] * (column - len(values))
                values[column - 1] = first[column - 1]
