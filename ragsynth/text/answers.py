"""Answers that mean nothing without their question: '1969', 'in Lisbon', 'Yes'."""

import re

from ragsynth.text.terms import implied_numbers
from ragsynth.text.words import HAS_CJK, content_words, normalise

_AUXILIARY = r"(?:is|are|was|were|has|have|had|does|do|did|can|could|will|would|should|must)"
_VERB = re.compile(rf"\b{_AUXILIARY}(?:n['’]t|not)?\b|\w [a-z]+(?:ed|s) .{{0,200}}\w\.$")
_CLAUSE = re.compile(r"[がはを].{0,20}[\u3041-\u3096]\W*+$")
_THAT_IS = r"(?:(?:that|this|it|the statement)(?: is|['’]s) )?"
_YES = re.compile(
    rf"(?:yes(?:,? (?:it|they|you|he|she|there) \w++)?|{_THAT_IS}(?:true|correct)"
    r"|はい(?:、そうです)?|正しい(?:です)?)\W*+|[○〇]"
)
_NO = re.compile(
    r"(?:no(?:,? (?:it|they|you|he|she|there) \w{1,12}(?: not|['’]t|not))?"
    rf"|{_THAT_IS}(?:false|incorrect|not true)|いいえ|(?:誤り|間違い)(?:です)?)\W*+|×"
)
# How a question asks for a verdict on a statement, before or after it.
_TRUE_OR_FALSE = re.compile(
    r"\(?\b(?:(?:is (?:it|this|the following) )?(?:true ?(?:or|/) ?false|yes ?(?:or|/) ?no)"
    r"|is it (?:true|correct)(?= that))\b\)?(?: that\b)?[:?,.]?"
    r"|(?:正しいか(?:誤り|間違い)か|[○〇]か×か|正誤問題)[:：、。]?",
    re.I,
)
_INVERTED = re.compile(
    rf"({_AUXILIARY}) ((?:(?:the|an?|this|my|our|your) )?\S+(?: (?-i:[A-Z])\S*)*) (.*)", re.I
)
_GAP = re.compile(
    r"何[年月日人個回歳度曲名種本]*|なに|なん(?=[とでの])|いつ|誰|だれ|どこ|どれ(?:[くぐ]らい)?|どちら"
    r"|いく[つら]|どの(?:ような|[くぐ]らい)?|どんな"
)
_ASKS_A_NUMBER = re.compile(
    r"^when\b|\bhow (?:many|much|long|old|far)|\b(?:what|which) (?:year|date|percent|number)"
    r"|いつ|いく[つら]|何[年月日人個回歳度%％]|どの[くぐ]らい",
    re.I,
)
_ASKS_A_NAME = re.compile(r"^(?:who|where)\b|誰|どこ", re.I)
_TIME = re.compile(
    r"\d|\b(?:one|after|before|during|\w+day|\w+(?:uary|ember)|march|april|may|june|july|august"
    r"|october)\b|[一年月時代頃後前春夏秋冬]",
    re.I,
)
_MOST_WORDS = 4
_MOST_JAPANESE_CHARACTERS = 20


def is_bare(claim: str) -> bool:
    if polarity(claim) is not None:
        return True
    if HAS_CJK.search(claim):
        return len(claim) <= _MOST_JAPANESE_CHARACTERS and not _CLAUSE.search(claim)
    return len(content_words(claim)) <= _MOST_WORDS and not _VERB.search(claim)


def polarity(claim: str, *, opening: bool = False) -> bool | None:
    """A plain yes or true is True, its opposite False, else None. With `opening`, more follows."""
    plain = normalise(claim)
    if opening:
        plain = re.split("[,.!、。]", plain)[0]
    return True if _YES.fullmatch(plain) else False if _NO.fullmatch(plain) else None


def with_question(question: str, answer: str) -> str:
    """Returns the two as one text that an entailment model can read."""
    asked = " ".join(question.split()).rstrip("?？。. ")
    if not HAS_CJK.search(asked) or not is_bare(answer):
        return f"{asked}? {answer}"
    # A Japanese question word stands where its answer would, so the two make a statement.
    answer = answer.rstrip("。. ").removesuffix("です")
    asked = re.sub("(?:でしょう|の)?か$", "", asked)
    if gap := _GAP.search(asked):
        return f"{asked[: gap.start()]}{answer}{asked[gap.end() :]}。"
    return f"{asked.removesuffix('は')}は{answer}である。"


def fits(question: str, answer: str) -> int:
    """Gives 1 for a number or date where one is asked for, -1 for the wrong kind, else 0."""
    if _ASKS_A_NUMBER.search(question):
        return 1 if implied_numbers(answer) - {1} or _TIME.search(answer) else -1
    return -1 if _ASKS_A_NAME.search(question) and answer[:1].isdigit() else 0


def affirmed(question: str) -> str:
    """Returns the statement that a yes makes: 'Is it open?' gives 'it is open.'"""
    asked = " ".join(_TRUE_OR_FALSE.sub(" ", question).split()).strip("?？。.,:- ")
    if inverted := _INVERTED.fullmatch(asked):
        return f"{inverted[2]} {inverted[1].lower()} {inverted[3]}."
    return re.sub("の?か$", "", asked) + "。" if HAS_CJK.search(asked) else asked + "."
