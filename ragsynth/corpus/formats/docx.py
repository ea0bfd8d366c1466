"""Reads Word documents with unstructured, once what it would pass over is brought into view."""

import io
import re
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml.ns import qn
from docx.oxml.parser import OxmlElement, parse_xml
from lxml import etree
from unstructured.partition.docx import partition_docx

from ragsynth.corpus.formulas import replace_office_equations
from ragsynth.corpus.html_tables import element_rows
from ragsynth.corpus.office import mark_shifted, take_first_alternatives, unread_parts
from ragsynth.corpus.parsed import Parsed, TextBlock, assemble
from ragsynth.corpus.partitioning import OPTIONS

# Content controls, tracked insertions and fields: python-docx does not look inside them.
_WRAPPERS = ("w:sdt", "w:sdtContent", "w:ins", "w:moveTo", "w:smartTag", "w:fldSimple")
_NOT_TEXT = "//w:sdtPr | //w:sdtEndPr | //w:del | //w:moveFrom | //w:rt"
_SHIFTS = {"superscript": 1, "subscript": -1}
_FURNITURE = ("Header", "Footer", "PageBreak")
_NUMBERED = re.compile(r"\(?\w{1,4}(?:\.\w{1,3})*[.)]\s")


def read(data: bytes) -> Parsed:
    document = docx.Document(io.BytesIO(data))
    take_first_alternatives(document.element)
    _unwrap(document)
    _write_out_formulas(document.element)
    _lift_text_boxes(document.element)
    _open_boxes(document.element)
    _mark_property_lists(document.element)
    _keep_paragraphs_on_one_page(document.element)
    _append_notes(document)
    file = io.BytesIO()
    document.save(file)
    # The title among the file's properties is not used: it is often that of the template.
    parsed = assemble(_paragraphs(partition_docx(file=file, **OPTIONS)))
    return parsed._replace(warning=unread_parts(data))


def _paragraphs(elements: list[Any]) -> Iterator[TextBlock]:
    for element in elements:
        page = element.metadata.page_number
        if element.category == "Table":
            yield from element_rows(element)
        elif element.category == "Title":
            yield TextBlock(
                element.text, "heading", (element.metadata.category_depth or 0) + 1, page
            )
        elif element.category == "ListItem" and not _NUMBERED.match(element.text):
            yield TextBlock(f"- {element.text}", page=page)
        elif element.category not in _FURNITURE:
            yield TextBlock(element.text, page=page)


def _unwrap(document: Any) -> None:
    root = document.element
    contents = {
        style.style_id for style in document.styles if re.match(r"(?i)toc ", style.name or "")
    }
    entries = [
        p for p in root.xpath("//w:p[w:pPr/w:pStyle][not(.//w:sectPr)]") if p.style in contents
    ]
    for element in [*root.xpath(_NOT_TEXT), *entries]:
        element.getparent().remove(element)
    etree.strip_tags(root, *map(qn, _WRAPPERS))
    for text in root.xpath("//w:t[starts-with(., '-')]"):
        if text.text[1:2].strip():  # a minus or an option, which unstructured takes for a bullet
            text.text = "\u2060" + text.text


def _write_out_formulas(root: Any) -> None:
    def run(text: str) -> Any:
        made: Any = OxmlElement("w:r")
        made.text = text
        return made

    def shift_of(text: Any) -> int:
        place = text.getparent().find(f"{qn('w:rPr')}/{qn('w:vertAlign')}")
        return _SHIFTS.get("" if place is None else place.get(qn("w:val")), 0)

    replace_office_equations(root, run)
    for paragraph in root.iter(qn("w:p")):
        if paragraph.xpath(".//w:vertAlign"):
            mark_shifted(paragraph.xpath("w:r/w:t | w:hyperlink/w:r/w:t"), shift_of)


def _lift_text_boxes(root: Any) -> None:
    """A box's paragraphs go after the one that it is anchored to."""
    for box in reversed(list(root.iter(qn("w:txbxContent")))):
        anchor = next(box.iterancestors(qn("w:p")), None)
        for part in reversed(box) if anchor is not None else ():
            anchor.addnext(part)  # type: ignore[union-attr]


def _open_boxes(root: Any) -> None:
    """A table of one cell is a frame around paragraphs."""
    for table in root.xpath("w:body/w:tbl[count(w:tr/w:tc) = 1]"):
        for part in table.xpath("w:tr/w:tc/w:p | w:tr/w:tc/w:tbl"):
            table.addprevious(part)
        table.getparent().remove(table)


def _mark_property_lists(root: Any) -> None:
    """A colon after the first cell says that a table's headers run down its first column.

    They do where only that cell of the first row stands out, or in a plain form with blanks.
    """
    marked = "w:tcPr/w:shd[@w:fill != 'auto' and @w:fill != 'FFFFFF'] or w:p/w:r/w:rPr/w:b"
    plain_pair = f"count(w:tc) = 2 and not(w:tc[2][{marked}] or w:trPr/w:tblHeader)"
    has_blanks = "../w:tr[w:tc[1]//w:t]/w:tc[2][not(.//w:t or w:tcPr/w:vMerge)]"
    for row in root.xpath(f"w:body/w:tbl/w:tr[1][{plain_pair}][w:tc[1][{marked}] or {has_blanks}]"):
        for text in row.xpath("w:tc[1]//w:t")[-1:]:
            text.text = f"{text.text or ''}:"


def _keep_paragraphs_on_one_page(root: Any) -> None:
    """unstructured cuts a sentence where a page ends, so the break moves to after the paragraph."""
    for paragraph in root.xpath("w:body/w:p[w:r/w:lastRenderedPageBreak]"):
        has_text = False
        for part in paragraph.xpath("w:r/w:t | w:r/w:lastRenderedPageBreak"):
            if part.tag == qn("w:t"):
                has_text = True
            elif has_text:
                holder: Any = OxmlElement("w:p")
                holder.add_r().append(part)
                paragraph.addnext(holder)


def _append_notes(document: Any) -> None:
    for relation in list(document.part.rels.values()):
        if relation.reltype.endswith(("/footnotes", "/endnotes")) and not relation.is_external:
            _write_out_formulas(notes := parse_xml(relation.target_part.blob))
            for note in notes.iter(qn("w:p")):
                document.add_paragraph("".join(text.text or "" for text in note.iter(qn("w:t"))))
