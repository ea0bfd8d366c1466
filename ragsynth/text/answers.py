"""Answers that mean nothing without their question: '1969', 'in Lisbon', 'Yes'."""

import re

from ragsynth.text.words import CJK, content_words, normalise

_AUXILIARY = r"(?:is|are|was|were|has|have|had|does|do|did|can|could|will|would|should|must)"
_VERB = re.compile(rf"\b{_AUXILIARY}(?:n['’]t|not)?\b|\w [a-z]+(?:ed|s) .*\w\.$")
_CLAUSE = re.compile(r"[がはを].*[\u3041-\u3096]\W*$")
_YES = re.compile(r"(?:yes(?:,? (?:it|they|you|he|she|there) \w+)?|はい(?:、そうです)?)\W*")
_NO = re.compile(r"(?:no(?:,? (?:it|they|you|he|she|there) \w+(?: not|['’]t|not))?|いいえ)\W*")
_INVERTED = re.compile(
    rf"({_AUXILIARY}) ((?:(?:the|an?|this|my|our|your) )?\S+(?: (?-i:[A-Z])\S*)*) (.*)", re.I
)
_MOST_WORDS = 4
_MOST_JAPANESE_CHARACTERS = 20


def is_bare(claim: str) -> bool:
    if polarity(claim) is not None:
        return True
    if re.search(f"[{CJK}]", claim):
        return len(claim) <= _MOST_JAPANESE_CHARACTERS and not _CLAUSE.search(claim)
    return len(content_words(claim)) <= _MOST_WORDS and not _VERB.search(claim)


def polarity(claim: str, *, opening: bool = False) -> bool | None:
    """True for a plain yes, False for a plain no, else None. With `opening`, more may follow."""
    plain = normalise(claim)
    if opening:
        plain = re.split("[,.!、。]", plain)[0]
    return True if _YES.fullmatch(plain) else False if _NO.fullmatch(plain) else None


def with_question(question: str, answer: str) -> str:
    """The two as one text that an entailment model can read."""
    asked = " ".join(question.split()).rstrip("?？。. ")
    if re.search(f"[{CJK}]", asked):
        return f"{asked}？答えは{answer}"
    return f"{asked}? {answer}"


def affirmed(question: str) -> str:
    """The statement that a yes makes: 'Is it open?' gives 'it is open.'"""
    asked = " ".join(question.split()).rstrip("?？。. ")
    if inverted := _INVERTED.fullmatch(asked):
        return f"{inverted[2]} {inverted[1].lower()} {inverted[3]}."
    return re.sub("の?か$", "", asked) + "。" if re.search(f"[{CJK}]", asked) else asked + "."
