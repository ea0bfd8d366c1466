"""The filters that need no model. Each gives the reason to drop a candidate, or None."""

import re

from ragsynth.candidates import Candidate
from ragsynth.curation.overlap import longest_copy
from ragsynth.settings.build import BuildSettings
from ragsynth.text.answers import polarity
from ragsynth.text.terms import names, stems
from ragsynth.text.words import KANA, KANJI
from ragsynth.text.words import language as language_of

_SOURCE = "text|passage|paragraph|excerpt|extract|context|document|article|paper|section|sentence"
_OPENS_A_CLAUSE = (
    r"(?:\W*$|\s*,|\s+(?:above|below|provided|given|says?|states?|mentions?|describes?)\b)"
)
_LEANS = re.compile(
    rf"""\b(?:according\sto|based\son|in|from|per|by)\sthe\s(?:{_SOURCE}|information|fact|table|figure|author){_OPENS_A_CLAUSE}
    |\baccording\sto\sthe\s(?:text|passage|context|excerpt)\b(?!\sof)
    |\bthe\s(?:given|provided|above|following|preceding)\b
    |\bthe\s(?:passage|excerpt|paragraph)\b(?!\s(?:of|through|to|between|from))
    |\bthe\s(?:{_SOURCE})\s(?:says?|states?|mentions?|describes?|suggests?|discuss)
    |\b(?:aforementioned|in\squestion)\b
    |\b(?:mentioned|described|discussed|referenced|referred\sto|stated|listed|shown)(?:\W*$|\s(?:above|below|here|earlier))
    |\b(?:mentioned|discussed)\b(?!\sin\s(?:the\s)?(?-i:[A-Z]))
    |\bthe\s(?:study|survey|experiments?|analysis|authors?|researchers)\b(?!\s(?:of|on|about|by|who|that))
    |\b(?-i:this|these|those)\b(?!\s(?:who|with|at|in|of|year|month|week)\b)
    |\bthe\s(?:participants|subjects|respondents|findings|trial|cohort|research)\b(?!\s(?:of|on|in|by|who|period|version|plan))
    |\b(?:(?:an?|one)\s(?:specific|certain|particular|significant|notable|important|major|famous)|the\sfamous)\s(?-i:[a-z])
    |\bin\s(?:a|one)\s(?:study|survey|experiment)\W*$
    |\b(?:figure|table|fig\.)\s\d
    |(?<![{KANJI}ァ-ー])(?:本文|文中|本[研論稿])|文章[でにの中]|上記|前述|筆者|この[文記資段]|与えられた|^[こそあ](?:の|れ)""",
    re.I | re.X,
)
_PRONOUN = re.compile(r"\b(?:he|she|they|his|her|their|him|them|its|it)\b|^彼女?[はがのら]", re.I)
# 'How long does it take' points at nothing.
_EMPTY_IT = re.compile(r"\bit (?:takes?|costs?|means?|called|known|\w+ to)\b", re.I)
_NOT_LATIN = re.compile(r"[^\W\d_A-Za-zÀ-ɏ]")


def language(candidate: Candidate, _: BuildSettings) -> str | None:
    if not candidate.passages:
        return None
    asked, passage = language_of(candidate.golden.user_input), candidate.passages[0]
    written = language_of(passage.text)
    differs = asked != written
    if written == "other":  # a short question in it may pass for either, so only the script tells
        question = candidate.golden.user_input
        is_latin = 2 * len(_NOT_LATIN.findall(passage.text)) < sum(map(str.isalpha, passage.text))
        differs = bool(re.search(f"[{KANA}]", question)) or not (
            is_latin or _NOT_LATIN.search(question)
        )
    return f"the question is in '{asked}' and its passage in '{written}'" if differs else None


def leakage(candidate: Candidate, settings: BuildSettings) -> str | None:
    reference = candidate.golden.reference or ""
    words = set(stems(reference))
    if not words or polarity(reference) is not None:
        return None
    asked = set(stems(candidate.golden.user_input))
    # A sentence repeats its question, so what counts is whether anything is new in it.
    new = words - asked
    given = len(words & asked) / len(words) >= settings.max_leakage
    leaks = not new or (given and not any(w[0].isdigit() or w in names(reference) for w in new))
    return "the question holds its own answer" if leaks else None


def standalone(candidate: Candidate, _: BuildSettings) -> str | None:
    question = candidate.golden.user_input
    if leans := _LEANS.search(question):
        return f"it leans on its passage: '{leans[0].strip(' ,?')}'"
    pronoun = _PRONOUN.search(_EMPTY_IT.sub("", question))
    if pronoun and not names(question) and len(stems(question[: pronoun.start()])) < 2:
        return f"nothing says who or what '{pronoun[0]}' is"
    return None if stems(question) else "it names no subject"


def overlap(candidate: Candidate, settings: BuildSettings) -> str | None:
    question = candidate.golden.user_input
    copied = max((longest_copy(question, p.text, p.topic) for p in candidate.passages), default=0)
    if copied > settings.max_copied_words:
        return f"it copies {copied} words in a row from its passage"
    return None
