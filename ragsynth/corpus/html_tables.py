"""Reads a <table>, from a web page or as unstructured gives it for an office file."""

from collections.abc import Iterator
from typing import Any

from lxml import etree
from lxml.html import HtmlElement, fragment_fromstring

from ragsynth.corpus.parsed import TextBlock, one_line
from ragsynth.corpus.tables import table_paragraphs

_MAX_SPAN = 100
_PARTED = {"br", "p", "div", "li", "dd", "dt", "td", "th"}


def is_layout(table: HtmlElement) -> bool:
    """Older pages and emails use tables to place whole sections."""
    if table.get("role") == "presentation" or len(_rows(table)) < 2:
        return True
    return bool(table.xpath(".//table[count(.//tr) > 1] | .//h1 | .//h2 | .//pre"))


def row_paragraphs(table: HtmlElement, page: int | None = None) -> Iterator[TextBlock]:
    if (caption := table.find("caption")) is not None:
        yield TextBlock(cell_text(caption), page=page)
    rows = [row.xpath("td | th") for row in _rows(table)]
    yield from table_paragraphs(_grid(rows), _header_rows(rows), page)


def element_rows(element: Any) -> Iterator[TextBlock]:
    """Yields the rows of one of unstructured's Table elements."""
    page = element.metadata.page_number
    if markup := element.metadata.text_as_html:
        return row_paragraphs(fragment_fromstring(markup), page)
    return iter([TextBlock(element.text, page=page)])


def cell_text(cell: HtmlElement) -> str:
    parts = []
    for event, element in etree.iterwalk(cell, events=("start", "end")):
        if element.tag in _PARTED:
            between_items = event == "end" and element.tag == "li" and element.getnext() is not None
            parts.append(", " if between_items else " ")
        if event == "start":
            parts.append(element.text or "")
        elif element is not cell:
            parts.append(element.tail or "")
    return one_line("".join(parts))


def _rows(table: HtmlElement) -> list[HtmlElement]:
    """Returns the table's own rows, and not those of a table in one of its cells."""
    return [row for row in table.iter("tr") if next(row.iterancestors("table")) is table]


def _header_rows(rows: list[list[HtmlElement]]) -> int | None:
    marked = [all(cell.tag == "th" for cell in row) for row in rows if len(row) > 1]
    if marked and marked[0]:
        return marked.index(False) if False in marked else 1
    first = next((row for row in rows if len(row) > 1), [])
    # A header cell at the start of each row names a property, as in an infobox.
    return 0 if first and first[0].tag == "th" else None


def _grid(rows: list[list[HtmlElement]]) -> list[list[str]]:
    filled: list[dict[int, str]] = [{} for _ in rows]
    for at, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in filled[at]:
                column += 1
            covered = range(column, column + _span(cell, "colspan"))
            for line in filled[at : at + _span(cell, "rowspan")]:
                line.update(dict.fromkeys(covered, cell_text(cell)))
    return [[line.get(at, "") for at in range(max(line, default=-1) + 1)] for line in filled]


def _span(cell: HtmlElement, name: str) -> int:
    value = cell.get(name, "1").strip()
    return min(max(int(value), 1), _MAX_SPAN) if value.isdecimal() else 1
