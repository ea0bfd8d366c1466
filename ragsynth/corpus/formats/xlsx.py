"""Reads Excel workbooks: a section for each sheet, and a line for each row.

unstructured's reader goes through pandas, which turns 007 into 7 and knows no merged cells.
"""

import io
import re
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

import openpyxl
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils import range_boundaries

from ragsynth.corpus.formulas import shifted
from ragsynth.corpus.office import unread_parts
from ragsynth.corpus.parsed import Parsed, TextBlock, assemble
from ragsynth.corpus.tables import table_paragraphs
from ragsynth.text.number_formats import with_units

_MERGED = re.compile(rb"<(?:\w+:)?mergeCell ref=\"([A-Z]+\d+:[A-Z]+\d+)\"")


def read(data: bytes) -> Parsed:
    with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it cannot keep
        book = openpyxl.load_workbook(
            io.BytesIO(data), read_only=True, data_only=True, rich_text=True
        )
        parsed = assemble(paragraph for sheet in book.worksheets for paragraph in _sheet(sheet))
    # The first sheet's name is not the workbook's.
    return parsed._replace(title="", warning=unread_parts(data))


def _sheet(sheet: Any) -> Iterator[TextBlock]:
    sheet.reset_dimensions()  # some programs state a size that is too small, or a million rows
    rows = [
        {at: _shown(cell) for at, cell in enumerate(row) if cell.value is not None}
        for row in sheet.iter_rows()
    ]
    used = sorted({at for row in rows for at in row})
    if not used:
        return
    _fill_merged(sheet, rows, used)
    yield TextBlock(sheet.title, "heading", 1)
    yield from table_paragraphs([[row.get(at, "") for at in used] for row in rows if row])


def _fill_merged(sheet: Any, rows: list[dict[int, str]], used: list[int]) -> None:
    # Only openpyxl's editing mode lists merged ranges, and that makes an object of every cell.
    with sheet._get_source() as source:
        ranges = _MERGED.findall(source.read())
    for cells in ranges:
        left, top, right, bottom = range_boundaries(cells.decode())
        covered = rows[top - 1 : bottom]
        if covered and (value := covered[0].get(left - 1)):
            for row in covered:
                row.update({at: value for at in used if left - 1 <= at < right})


def _shown(cell: Any) -> str:
    """Returns about what Excel shows, where that changes the meaning: 15% is stored as 0.15."""
    value, form = cell.value, cell.number_format or ""
    if isinstance(value, CellRichText):
        return _rich(value)
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    return with_units(value, form)


def _rich(pieces: CellRichText) -> str:
    text = ""
    for piece in pieces:
        place = getattr(getattr(piece, "font", None), "vertAlign", None)
        is_shifted = place in ("superscript", "subscript")
        text += shifted(text, str(piece), up=place == "superscript") if is_shifted else str(piece)
    return text
