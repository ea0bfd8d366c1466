"""Sentence borders, as offsets into the text."""

import re
from collections.abc import Iterator

from ragsynth.text.words import HAS_CJK

Span = tuple[int, int]

_BORDER = re.compile(
    r"(?P<latin>(?<![.!?])[.!?]++[\"'”’)\]*_]*+(?:\[\d+\])*+)(?=\s)"
    r"|(?P<japanese>(?:[。！？]|．(?!\d))++[」』）”]*+)"
    r"|\n"
)
_ABBREVIATION = re.compile(
    r"(?:^|[\s(\[])(?:[A-Z]|(?:[A-Za-z]\.)+[A-Za-z]|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Rev|Sen|Gov|Lt"
    r"|Col|Capt|vs?|cf|al|ca?|[Aa]pprox|[Ff]igs?|[Vv]ol|pp)$"
)
_BEFORE_A_NUMBER = re.compile(
    r"\b(?:Nos?|p|Sec|Art|Ch|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)$"
)
_LIST_NUMBER = re.compile(r"[\s#*]*\d{1,3}(?:\.\d{1,3})*")
_OPENS_A_BLOCK = re.compile(
    r"[ \t]*(?:[-*+•・]\s|\d{1,3}[.)]\s|[#|>]|`{3,}+(?![^`\n]*`)|~~~|\r?\n|$)"
)
# Not 'argv[1]', nor 'the range [1, 5]'.
_CITED = re.compile(
    r"(?<!\bis|\bof|\bin|\bto)(?<!\bare)(?<!range)(?<!interval)"
    r"(?: |(?<=[.,;\]]))\[[1-9][\d\s,–-]*\](?:\s*,(?=\s*\[))?"
)
_NEXT_CHARACTER = re.compile(r"[ \t]*(\S?)")
_WRAPPED_LINE = 55  # a shorter line without a full stop is a heading or an item, not a wrap


def sentence_spans(text: str) -> list[Span]:
    """Every character but the space between sentences lies in exactly one span."""
    spans = []
    start = 0
    for end in (*_borders(text), len(text)):
        piece = text[start:end]
        if stripped := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            spans.append((first, first + len(stripped)))
        start = end
    return spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def uncited(text: str) -> str:
    """Returns the text without the marks that point into a reference list."""
    return _CITED.sub("", text)


def _borders(text: str) -> Iterator[int]:
    line_start = 0
    for match in _BORDER.finditer(text):
        following = _NEXT_CHARACTER.match(text, match.end())
        after = following[1] if following else ""
        if match["latin"]:
            if _ends_a_sentence(text[max(line_start, match.start() - 16) : match.start()], after):
                yield match.end()
        elif match["japanese"]:
            if not (match[0][-1] in "」』）" and after in ("と", "の", "を", "は", "が", "に")):
                yield match.end()
        else:
            line = text[line_start : match.start()].strip()
            line_start = match.end()
            if _OPENS_A_BLOCK.match(text, match.end()) or not _is_wrapped(line, after):
                yield match.end()


def _ends_a_sentence(before: str, after: str) -> bool:
    if after.islower() or _ABBREVIATION.search(before) or _LIST_NUMBER.fullmatch(before):
        return False
    return not (after.isdigit() and _BEFORE_A_NUMBER.search(before))


def _is_wrapped(line: str, after: str) -> bool:
    if not line or line[0] in "#|" or line[-1] in ".!?:。！？":
        return False
    if line[-1] in ",、，":
        return True
    return not HAS_CJK.match(line[-1]) and (after.islower() or len(line) >= _WRAPPED_LINE)
