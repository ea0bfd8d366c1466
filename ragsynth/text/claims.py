"""A response cut into the statements that can be held against a source, with no model."""

import re
from collections.abc import Iterator

from ragsynth.text.refusals import (
    GIVEN,
    REASONING,
    SOURCE,
    SOURCE_JA,
    clauses,
    declines,
    is_courtesy,
    is_refusal,
)
from ragsynth.text.sentences import sentences
from ragsynth.text.words import CJK, HAS_CJK, content_words

# Raise it when a change moves the borders of claims: it is a part of the fingerprints.
SPLITTING_VERSION = 1

_NUMBERED = (
    r"(?:passages?|documents?|docs?|sources?|contexts?)[ _]?#?\d{1,2}\b"
    r"(?:(?:,|,? and| &) ?(?:passage |document )?\d\b)*(?:, step \d+)?"
)
_THE_SOURCE = (
    rf"(?:{_NUMBERED}|(?:the|these|this|both|all) (?:(?:{GIVEN}|first|second|third|two|three) )?"
    rf"{SOURCE}(?: (?:you )?{GIVEN}(?: earlier)?)?(?: in (?:{_NUMBERED}|the (?:\w+ )?{SOURCE}))?)"
)
_CITATION = re.compile(
    r"\s?\[\^?[1-9]\d{0,2}(?:\s?[,–-]\s?\d+)*\](?!\()|【(?:\d|出典|参考)[^】]{0,40}】"
    rf"|\s?[(\[（] ?(?:(?:see|from|in|as \w+ in|according to) )?{_NUMBERED}[)\]）]"
    r"|\s?[(\[（](?:sources?|ref|出典|参考|参照)\s?[:：][^)\]）]{0,120}[)\]）]",
    re.I,
)
_REPORTS = (
    r"(?:(?:do|does|also|further|\w+ly) )*(?:state|say|mention|suggest|note|indicate|explain|add"
    r"|recommend|advise|emphasi[sz]e|highlight|clarif(?:y|ie)|describe|discuss(?:e)?|detail|list"
    r"|caution|warn|focus(?:es)? on|outline|define|show"
    r"|(?:provide|offer|give)s?(?: [\w ]{0,30}?(?:information|insights?|instructions|overview"
    r"|details) (?:on|about|into|of|for))?)s?\b(?: that\b|[,:])?"
)
_ATTRIBUTION = re.compile(
    rf"(?:,\s)?\b(?:based (?:solely )?on|according to|as (?:\w+ )?(?:in|by|per)) {_THE_SOURCE}"
    r"(?:[,:]|(?=\.?$))"
    rf"|(?:^|(?<=[,:] )|(?<=while )){_THE_SOURCE} {_REPORTS}"
    rf"|(?:\b(?:based on|according to|(?:as )?(?:\w+ed |seen )?in|from) )?\b{_NUMBERED}[,:]?"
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
_MARKER = re.compile(r"^(?:(?:[-*+•>]|#{1,6}|\d{1,3}[.)]|\(\d{1,2}\))\s+|[・•①-⑳]\s*)+")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()\s]*\)")
_EMPHASIS = re.compile(r"\*\*|`+|(?<![\w*])\*(?=\w)|(?<=\w)\*(?![\w*])")
_CODE = re.compile(r"^[ \t]*```[\w+-]*[ \t]*\n(.*?)^[ \t]*```", re.M | re.S)
# Items run together on one line, and Japanese sentences with a space in place of a full stop.
_UNMARKED_BORDER = re.compile(
    rf"(?<=[.:]) +(?=[-*•] |\d{{1,2}}[.)] [A-Z])"
    rf"|(?:(?<=です|ます|した|ある)|(?<=ません))[ 　]+(?=[{CJK}\w])"
)
_HEADING = re.compile(r"#{1,6}\s.*|\*\*[^*]+\*\*[:：]?")
_ANNOUNCEMENT = re.compile(
    r"^here(?:'s| is| are)\b|(?:following|these) steps\W*$|as follows\W*$"
    r"|(?:説明|お答え|紹介|解説|回答)(?:いた)?します\W*$|(?:以下|次)の(?:通り|とおり|よう).{0,16}$",
    re.I,
)
_SOURCE_LINE = re.compile(r"^(?:sources?|references?|citations?|出典|参考文献)\s?[:：]", re.I)
_QUANTITY = re.compile(r"\d{2}|\d\s?%")
_LONGEST = 600  # characters, which leaves a model room for the evidence
_LONGEST_JAPANESE = 200
_PAUSE = re.compile(r"[;,、；]\s*")


def split_claims(text: str) -> list[str]:
    """Returns the response's statements in order, without markup, citations or small talk.

    Only a refusal has none: a response that is all heading or small talk is judged as it stands.
    """
    if is_refusal(text):
        return []
    text = REASONING.sub("", text)
    parts = [(raw, _cleaned(raw)) for raw in _parts(text)]
    claims = [clean for raw, clean in parts if _asserts(raw, clean)]
    claims = claims or [clean for _, clean in parts if _has_words(clean)] or [text.strip()]
    return list(dict.fromkeys(piece for claim in claims for piece in pieces(claim)))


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


def _parts(text: str) -> Iterator[str]:
    for index, block in enumerate(_CODE.split(text)):
        if index % 2:  # a block of code is one claim: its lines mean nothing apart
            yield block
            continue
        prose = _CITATION.sub("", _LINK.sub(r"\1", _without_table_heads(block)))
        for sentence in sentences(_UNMARKED_BORDER.sub("\n\n", prose)):
            yield from clauses(sentence)


def _without_table_heads(text: str) -> str:
    return re.sub(r"^\|.*\n\|[ :|-]*-[ :|-]*$", "", text, flags=re.M)


def _cleaned(sentence: str) -> str:
    text = _MARKER.sub("", _EMPHASIS.sub("", " ".join(sentence.split())))
    if text.startswith("|"):
        text = ", ".join(cell.strip() for cell in text.strip("|").split("|"))
    text = _ATTRIBUTION.sub("", _CONNECTIVE.sub("", text))
    return _CONNECTIVE.sub("", " ".join(text.split()))


def _asserts(raw: str, clean: str) -> bool:
    if not _has_words(clean) or declines(raw) or is_courtesy(raw) or _SOURCE_LINE.match(clean):
        return False
    if clean.endswith(("?", "？")):
        return False
    introduces = clean.endswith((":", "：")) or _HEADING.fullmatch(raw)
    if introduces or (_ANNOUNCEMENT.search(clean) and not re.search(r"[:：]", clean)):
        return bool(_QUANTITY.search(clean)) and len(content_words(clean)) > 3
    return True


def _has_words(text: str) -> bool:
    return any(character.isalnum() for character in text)
