"""The units that evidence is made of: sentences, list items, table rows and blocks of code."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ragsynth.text.sentences import Span, sentence_spans

Kind = Literal["prose", "heading", "item", "row", "code"]

_FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,})", re.M)
_ITEM = re.compile(r"[ \t]*(?:[-*+•・]|\d{1,3}[.)])\s")
_RULE = re.compile(r"[\s|:=*_-]*")
_LONGEST_BLOCK = 900  # characters; of a longer list or table, only the part that is needed counts


@dataclass(frozen=True)
class Unit:
    span: Span
    kind: Kind
    block: int  # the units of one paragraph, list or table share it


def units_of(text: str) -> list[Unit]:
    units: list[Unit] = []
    fences = _FENCE.finditer(text)
    start = 0
    for opening in fences:
        closing = next((each for each in fences if each[1].startswith(opening[1])), None)
        _add_prose(units, text, start, opening.start())
        start = closing.end() if closing else len(text.rstrip())
        units.append(Unit((opening.start(1), start), "code", len(units)))
    _add_prose(units, text, start, len(text))
    return units


def completed(text: str, units: list[Unit], chosen: Iterable[int]) -> list[int]:
    """Adds what the chosen units cannot be read without: a row's header, a list, its lead-in."""
    found = set(chosen)
    for at in list(found):
        if _leads_in(text, units, at):
            found |= _block(units, at + 1)
        elif units[at].kind in ("item", "row", "code"):
            first = next(n for n, unit in enumerate(units) if unit.block == units[at].block)
            found |= {first} if units[at].kind == "row" else _block(units, at)
            found |= {first - 1} if first and _leads_in(text, units, first - 1) else set()
    return sorted(found)


def _add_prose(units: list[Unit], text: str, start: int, end: int) -> None:
    before = start
    for first, last in sentence_spans(text[start:end]):
        first, last = start + first, start + last
        gap, before = text[before:first], last
        previous = units[-1] if units else None
        if "\n" in gap and _RULE.fullmatch(text, first, last):
            continue
        kind = _kind(text, first)
        if previous and previous.kind != "code" and "\n" not in gap:
            if previous.kind == "row":  # a row is one unit, however many sentences its cells hold
                units[-1] = Unit((previous.span[0], last), "row", previous.block)
                continue
            kind = previous.kind
        goes_on = previous and previous.kind == kind and (kind == "item" or gap.count("\n") < 2)
        units.append(
            Unit((first, last), kind, previous.block if previous and goes_on else len(units))
        )


def _kind(text: str, at: int) -> Kind:
    marks: dict[str, Kind] = {"#": "heading", "|": "row"}
    return marks.get(text[at], "item" if _ITEM.match(text, at) else "prose")


def _leads_in(text: str, units: list[Unit], at: int) -> bool:
    if at + 1 == len(units) or units[at].kind != "prose":
        return False
    ends_open = text[slice(*units[at].span)].endswith((":", "：", "...", "…"))
    return units[at + 1].kind == "code" or (ends_open and units[at + 1].kind != "heading")


def _block(units: list[Unit], at: int) -> set[int]:
    members = [n for n, unit in enumerate(units) if unit.block == units[at].block]
    is_short = units[members[-1]].span[1] - units[members[0]].span[0] <= _LONGEST_BLOCK
    return set(members) if is_short else {at}
