"""Reads PDF. pdfminer.six gives the lines; the modules here put them in order and into paragraphs.

unstructured's PDF reader needs a vision stack, and pdfium reverses the lines of vertical Japanese.
"""

import re

from ragsynth.corpus.formats.pdf.furniture import without_furniture
from ragsynth.corpus.formats.pdf.lines import read_pages
from ragsynth.corpus.formats.pdf.order import reading_order
from ragsynth.corpus.formats.pdf.paragraphs import paragraphs
from ragsynth.corpus.formats.pdf.streams import unpacking_at_most
from ragsynth.corpus.parsed import BadDocument, Parsed, assemble

_OCR = "Run OCR on it, for example with ocrmypdf."
# What programs write where the author gave no title.
_NO_TITLE = re.compile(r"^Microsoft \w+ - |\.\w{2,4}$|^untitled|^PowerPoint ", re.IGNORECASE)


def read(data: bytes, max_unpacked_mb: float) -> Parsed:
    with unpacking_at_most(max_unpacked_mb):
        title, pages = read_pages(data)
    text = "".join(line.text for page in pages for line in page.lines)
    if text.count("\ufffd") > len(text) / 4:
        raise BadDocument(f"Its fonts do not say which characters they draw. {_OCR}")
    pages = without_furniture(pages)
    scans = [page.number for page in pages if page.has_image and not page.lines]
    if scans and not any(page.lines for page in pages):
        raise BadDocument(f"It is a scan: its pages are pictures with no text layer. {_OCR}")
    flow = [item for page in pages for item in reading_order(page)]
    parsed = assemble(paragraphs(flow), "" if _NO_TITLE.search(title) else title)
    if not scans:
        return parsed
    listed = ", ".join(map(str, scans[:10])) + (", ..." if len(scans) > 10 else "")
    return parsed._replace(warning=f"These pages are pictures and were not read: {listed}. {_OCR}")
