"""Finds the lines of each page, measured along the direction in which the page is read."""

import io
import logging
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from pdfminer.converter import PDFPageAggregator
from pdfminer.layout import (
    LAParams,
    LTChar,
    LTContainer,
    LTImage,
    LTItem,
    LTPage,
    LTTextLine,
    LTTextLineHorizontal,
    LTTextLineVertical,
)
from pdfminer.pdfdocument import PDFDocument, PDFEncryptionError
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage
from pdfminer.pdfparser import PDFParser
from pdfminer.pdftypes import resolve1
from pdfminer.utils import decode_text

from ragsynth.corpus.parsed import BadDocument, one_line

# It warns of every odd font and colour, and none of that is the user's to mend.
logging.getLogger("pdfminer").setLevel(logging.ERROR)

MARGIN = 0.12  # of the page, on each side
BULLET = r"(?:[-•・●○■□▪◦*–\uf0a7\uf0b7]|\(?\d{1,3}[.)]|\([a-z*]\))"

# Ligatures, vertical punctuation, and the radicals that some fonts give for common kanji.
_GLYPH_FORMS = re.compile("[\ufb00-\ufb06\ufe10-\ufe19\ufe30-\ufe48\u2f00-\u2fd5]")
_UNMAPPED = re.compile(r"\(cid:\d+\)")
_CELL_GAP = 0.8  # in font sizes: wider than the space between words
_LEADER = re.compile(r" ?\.{4,} ?| \.\. ")
_RAISED = re.compile("(\\s?)\x01([^\x02]*)\x02")
_BOLD = re.compile("bold|black|heavy|cmbx|-medi$", re.IGNORECASE)


class Line(NamedTuple):
    """Text runs from `left` to `right`, and the next line has a greater `top`."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    size: float
    bold: bool
    in_margin: bool  # at the head or foot of the sheet


class Page(NamedTuple):
    number: int
    lines: list[Line]
    has_image: bool


def read_pages(data: bytes) -> tuple[str, list[Page]]:
    """Returns the title in the file's properties, and its pages."""
    try:
        document = PDFDocument(PDFParser(io.BytesIO(data)))
    except PDFEncryptionError:
        raise BadDocument("It is encrypted. Save a copy with no password.") from None
    resources = PDFResourceManager()
    layout = LAParams(detect_vertical=True, all_texts=True, boxes_flow=None)
    device = PDFPageAggregator(resources, laparams=layout)
    interpreter = PDFPageInterpreter(resources, device)
    pages = []
    for number, page in enumerate(PDFPage.create_pages(document), 1):
        interpreter.process_page(page)
        pages.append(_page(number, device.get_result()))
    title = resolve1(document.info[0].get("Title")) if document.info else None
    return decode_text(title) if isinstance(title, bytes) else "", pages


def _page(number: int, page: LTPage) -> Page:
    items = list(_leaves(page))
    found = [cell for item in items if isinstance(item, LTTextLine) for cell in _cells(item)]
    found = [line for line in found if _characters(line)]
    weights: Counter[str] = Counter()
    for line in found:
        weights[_direction(line)] += len(line)
    main = max(weights, key=weights.__getitem__, default="across")
    lines: dict[str, list[Line]] = defaultdict(list)
    for item in found:
        if _direction(item) != main and _is_stamp(item, page):
            continue
        # Some programs make bold by drawing the same text several times, a hair apart.
        new = _line(item, main, page)
        if not any(abs(new.left - x.left) + abs(new.top - x.top) < 2.5 for x in lines[new.text]):
            lines[new.text].append(new)
    kept = [line for text, alike in lines.items() if text for line in alike]
    return Page(number, kept, any(isinstance(item, LTImage) for item in items))


def _leaves(item: LTItem) -> Iterator[LTItem]:
    if isinstance(item, LTContainer) and not isinstance(item, LTTextLine):
        for child in item:
            yield from _leaves(child)
    else:
        yield item


