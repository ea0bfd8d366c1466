"""Drops running heads, feet and page numbers."""

import re
from collections import Counter

from ragsynth.corpus.formats.pdf.lines import Line, Page

_PAGE_NUMBER = re.compile(
    r"(?:page|p\.)?[-–\s]*\d{1,5}(?:\s*(?:/|of)\s*\d+)?[-–\s]*(?:ページ)?", re.I
)
_NUMBER = re.compile(r"\d{1,9}")


def without_furniture(pages: list[Page]) -> list[Page]:
    candidates = [_set_apart(page) for page in pages]
    counts = Counter(
        key
        for page, lines in zip(pages, candidates, strict=True)
        for key in {key for line in lines for key in _keys(line, page.number)}
    )
    needed = 2 if len(pages) <= 4 else 3
    cleaned = []
    for page, lines in zip(pages, candidates, strict=True):
        furniture = {
            line
            for line in lines
            if _PAGE_NUMBER.fullmatch(line.text)
            or any(counts[key] >= needed for key in _keys(line, page.number))
        }
        # What shares a row with furniture is furniture, such as the name of the current chapter.
        furniture |= {x for x in lines if any(abs(x.bottom - y.bottom) < 2 for y in furniture)}
        cleaned.append(page._replace(lines=[x for x in page.lines if x not in furniture]))
    return cleaned


def _set_apart(page: Page) -> list[Line]:
    """Returns margin lines that stand clear of the body, and a page number that closes the page."""
    body = [line for line in page.lines if not line.in_margin]
    largest = max((line.size for line in body), default=float("inf"))
    if not body and not page.has_image and len(page.lines) < 2:
        return []
    apart = [
        line
        for line in page.lines
        if line.in_margin and line.size <= 1.4 * largest and _is_clear(line, page.lines, body)
    ]
    last = max(page.lines, key=lambda line: line.top, default=None)
    if last and last.text == str(page.number) and _is_clear(last, page.lines, page.lines):
        apart.append(last)
    return apart


def _is_clear(line: Line, lines: list[Line], body: list[Line]) -> bool:
    """Returns False when closely set lines lead from this one into the body."""
    reached, inside = {line}, set(body) - {line}
    front = [line]
    while front:
        at = front.pop()
        near = {
            other
            for other in lines
            if max(other.top - at.bottom, at.top - other.bottom) < at.size
            and max(other.left - at.right, at.left - other.right) < 0
        }
        if near & inside:
            return False
        front += near - reached
        reached |= near
    return True


def _keys(line: Line, page: int) -> set[tuple[str, int, str]]:
    """Lines share a key when they are equal, or differ by a number that counts the pages."""
    text = line.text
    counted = {
        (text[: number.start()], int(number[0]) - page, _NUMBER.sub("", text[number.end() :]))
        for number in _NUMBER.finditer(text)
    }
    return {(text, 0, "same"), *counted}
