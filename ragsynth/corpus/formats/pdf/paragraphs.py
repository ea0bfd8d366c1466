"""Joins the lines that a page wrapped, also across columns and pages, and finds the headings."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from ragsynth.corpus.formats.pdf.lines import BULLET, Line
from ragsynth.corpus.formats.pdf.order import Placed
from ragsynth.corpus.parsed import TextBlock
from ragsynth.text.words import CJK

_FULL_STOP = re.compile(r"[.!?:。！？][\"'”’)」』）]*(?:\[\d+\])?$")
_ITEM = re.compile(rf"{BULLET} |[•・●■]")
_UNSPACED = re.compile(rf"[{CJK}、。，．「」（）]")
_WORD = re.compile(r"[^\W\d]+(?:-[^\W\d]+)*")
_BROKEN_END = re.compile(r"\b([^\W\d]+)-$")
_BROKEN_WORD = re.compile(r"\b\w+-\n\w+")
_HEADING_LENGTH = 120

# For each typeface, the usual step from one line of a paragraph to the next, in font sizes.
Leading = dict[tuple[float, bool], float]


def paragraphs(flow: list[Placed | TextBlock]) -> Iterator[TextBlock]:
    lines = [item.line for item in flow if isinstance(item, Placed)]
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    body = max(sizes, key=sizes.__getitem__, default=1.0)
    words = set(_WORD.findall(_BROKEN_WORD.sub("", "\n".join(line.text for line in lines)).lower()))
    runs = list(_runs(flow, body, _leading(lines)))
    styles = {_style(run) for run in runs if isinstance(run, list) and _is_heading(run, body)}
    levels = {style: level for level, style in enumerate(sorted(styles, reverse=True), 1)}
    for run in runs:
        if isinstance(run, TextBlock):
            yield run
        elif _is_heading(run, body) and run is not runs[-1]:
            yield TextBlock(_join(run, words), "heading", levels[_style(run)], run[0].page)
        else:
            yield TextBlock(_join(run, words), page=run[0].page)


def _leading(lines: list[Line]) -> Leading:
    steps = Counter(
        (_face(line), round((line.top - before.top) / line.size, 1))
        for before, line in pairwise(lines)
        if line.size == before.size and 0 < line.bottom - before.bottom < 2.6 * line.size
    )
    # The commonest step comes last and wins; of two equally common, the smaller.
    return dict(sorted(steps, key=lambda seen: (steps[seen], -seen[1])))


def _face(line: Line) -> tuple[float, bool]:
    """Japanese is set more openly than Latin text of the same size."""
    return line.size, bool(_UNSPACED.search(line.text))


def _runs(
    flow: list[Placed | TextBlock], body: float, leading: Leading
) -> Iterator[list[Placed] | TextBlock]:
    """Yields each paragraph's lines. Footnotes wait until the paragraph that they cut is over."""
    run: list[Placed] = []
    notes: list[list[Placed]] = []
    for item in flow:
        if isinstance(item, Placed) and run:
            if item.line.size < 0.92 * body <= run[-1].line.size:
                if notes and _continues(notes[-1][-1], item, leading):
                    notes[-1].append(item)
                else:
                    notes.append([item])
                continue
            if _continues(run[-1], item, leading):
                run.append(item)
                continue
        yield from filter(None, [run, *notes])
        run, notes = [], []
        if isinstance(item, Placed):
            run.append(item)
        else:
            yield item
    yield from filter(None, [run, *notes])


def _continues(earlier: Placed, later: Placed, leading: Leading) -> bool:
    before, line = earlier.line, later.line
    if abs(before.size - line.size) > 0.08 * line.size or before.bold != line.bold:
        return False
    stopped = bool(_FULL_STOP.search(before.text))
    room = earlier.edge - before.right
    first_word = 0 if _UNSPACED.match(line.text) else len(line.text.split()[0])
    wrapped = room < (line.right - line.left) * first_word / len(line.text) + 2 * line.size
    # In a column that is narrower than the page, the edge says nothing.
    wrapped |= not stopped and line.text[0].islower() and len(before.text) > 25
    indented = line.left - before.left > 0.6 * line.size and not _ITEM.match(before.text)
    if _ITEM.match(line.text) and (stopped or not line.text.startswith("(")):
        return False
    if later.page != earlier.page or line.bottom < before.bottom:
        return (wrapped or before.text.endswith(",")) and not stopped
    # A second font moves the bottom of a line, and a superscript its top.
    step = min(line.top - before.top, line.bottom - before.bottom)
    if step > (leading.get(_face(line), 1.2) + 0.3) * line.size:
        return False
    return wrapped and not (stopped and indented)


def _style(run: list[Placed]) -> int:
    return round(run[0].line.size)


def _is_heading(run: list[Placed], body: float) -> bool:
    first, last = run[0].line, run[-1].line
    stands_out = first.size >= 1.15 * body or (first.bold and first.size >= 0.95 * body)
    short = sum(len(item.line.text) for item in run) <= _HEADING_LENGTH
    return (
        stands_out and short and last.text[-1] not in ".,;。、" and bool(_WORD.search(first.text))
    )


def _join(run: list[Placed], words: set[str]) -> str:
    parts = [run[0].line.text]
    for item in run[1:]:
        before, text = parts[-1], item.line.text
        if _is_broken_word(before, text, words):
            parts[-1] = before[:-1]
        elif not (
            _UNSPACED.match(before[-1])
            or _UNSPACED.match(text)
            or (before[-1] in "-–—/\xad" and before[-2:-1].strip())
        ):
            parts.append(" ")
        parts.append(text)
    return "".join(parts)


def _is_broken_word(before: str, after: str, words: set[str]) -> bool:
    """The document's own words tell "tempera-ture" from "battery-powered"."""
    head, tail = _BROKEN_END.search(before), re.match(r"[a-z]+", after)
    if not head or not tail:
        return False
    start, end = head[1].lower(), tail[0]
    return start + end in words or words.isdisjoint([f"{start}-{end}", start, end])
