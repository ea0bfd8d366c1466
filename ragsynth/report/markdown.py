"""Renders blocks as Markdown, for a pull request or a Prefect artifact."""

import re
from collections.abc import Iterable, Sequence

from ragsynth.report.blocks import Block, Heading, Paragraph, one_line

# An underscore between letters is not emphasis, and metric names read better unescaped.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?![\d.])|(?<=\d)[.)](?= )")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# GitHub makes links and mentions even of escaped text; a word joiner stops it and does not show.
_AUTOLINK = re.compile(r"@|:(?=//)|\bwww(?=\.)", re.IGNORECASE)


def escape(text: str) -> str:
    plain = _MARKUP.sub(r"\\\g<0>", one_line(text)).translate(_ENTITIES)
    return _AUTOLINK.sub("\\g<0>\u2060", plain)


def to_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return f"### {escape(block.text)}"
    if isinstance(block, Paragraph):
        return f"**{escape(block.text)}**" if block.tone else escape(block.text)
    rule = "|" + "---|" * len(block.header)
    return "\n".join([_row(block.header), rule, *map(_row, block.rows)])


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(map(escape, cells)) + " |"
