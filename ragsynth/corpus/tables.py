"""Writes each row of a table on one line with its headers, so that it can be quoted alone."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from ragsynth.corpus.parsed import TextBlock, one_line

_NUMBER = re.compile(r"[-+]?[\d.,]+%?")
_HAS_A_NUMBER = re.compile(r"\W*\d")
_ROWS_SEARCHED = 30


def table_paragraphs(
    grid: Sequence[Sequence[str]], header_rows: int | None = None, page: int | None = None
) -> Iterator[TextBlock]:
    """`header_rows` counts the rows of headers below any title; None where the file does not say.

    A merged cell is expected in each place that it covers.
    """
    rows = [[one_line(cell) for cell in row] for row in grid if any(map(str.strip, row))]
    first = _first_full_row(rows)
    if header_rows is None:
        header_rows = _count_header_rows(rows[first:])
    body = rows[first + header_rows :]
    if header_rows and body:
        columns = zip_longest(*rows[first : first + header_rows], fillvalue="")
        headers = [
            " ".join(_distinct([name.rstrip(":： ") for name in column if name != "-"]))
            for column in columns
        ]
        lines = [*map(_bare, rows[:first]), *(_labelled(headers, row) for row in body)]
    else:
        lines = [_bare(row) for row in rows]
    return (TextBlock(line, "whole", page=page) for line in lines)


def _first_full_row(rows: list[list[str]]) -> int:
    """Titles and notes above a table fill few of its columns."""
    widths = [
        sum(map(bool, row)) if len(_distinct(row)) > 1 else 1 for row in rows[:_ROWS_SEARCHED]
    ]
    widest = max(widths, default=0)
    full = (
        at
        for at, (row, width) in enumerate(zip(rows, widths, strict=False))
        if width > widest / 2 or (len(row) == widest == 2 and not row[0])  # a blank corner
    )
    return next(full, 0)


def _count_header_rows(rows: list[list[str]]) -> int:
    names = [cell for cell in rows[0] if cell] if rows else []
    if len(names) < 2 or _NUMBER.fullmatch(names[0]) or names[0].endswith((":", "：")):
        return 0
    if len(names) == 2 == len(rows[0]) and (
        _HAS_A_NUMBER.match(names[1])
        or any(row[1:] == names[1:] and row != names for row in rows[1:])
    ):
        return 0  # a list of properties and their values
    # A header merged across columns is told apart in the row below.
    merged = [at for at in range(1, len(rows[0])) if rows[0][at] and rows[0][at] == rows[0][at - 1]]
    below = rows[1] if len(rows) > 2 else []
    parted = any(at < len(below) and below[at] != below[at - 1] for at in merged)
    if parted and (below[0] in ("", rows[0][0]) or not rows[0][0]):
        return 2
    # Or the row below gives the units.
    units = len(below) > 2 and below[0] in ("", "-") and not any(map(_HAS_A_NUMBER.match, below))
    return 2 if units and any(map(_HAS_A_NUMBER.match, rows[2])) else 1


def _labelled(headers: list[str], row: list[str]) -> str:
    if len(row) > 2 and len(set(row)) == 1 and not _NUMBER.fullmatch(row[0]):
        return row[0]  # a caption across the whole table
    pairs = zip_longest(headers, row, fillvalue="")
    return "; ".join(
        _distinct([f"{name}: {cell}" if name else cell for name, cell in pairs if cell])
    )


def _bare(row: list[str]) -> str:
    cells = [cell for cell in row if cell]
    if len(distinct := _distinct(cells)) <= 2:
        return ": ".join([cell.rstrip(":：") for cell in distinct[:-1]] + distinct[-1:])
    return "; ".join(cells)


def _distinct(cells: Sequence[str]) -> list[str]:
    return [cell for cell in dict.fromkeys(cells) if cell]
