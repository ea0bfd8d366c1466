"""Reads tables saved as delimited text: a line for each row, with its headers."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import lxml.html
from rapidfuzz.fuzz import ratio

from ragsynth.corpus.html_tables import cell_text
from ragsynth.corpus.parsed import Parsed, assemble, source_text
from ragsynth.corpus.tables import table_paragraphs
from ragsynth.text.quotes import fold

csv.field_size_limit(2**31 - 1)  # the size of the file is limited instead

_EXCEL_HINT = re.compile(r"sep=(.)\n")
_MARKUP = re.compile(r"</(?:p|div|ul|ol|li|a|span|strong)>")


def read(data: bytes) -> Parsed:
    text = source_text(data)
    hint = _EXCEL_HINT.match(text)
    text = text[hint.end() :] if hint else text
    delimiter = hint[1] if hint else max("\t;,|", key=lambda mark: _regularity(text, mark))
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return assemble(table_paragraphs([_without_markup(row) for row in rows]))


def _regularity(text: str, delimiter: str) -> int:
    """Counts the first rows that this delimiter cuts into the same number of cells."""
    rows = csv.reader(io.StringIO(text[:200_000]), delimiter=delimiter, skipinitialspace=True)
    widths = Counter(len(row) for row in islice(rows, 50) if row)
    return max((count for width, count in widths.items() if width > 1), default=0)


def _without_markup(row: list[str]) -> list[str]:
    """Exports from a help centre hold HTML, often beside the same words as plain text."""
    cells = []
    for cell in row:
        if _MARKUP.search(cell):
            text = cell_text(lxml.html.fragment_fromstring(cell, create_parent=True))
            others = (fold(other) for other in row if other != cell)
            cell = (
                "" if any(ratio(fold(text), other, score_cutoff=95) for other in others) else text
            )
        cells.append(cell)
    return cells
