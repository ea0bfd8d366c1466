"""Reads plain text, and keeps it as it was written."""

import re

from ragsynth.corpus.parsed import Block, Parsed, one_line, opening_heading, source_text

_AFTER_A_BLANK_LINE = re.compile(r"\n[^\S\n]*+\n\s*+")
_UNDERLINED = re.compile(r"(\S[^\n]{0,99})\n(={3,}|-{3,})[^\S\n]*+(?:\n|\Z)")
_TITLE_LINE = re.compile(r"(\w[^\n]{0,79}+)(?<![.,;:!。、\s])[^\S\n]*+\n[^\S\n]*+\n")


def read(data: bytes) -> Parsed:
    text = source_text(data)
    found = blocks(text)
    title = _TITLE_LINE.match(text, found[0].start)
    return Parsed(text, found, one_line(title[1]) if title else opening_heading(found))


def blocks(text: str) -> list[Block]:
    first = len(text) - len(text.lstrip())
    found = []
    for start in (first, *(gap.end() for gap in _AFTER_A_BLANK_LINE.finditer(text, first))):
        if heading := _UNDERLINED.match(text, start):
            level = 1 if heading[2][0] == "=" else 2
            found.append(Block(start, "heading", level, one_line(heading[1])))
            if text[heading.end() : heading.end() + 1].strip():
                found.append(Block(heading.end()))
        else:
            found.append(Block(start))
    return found
