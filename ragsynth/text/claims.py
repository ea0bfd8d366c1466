"""A response cut into the statements that can be held against a source, with no model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ragsynth.text.citations import LABEL, unmarked
from ragsynth.text.layout import Line, lines_of
from ragsynth.text.refusals import GIVEN, SOURCE, SOURCE_JA
from ragsynth.text.responses import unwrapped
from ragsynth.text.terms import negations
from ragsynth.text.words import CJK, HAS_CJK, content_words

# Raise it when a change moves the borders of claims: it is a part of the fingerprints.
SPLITTING_VERSION = 2

_NUMBERED = (
    rf"{LABEL}[ _]?#?\d{{1,2}}\b"
    r"(?:(?:,|,? and| &) ?(?:passage |document )?\d\b){0,9}(?:, step \d{1,3})?"
)
_THE_SOURCE = (
    rf"(?:{_NUMBERED}|(?:the|these|this|both|all) (?:(?:{GIVEN}|first|second|third|two|three) )?"
    rf"{SOURCE}(?: (?:you )?{GIVEN}(?: earlier)?)?"
    rf"(?: in (?:{_NUMBERED}|the (?:\w{{1,20}} )?{SOURCE}))?)"
)
_REPORTS = (
    r"(?:(?:do|does|also|further|\w{1,20}ly) ){0,3}"
    r"(?:state|say|mention|suggest|note|indicate|explain|add"
    r"|recommend|advise|emphasi[sz]e|highlight|clarif(?:y|ie)|describe|discuss(?:e)?|detail|list"
    r"|caution|warn|focus(?:es)? on|outline|define|show"
    r"|(?:provide|offer|give)s?(?: [\w ]{0,30}?(?:information|insights?|instructions|overview"
    r"|details) (?:on|about|into|of|for))?)s?\b(?: that\b|[,:])?"
)
_ATTRIBUTION = re.compile(
    rf"(?:,\s)?\b(?:based (?:solely )?on|according to|as (?:\w{{1,20}} )?(?:in|by|per)) "
    rf"{_THE_SOURCE}(?:[,:]|(?=\.?$))"
    rf"|(?:^|(?<=[,:] )|(?<=while )){_THE_SOURCE} {_REPORTS}"
    rf"|(?:\b(?:based on|according to|(?:as )?(?:\w{{1,20}}ed |seen )?in|from) )?\b{_NUMBERED}[,:]?"
    rf"|^(?:提供された|与えられた|この|上記の)?{SOURCE_JA}(?:によると|によれば|に基づくと)[、,]?",
    re.I,
)
_CONNECTIVE = re.compile(
    r"^(?:(?:however|additionally|also|furthermore|moreover|therefore|thus|overall|finally|so|sure"
    r"|in (?:addition|summary|conclusion|short)|for (?:example|instance)|on the other hand),\s*"
    r"|(?:answer|note|step \d+)\s?[:.]\s*|the answer(?: to (?:the|your) question)? is:?\s+"
    r"|(?:it(?: is|'s) (?:important to note|worth noting)|please note|it appears) that "
    r"|(?:また|さらに|しかし|一方|したがって|つまり|なお|具体的には|このように)、|回答[:：]|答えは、?)+",
    re.I,
)
_LINK = re.compile(r"!?\[([^\[\]]*+)\]\([^()\s]*+\)")
_EMPHASIS = re.compile(r"\*\*|`+|(?<![\w*])\*(?=\w)|(?<=\w)\*(?![\w*])")
# Items run together on one line, and Japanese sentences with a space in place of a full stop.
_UNMARKED_BORDER = re.compile(
    rf"(?<=[.:]) ++(?=[-*•] |\d{{1,2}}[.)] [A-Z])"
    rf"|(?:(?<=です|ます|した|ある)|(?<=ません))[ 　]++(?=[{CJK}\w])"
)
_SEMICOLON = re.compile(r"[;；] (?![^()]{0,200}+\))")
_QUANTITY = re.compile(r"\d{2}|\d\s?%")
_SHORT_ITEM = 60  # bytes; a longer item that opens with a capital is a sentence of its own
_LONGEST = 600  # characters, which leaves a model room for the evidence
_LONGEST_JAPANESE = 200
_PAUSE = re.compile(r"[;,、；]\s*")


@dataclass(frozen=True)
class Statement:
    text: str
    lead: str = ""  # the lead-in of a list, without which its item says something else

    @property
    def whole(self) -> str:
        return f"{self.lead.rstrip(':：')}: {self.text}" if self.lead else self.text


def statements_in(text: str) -> list[Statement]:
    """Returns a text's statements in order, without markup, citations, headings or questions.

    A judge tells which of them are claims. A text that has no other is taken as it stands.
    """
    prose = _LINK.sub(r"\1", unmarked(unwrapped(text)))
    lines = lines_of(_UNMARKED_BORDER.sub("\n\n", prose))
    found = [each for line in lines if _asserts(line) for each in _statements(line)]
    found = found or [Statement(said) for line in lines if (said := _cleaned(line.text))]
    found = found or [Statement(text.strip())] * any(map(str.isalnum, text))
    cut = (Statement(piece, each.lead) for each in found for piece in pieces(each.text))
    return list(dict.fromkeys(cut))


def split_claims(text: str) -> list[str]:
    return [statement.whole for statement in statements_in(text)]


def asserts(text: str) -> bool:
    """A heading, a lead-in or a question does not."""
    return any(map(_asserts, lines_of(text)))


def leans_on(item: str, lead: str) -> bool:
    """Tells whether a list's item says something else without its lead-in."""
    is_short = len(item.encode(errors="replace")) <= _SHORT_ITEM
    is_sentence = item.endswith((".", "。", "!")) and (len(item.split()) > 3 or not item.isascii())
    return (is_short and not is_sentence) or item[:1].islower() or bool(negations(lead))


def pieces(sentence: str) -> Iterator[str]:
    """Cuts an overlong sentence at commas or spaces, into parts that a model can read."""
    longest = _LONGEST_JAPANESE if HAS_CJK.search(sentence) else _LONGEST
    start = 0
    while len(sentence) - start > longest:
        low, high = start + longest // 3, start + longest
        pauses = [pause.end() for pause in _PAUSE.finditer(sentence, low, high)]
        end = pauses[-1] if pauses else sentence.rfind(" ", low, high) + 1 or high
        yield sentence[start:end].strip()
        start = end
    yield sentence[start:].strip()


def _statements(line: Line) -> Iterator[Statement]:
    said, lead = _cleaned(line.text), _cleaned(line.lead)
    if line.kind != "item" or not leans_on(said, lead):
        lead = ""
    parts = _SEMICOLON.split(said) if line.kind == "prose" else [said]
    # Semicolons also stand between the members of a series.
    if any(len(part.split()) < 3 or part.startswith(("and ", "or ")) for part in parts):
        parts = [said]
    yield from (Statement(part, lead) for part in parts if any(map(str.isalnum, part)))


def _cleaned(sentence: str) -> str:
    text = _ATTRIBUTION.sub("", _CONNECTIVE.sub("", _EMPHASIS.sub("", sentence)))
    return _CONNECTIVE.sub("", " ".join(text.split()))


def _asserts(line: Line) -> bool:
    said = _cleaned(line.text)
    if line.kind in ("lead", "heading") or said.endswith((":", "：")):
        return bool(_QUANTITY.search(said)) and len(content_words(said)) > 3
    return not said.endswith(("?", "？"))
