"""Finds the reading order by cutting at gutters and gaps. Narrow aligned columns are a table."""

import re
from collections.abc import Callable, Iterator
from itertools import permutations
from typing import NamedTuple

from ragsynth.corpus.formats.pdf.lines import BULLET, Line, Page
from ragsynth.corpus.parsed import TextBlock
from ragsynth.corpus.tables import table_paragraphs

_PROSE_WIDTH = 11  # in font sizes: a column of running text is at least this wide
_PUNCTUATION = re.compile(r"[.!?,](?!\S)|[。！？，．、]")
_BULLET = re.compile(BULLET)


class Placed(NamedTuple):
    line: Line
    page: int
    edge: float  # where the lines of its column wrap


def reading_order(page: Page) -> Iterator[Placed | TextBlock]:
    """Yields lines of running text, and finished rows of tables."""
    return _column(_with_bullets_attached(page.lines), page.number)


def _column(lines: list[Line], page: int) -> Iterator[Placed | TextBlock]:
    edge = max((line.right for line in lines), default=0)
    if not any(_PUNCTUATION.search(line.text) for line in lines):
        edge = float("inf")  # labels or verse, which no page wrapped
    for group in _groups(_bands(lines)):
        members = [line for band in group for line in band]
        columns = _columns(members)
        if len(columns) > 1 and (grid := _table(group, columns)):
            yield from table_paragraphs(grid, page=page)
        elif len(columns) > 1 and not _is_one_row(members):
            for column in columns:
                yield from _column(column, page)
        else:
            yield from (Placed(_merged(row), page, edge) for row in _rows(members))


def _groups(bands: list[list[Line]]) -> Iterator[list[list[Line]]]:
    """Yields runs of bands through which a gutter passes, and each other band alone."""
    group: list[list[Line]] = []
    outline: list[Line] = []  # one line for each of the group's columns
    widest_gap = 0.0
    most = 0  # columns in any one of its bands
    for band in bands:
        joined = _columns(outline + band)
        gap = band[0].top - max(line.bottom for line in group[-1]) if group else 0.0
        # A wide gap and another number of columns: a table or a masthead has ended.
        count = min(len(_columns(band)), len(joined))
        change = count - most
        apart = gap > max(1.2 * band[0].size, 1.3 * widest_gap) and len(group) > 1
        ended = apart and (change > 0 or (change < 0 and any(_is_narrow([x]) for x in outline)))
        if group and (most < 2 or len(joined) < most or ended):
            yield group
            group, joined = [], _columns(band)
            gap, widest_gap, most, count = 0.0, 0.0, 0, len(joined)
        group.append(band)
        widest_gap, most = max(widest_gap, gap), max(most, count)
        outline = [c[0]._replace(right=max(line.right for line in c)) for c in joined]
    if group:
        yield group


def _table(bands: list[list[Line]], columns: list[list[Line]]) -> list[list[str]] | None:
    columns = _under_their_headers(columns, set(bands[0]))
    place = {line: at for at, column in enumerate(columns) for line in column}
    filled = [{place[line] for line in band} for band in bands]
    if not any(map(_is_narrow, columns)) or len(filled[0]) < max(2, len(columns) - 1):
        return None
    if sum(len(cells) > 1 for cells in filled) < max(2, filled.count({0}) + 1):
        return None
    grid: list[list[str]] = []
    bottom = float("-inf")
    for band, cells in zip(bands, filled, strict=True):
        close = band[0].top - bottom < 0.5 * band[0].size
        wrapped = close and (0 not in cells or len(cells) == 1)
        if not wrapped:
            grid.append([""] * len(columns))
        for line in (line for row in _rows(band) for line in sorted(row, key=lambda x: x.left)):
            grid[-1][place[line]] += " " + line.text
        bottom = max(line.bottom for line in band)
    return grid


def _under_their_headers(columns: list[list[Line]], top: set[Line]) -> list[list[Line]]:
    """A centred header need not overlap the short cells below it."""
    joined = columns[:1]
    for column in columns[1:]:
        before = joined[-1]
        if any(top.issuperset(a) and top.isdisjoint(b) for a, b in permutations([before, column])):
            joined[-1] = before + column
        else:
            joined.append(column)
    return joined


def _is_narrow(column: list[Line]) -> bool:
    width = max(line.right for line in column) - min(line.left for line in column)
    return width < _PROSE_WIDTH * column[0].size


def _is_one_row(lines: list[Line]) -> bool:
    return len(_rows(lines)) == 1


def _columns(lines: list[Line]) -> list[list[Line]]:
    return _split(lines, lambda line: (line.left, line.right + 0.4 * line.size))


def _bands(lines: list[Line]) -> list[list[Line]]:
    # Closely set lines overlap a little.
    return _split(lines, lambda line: (line.top, line.bottom - 0.3 * line.size))


def _rows(lines: list[Line]) -> list[list[Line]]:
    return _split(lines, lambda line: (line.bottom, line.bottom + 0.4 * line.size))


def _split(lines: list[Line], extent: Callable[[Line], tuple[float, float]]) -> list[list[Line]]:
    """Returns the sets of lines whose extents overlap, in order."""
    parts: list[list[Line]] = []
    reach = float("-inf")
    for line in sorted(lines, key=extent):
        start, end = extent(line)
        if start > reach:
            parts.append([])
        parts[-1].append(line)
        reach = max(reach, end)
    return parts


def _merged(row: list[Line]) -> Line:
    row = sorted(row, key=lambda line: line.left)
    return max(row, key=lambda line: len(line.text))._replace(
        text=" ".join(line.text for line in row), left=row[0].left, right=row[-1].right
    )


def _with_bullets_attached(lines: list[Line]) -> list[Line]:
    """A tab between a bullet and its item would look like the gutter of a table."""
    attached: list[Line] = []
    for row in _rows(lines):
        before: Line | None = None
        for line in sorted(row, key=lambda line: line.left):
            if (
                before
                and _BULLET.fullmatch(before.text)
                and line.left - before.right < 3 * line.size
            ):
                line = _merged([attached.pop(), line])
            attached.append(before := line)
    return attached
