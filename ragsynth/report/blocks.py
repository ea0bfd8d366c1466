"""Holds a result as headings, paragraphs and tables of plain text, before any format's escaping."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

MISSING = "–"

# Control codes drive terminals and break XML, direction overrides disguise text, and half a
# surrogate pair cannot be encoded.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: str | None = None  # a status, which a format may show as a colour


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


Block = Heading | Paragraph | Table


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def shorten(text: str, limit: int = 120) -> str:
    text = one_line(text)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def number(value: float | None, form: str = ".2f") -> str:
    return MISSING if value is None else format(value, form)


def signed(value: float | None) -> str:
    return number(value, "+z.2f")


def interval(low: float | None, high: float | None, sign: str = "") -> str:
    if low is None or high is None:
        return MISSING
    # Rounding must not make an interval look as if it had no width.
    digits = next((n for n in range(2, 6) if round(low, n) != round(high, n)), 6)
    return f"{low:{sign}z.{digits}f} to {high:{sign}z.{digits}f}"
