"""A text's sentences as a reader takes them: a row with its header, an item with its lead-in."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, zip_longest
from typing import Literal

from ragsynth.text.units import Unit, units_of

_CELL_BORDER = re.compile(r"(?<!\\)\|")
_TABLE_TAG = re.compile(r"<(/?)(table|thead|tbody|tr|td|th|caption)\b[^<>]{0,200}+>", re.I)
_AS_MARKDOWN = {"tr": "\n|", "/td": " |", "/th": " |", "table": "\n\n", "/table": "\n\n"}
_RULE = re.compile(r"[ :|-]*+")
_MARKER = re.compile(r"(?:(?:[-*+•>]|#{1,6}|\d{1,3}[.)]|\(\d{1,2}\))\s++|[・•①-⑳]\s*+)++")
_BOLD_LINE = re.compile(r"\*\*[^*]++\*\*[:：]?")
_FIGURE = re.compile(r"(?<!\d)(?!(?:19|20)\d\d(?!\d))\d")  # a number that is no year
_SENTENCE_END = (".", "!", "?", "。", "！", "？")
_LONGEST_LEAD = 200  # characters

Cells = tuple[tuple[str, str], ...]  # each with its column's header, if the table has one


@dataclass(frozen=True)
class Line:
    kind: Literal["prose", "heading", "lead", "item", "row", "code"]
    text: str
    lead: str = ""  # a list's lead-in, or a table's caption
    cells: Cells = ()


def lines_of(text: str) -> list[Line]:
    text = _as_markdown(text)
    lines: list[Line] = []
    for (_, kind), some in groupby(units_of(text), lambda unit: (unit.block, unit.kind)):
        units = list(some)
        if kind == "row":
            lines += _rows(text, units, _lead_before(lines, is_caption=True))
        elif kind == "item":
            lines += _items(text, units, _lead_before(lines))
        elif kind == "code":
            lines += [Line("code", _code(text[slice(*unit.span)])) for unit in units]
        else:
            lines += _prose(text, units)
    return [line for line in lines if any(character.isalnum() for character in line.text)]


def _as_markdown(text: str) -> str:
    """Gives HTML tables, and those with tabs or no outer bars, the one form that is read below."""
    if _TABLE_TAG.search(text):
        flat = re.sub(r">\s++<", "><", text)
        tags = _TABLE_TAG.sub(lambda tag: _AS_MARKDOWN.get((tag[1] + tag[2]).lower(), " "), flat)
        text = html.unescape(tags)

    def columns(line: str) -> int:
        return 0 if line.startswith(("|", "\t")) else line.count("\t") or line.count("|")

    found = []
    for count, some in groupby(text.split("\n"), columns):
        lines = list(some)
        is_table = count and len(lines) > 1 and "```" not in text
        found += [f"| {line} |".replace("\t", " | ") for line in lines] if is_table else lines
    return "\n".join(found)


def _prose(text: str, units: list[Unit]) -> Iterator[Line]:
    lead = ""
    for unit in units:
        raw = text[slice(*unit.span)]
        said = _unmarked(raw)
        if unit.kind == "heading" or _BOLD_LINE.fullmatch(raw):
            yield Line("heading", said)
        elif said.endswith((":", "：")):
            yield Line("lead", lead := said)
        elif raw[0] in "・•" or (lead and not said.endswith(_SENTENCE_END)):  # a bare list
            yield Line("item", said, lead)
        else:
            lead = ""
            yield Line("prose", said)


def _items(text: str, units: list[Unit], lead: str) -> Iterator[Line]:
    """An item that is indented under another has that one for its lead-in."""
    above: list[tuple[int, str]] = []
    for unit in units:
        start = unit.span[0]
        said = _unmarked(text[slice(*unit.span)])
        before = text[max(0, start - 20) : start].rpartition("\n")[2]
        if before.strip():  # a further sentence of the same item
            yield Line("prose", said)
            continue
        above = [each for each in above if each[0] < len(before)]
        own = above[-1][1] if above else lead
        yield Line("lead" if said.endswith((":", "：")) else "item", said, own[-_LONGEST_LEAD:])
        above.append((len(before), said))


def _rows(text: str, units: list[Unit], caption: str) -> Iterator[Line]:
    texts = (text[slice(*unit.span)] for unit in units)
    rows = [[c.strip() for c in _CELL_BORDER.split(t.strip("|"))] for t in texts]
    is_ruled = len(units) > 1 and "-" in text[units[0].span[1] : units[1].span[0]]
    # A chunk may begin in the middle of a table, and then its first row is one like the others.
    first = " ".join(rows[0])
    is_header = is_ruled or (len(rows) > 1 and len(rows[0]) > 2 and not _FIGURE.search(first))
    header = rows.pop(0) if is_header else []
    for row in (row for row in rows if not _RULE.fullmatch("".join(row))):
        cells = tuple(zip_longest(header[: len(row)], row, fillvalue=""))
        named = (f"{name}: {value}" if name else value for name, value in cells if value)
        yield Line("row", ("; " if header else ", ").join(named), caption, cells)


def _lead_before(lines: list[Line], *, is_caption: bool = False) -> str:
    if not lines or len(lines[-1].text) > _LONGEST_LEAD:
        return ""
    last = lines[-1]
    is_open = last.kind == "prose" and (is_caption or not last.text.endswith(_SENTENCE_END))
    # Japanese closes a lead-in with a full stop.
    return (
        last.text if last.kind in ("lead", "heading") or is_open or last.text[-1:] == "。" else ""
    )


def _unmarked(text: str) -> str:
    marker = _MARKER.match(text)
    return " ".join(text[marker.end() if marker else 0 :].split())


def _code(block: str) -> str:
    return " ".join(block.partition("\n")[2].rstrip("`~ \n").split())
