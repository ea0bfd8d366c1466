"""Reads Markdown, and keeps it as it was written but for its front matter.

unstructured's reader drops `<name>`, list numbers and the columns of tables, so markdown-it finds
the blocks in the source instead.
"""

import re
from functools import cache

from markdown_it import MarkdownIt

from ragsynth.corpus.parsed import Block, Kind, Parsed, one_line, opening_heading, source_text

_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n"
    r"((?:#.*\n)*+[\w-]+ *[:=].*\n(?:.*\n){0,200}?)(?:\1|\.\.\.)[ \t]*(?:\n+|\Z)"
)
_TITLE = re.compile(r"^title *[:=] *(?![>|])[\"']?(.+?)[\"']?$", re.MULTILINE | re.IGNORECASE)
_LINE_END = re.compile(r"\r\n?|\n")
# Pasted or typed in Japanese, the space after "#" is often not the one that CommonMark asks for.
_ODD_SPACE = re.compile("^(#{1,6})[\xa0\u3000]", re.MULTILINE)
_ANCHOR = re.compile(r"\{#[^{}]*\}$")
_KINDS: dict[str, Kind] = {
    "heading_open": "heading",
    "paragraph_open": "prose",
    "html_block": "prose",
    "fence": "whole",
    "code_block": "whole",
    "table_open": "whole",
}


def read(data: bytes) -> Parsed:
    text, title = source_text(data), None
    if front := _FRONT_MATTER.match(text):
        text, title = text[front.end() :], _TITLE.search(front[2])
    found = blocks(text)
    return Parsed(text, found, one_line(title[1]).strip("\"'") if title else opening_heading(found))


def blocks(text: str) -> list[Block]:
    lines = [0, *(end.end() for end in _LINE_END.finditer(text))]
    tokens = _parser(inline=False).parse(_ODD_SPACE.sub(r"\1 ", text))
    found = []
    for at, token in enumerate(tokens):
        if token.map and (kind := _KINDS.get(token.type)):
            start = lines[token.map[0]]
            if kind == "heading":
                found.append(Block(start, kind, int(token.tag[1]), _name(tokens[at + 1].content)))
            else:
                found.append(Block(start, kind))
    return found or [Block(0)]


def _name(heading: str) -> str:
    parts = _parser(inline=True).parseInline(heading)[0].children or []
    words = (part.content or " " * (part.type == "softbreak") for part in parts)
    return one_line(_ANCHOR.sub("", "".join(words)))


@cache
def _parser(inline: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable("table")
    # Inline markup is most of the cost of parsing, and matters only in headings.
    return parser if inline else parser.disable(["inline", "text_join"])
