"""Small edits that turn a copied sentence into a false one: a number, a name, a 'not'."""

import re
import unicodedata
from difflib import SequenceMatcher
from typing import Literal

from ragsynth.text.terms import implied_numbers, negations, numbers, stems
from ragsynth.text.words import CJK, KANJI, STOP_WORDS

Edit = Literal["none", "number", "name", "negation", "word"]

_TOKEN = re.compile(
    rf"\d+(?:[.,]\d+)*|[{KANJI}]+|[\u30a1-\u30fa\u30fc]+|[{CJK}]|[^\W\d_{CJK}]+(?:['’]t\b)?"
)
_NAME = re.compile(rf"[A-ZÀ-Þ{KANJI}\u30a1-\u30fa]")
_STEP = re.compile(r"^(?:Step )?\d{1,2}[.:)]? ?(?=[A-Z][a-z])")
_HIRAGANA = re.compile("[\u3041-\u3096]")
_COPIED = 0.7  # the share of a claim's tokens that stand in the source, in order
_SHORT = 5


def edit(claim: str, source: str) -> Edit | None:
    """What a near copy of `source` has changed. None if the claim is no near copy.

    'word' is a lone swap that may be a name or a synonym, where capitals cannot tell: in Japanese,
    and at the start of a sentence.
    """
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
            if len(changes) == 1:
                found = "word"
    # Japanese negates at the end of the verb, a few characters past the last one shared.
    reach = 3 if re.search(f"[{CJK}]", claim) else 0
    ours_negated = negations(_joined(ours))
    spans = (theirs[start:end], theirs[max(0, start - 1) : end + reach])
    if all(negations(_joined(span)) != ours_negated for span in spans):
        return "negation"
    return found


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(unicodedata.normalize("NFKC", text))


def _joined(tokens: list[str]) -> str:
    return re.sub(f" (?=[{CJK}])|(?<=[{CJK}]) ", "", " ".join(tokens))


def _names(tokens: list[str]) -> set[str]:
    return set(stems(" ".join(t for t in tokens if _NAME.match(t) and t.lower() not in STOP_WORDS)))
