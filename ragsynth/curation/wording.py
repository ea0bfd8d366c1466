"""The filters that read a question's form. Each gives the reason to drop a candidate, or None."""

from ragsynth.candidates import Candidate
from ragsynth.curation.overlap import longest_copy
from ragsynth.settings.build import BuildSettings
from ragsynth.text.words import HAS_CJK, detect


def language(candidate: Candidate, _: BuildSettings) -> str | None:
    if not candidate.passages:
        return None
    question, text = candidate.golden.user_input, candidate.passages[0].text
    asked, written = detect(question), detect(text)
    if asked and written and asked != written:
        return f"the question is in '{asked}' and its passage in '{written}'"
    if bool(HAS_CJK.search(question)) != bool(HAS_CJK.search(text)) and "ja" in (asked, written):
        return "the question and its passage are in different scripts"
    return None


def overlap(candidate: Candidate, settings: BuildSettings) -> str | None:
    question = candidate.golden.user_input
    copied = max((longest_copy(question, p.text, p.topic) for p in candidate.passages), default=0)
    if copied > settings.max_copied_words:
        return f"it copies {copied} words in a row from its passage"
    return None
