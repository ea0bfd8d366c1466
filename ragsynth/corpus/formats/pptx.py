"""Reads slides with unstructured. Each slide is a page, and its speaker's notes come last."""

import io
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import pptx
from lxml import etree
from pptx.oxml.ns import qn
from pptx.oxml.xmlchemy import OxmlElement
from unstructured.partition.pptx import partition_pptx

from ragsynth.corpus.formulas import replace_office_equations
from ragsynth.corpus.html_tables import element_rows
from ragsynth.corpus.office import mark_shifted, take_first_alternatives, unread_parts
from ragsynth.corpus.parsed import Parsed, TextBlock, assemble
from ragsynth.corpus.partitioning import OPTIONS
from ragsynth.corpus.tables import table_paragraphs

_EQUATION = "{http://schemas.microsoft.com/office/drawing/2010/main}m"
_FURNITURE = ".//p:sp[p:nvSpPr/p:nvPr/p:ph[@type='ftr' or @type='sldNum' or @type='dt']]"


def read(data: bytes) -> Parsed:
    deck = pptx.Presentation(io.BytesIO(data))
    for slide in deck.slides:
        take_first_alternatives(slide.element)
        _write_out_formulas(slide.element)
        for shape in slide.element.xpath(_FURNITURE):
            shape.getparent().remove(shape)
    file = io.BytesIO()
    deck.save(file)
    elements = partition_pptx(file=file, include_page_breaks=False, **OPTIONS)
    on_page = {
        page: list(found) for page, found in groupby(elements, lambda e: e.metadata.page_number)
    }
    parsed = assemble(
        paragraph
        for page, slide in enumerate(deck.slides, 1)
        for paragraph in _slide(slide, on_page.get(page, []), page)
    )
    return parsed._replace(warning=unread_parts(data))


def _write_out_formulas(root: Any) -> None:
    def run(text: str) -> Any:
        made: Any = OxmlElement("a:r")
        etree.SubElement(made, qn("a:t")).text = text
        return made

    def shift_of(text: Any) -> int:
        style = text.getparent().find(qn("a:rPr"))
        baseline = "" if style is None else style.get("baseline", "").strip("0%")
        return -1 if baseline.startswith("-") else int(bool(baseline))

    replace_office_equations(root, run)
    etree.strip_tags(root, _EQUATION)
    for paragraph in root.iter(qn("a:p")):
        mark_shifted(paragraph.xpath("a:r/a:t"), shift_of)


def _slide(slide: Any, elements: list[Any], page: int) -> Iterator[TextBlock]:
    # unstructured calls any short line a title, so the slide itself is asked.
    title = slide.shapes.title.text if slide.shapes.title is not None else ""
    yield TextBlock(title, "heading", 1, page)
    title_lines = [line.split() for line in title.split("\n")]
    for element in elements:
        if element.category == "Table":
            yield from element_rows(element)
        elif element.text.split() in title_lines:
            title_lines.remove(element.text.split())
        else:
            yield TextBlock(element.text, page=page)
    for shape in slide.shapes:
        if shape.has_chart:
            yield from _chart(shape.chart, page)
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
        yield from (TextBlock(line, page=page) for line in notes.text.splitlines())


def _chart(chart: Any, page: int) -> Iterator[TextBlock]:
    """unstructured passes over charts, whose data is a table."""
    if chart.has_title and chart.chart_title.has_text_frame:
        yield TextBlock(chart.chart_title.text_frame.text, page=page)
    try:
        plots = [(list(plot.categories), list(plot.series)) for plot in chart.plots]
    except (ValueError, NotImplementedError):  # a kind of chart that python-pptx does not know
        return
    for categories, series in plots:
        columns = [["" if v is None else f"{v:.15g}" for v in one.values] for one in series]
        if rows := list(zip(categories, *columns, strict=False)):
            yield from table_paragraphs([["", *(one.name for one in series)], *rows], 1, page)
