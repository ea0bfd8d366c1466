"""Small edits that turn a copied sentence into a false one: a number, a name, a 'not'."""

import re
import unicodedata
from difflib import SequenceMatcher
from typing import Literal

from ragsynth.text.terms import implied_numbers, negations, numbers, stems
from ragsynth.text.words import CJK, HAS_CJK, KANJI, STOP_WORDS

Edit = Literal["none", "number", "name", "negation", "word"]

_TOKEN = re.compile(
    rf"\d+(?:[.,]\d+)*|[{KANJI}]+|[\u30a1-\u30fa\u30fc]+|[{CJK}]|[^\W\d_{CJK}]+(?:['’]t\b)?"
)
_NAME = re.compile(rf"[A-ZÀ-Þ{KANJI}\u30a1-\u30fa]")
_STEP = re.compile(r"^(?:Step )?\d{1,2}[.:)]? ?(?=[A-Z][a-z])")
_LABEL = re.compile(r"[A-Za-z ]{1,40}: ")
# Before one of these, a sentence's first word is a verb or an adverb, and no name.
_OBJECTS = frozenset({"a", "an", "the", "your", "yourself", "it", "this", "you"})
_HIRAGANA = re.compile("[\u3041-\u3096]")
_COPIED = 0.7  # the share of a claim's tokens that stand in the source, in order
_SHORT = 5


def edit(claim: str, source: str) -> Edit | None:
    """Returns what a near copy of `source` has changed. None if the claim is no near copy.

    'word' is a lone swap that may be a name or a synonym, where capitals cannot tell: in Japanese,
    and at the start of a sentence.
    """
    if (label := _LABEL.match(claim)) and ":" not in source:
        claim = claim[label.end() :]
    ours, theirs = _tokens(claim), _tokens(_STEP.sub("", source))
    matcher = SequenceMatcher(
        None, [t.casefold() for t in ours], [t.casefold() for t in theirs], autojunk=False
    )
    blocks = matcher.get_matching_blocks()[:-1]
    copied = sum(block.size for block in blocks)
    if copied < 2 or copied < min(_COPIED * len(ours), len(ours) - 1):
        return None
    # A claim may quote a part of the sentence, so only what lies beside that part is compared.
    start = max(0, blocks[0].b - blocks[0].a)
    end = blocks[-1].b + len(ours) - blocks[-1].a
    changes = [
        (a, ours[a:b], theirs[max(c, start) : min(d, end)])
        for kind, a, b, c, d in matcher.get_opcodes()
        if kind != "equal" and not all(map(_HIRAGANA.match, ours[a:b]))
    ]
    if len(changes) > 3:
        return None
    found: Edit = "none"
    for at, new, old in changes:
        if not old or max(len(new), len(old)) > _SHORT:
            continue
        if numbers(_joined(old)) and numbers(_joined(new)) - implied_numbers(_joined(old)):
            if numbers(claim) != numbers(source) or len(changes) > 1:  # else only its form
                return "number"
        elif _names(old) and _names(new) - _names(old) and _names(old) - _names(ours):
            if any(token[0].isupper() for token in new[at == 0 :]):
                return "name"
            named = min(len(_joined(new)), len(_joined(old))) > 1
            if named and len(changes) == 1 and _OBJECTS.isdisjoint(ours[at + 1 : at + 2]):
                found = "word"
    return "negation" if _is_negated(ours, theirs, start, end) else found


def _is_negated(ours: list[str], theirs: list[str], start: int, end: int) -> bool:
    claim = _joined(ours)
    # With new words, or much left out, the 'not' may have gone into a rewording: 'avoid', 'unsafe'.
    added = set(stems(_joined([token for token in ours if not negations(token)])))
    if added - set(stems(_joined(theirs))) or end - start > len(ours) + _SHORT:
        return False
    # Japanese negates at the end of the verb, a few characters past the last one shared.
    reach = 3 if HAS_CJK.search(claim) else 0
    spans = theirs[start:end], theirs[max(0, start - 1) : end + reach]
    return all(negations(_joined(span)) != negations(claim) for span in spans)


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(unicodedata.normalize("NFKC", text))


def _joined(tokens: list[str]) -> str:
    return re.sub(f" (?=[{CJK}])|(?<=[{CJK}]) ", "", " ".join(tokens))


def _names(tokens: list[str]) -> set[str]:
    return set(stems(" ".join(t for t in tokens if _NAME.match(t) and t.lower() not in STOP_WORDS)))