def _cells(line: LTTextLine) -> Iterator[LTTextLine]:
    """Parts a line that joins several cells of a table, across a narrow gap or a row of dots."""
    parts = list(line)
    if isinstance(line, LTTextLineVertical) and all(
        part.upright and part.get_text().isascii() for part in _characters(line)
    ):
        for character in _characters(line):  # digits down a column, taken for vertical writing
            digit = LTTextLineHorizontal(word_margin=0)
            digit.add(character)
            yield digit
        return
    shape = "".join(part.get_text()[:1] or " " for part in parts)
    cuts = [dots.span() for dots in _LEADER.finditer(shape)]
    drawn = [(at, part) for at, part in enumerate(parts) if isinstance(part, LTChar)]
    cuts += [(at, at) for (_, a), (at, b) in pairwise(drawn) if b.x0 - a.x1 > _CELL_GAP * b.height]
    if not cuts or isinstance(line, LTTextLineVertical):
        yield line
        return
    borders = [0, *sorted(at for cut in cuts for at in cut), len(parts)]
    for start, end in zip(borders[::2], borders[1::2], strict=True):
        cell = LTTextLineHorizontal(word_margin=0)
        for part in parts[start:end]:
            if isinstance(part, LTChar):
                cell.add(part)
            else:
                LTContainer.add(cell, part)  # a space that pdfminer inferred, which has no box
        yield cell


def _characters(line: LTTextLine) -> list[LTChar]:
    return [part for part in line if isinstance(part, LTChar) and part.get_text().strip()]


def _direction(line: LTTextLine) -> str:
    if not isinstance(line, LTTextLineVertical):
        return "across"
    characters = _characters(line)
    return "up" if characters and characters[0].y0 < characters[-1].y0 else "down"


def _is_stamp(line: LTTextLine, page: LTPage) -> bool:
    """Printers and preprint servers write up the side of the sheet."""
    beside = line.x1 < page.width * MARGIN / 1.5 or line.x0 > page.width * (1 - MARGIN / 1.5)
    return beside and isinstance(line, LTTextLineVertical)


def _line(line: LTTextLine, direction: str, page: LTPage) -> Line:
    characters = _characters(line)
    across = not isinstance(line, LTTextLineVertical)
    sizes = Counter(round(part.height if across else part.width, 1) for part in characters)
    usual = max(sizes, key=sizes.__getitem__, default=1.0) or 1.0
    # Small capitals do not make a line small, nor does a drop capital make it large.
    size = max(
        (size for size in sizes if usual < size < 1.4 * usual and sizes[size] > 1), default=usual
    )
    left, right, top, bottom = {
        "across": (line.x0, line.x1, -line.y1, -line.y0),
        "down": (-line.y1, -line.y0, -line.x1, -line.x0),
        "up": (line.y0, line.y1, line.x0, line.x1),
    }[direction]
    bold = all(_BOLD.search(str(part.fontname)) for part in characters)
    in_margin = line.y1 < page.height * MARGIN or line.y0 > page.height * (1 - MARGIN)
    return Line(_text(line, size), left, right, top, bottom, size, bold, in_margin)


def _text(line: LTTextLine, size: float) -> str:
    parts = []
    for part in line:
        text = part.get_text()
        small = isinstance(part, LTChar) and text.isdigit() and part.height < 0.8 * size
        raised = small and isinstance(part, LTChar) and part.y0 > line.y0 + 0.2 * size
        parts.append(f"\x01{text}\x02" if raised and _direction(line) == "across" else text)
    text = _RAISED.sub(_superscript, "".join(parts).replace("\x02\x01", ""))
    text = _GLYPH_FORMS.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
    return one_line(_UNMAPPED.sub("\ufffd", text))


def _superscript(match: re.Match[str]) -> str:
    """Left bare, the mark of note 7 after "2018." would make a number of its own."""
    is_power = not match[1] and match.string[: match.start()][-1:].isalnum()
    return f"^{match[2]}" if is_power else f"[{match[2]}]"
