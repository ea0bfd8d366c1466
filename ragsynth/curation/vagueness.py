"""Signs that a written English factoid has no one right answer. An LLM judge needs none of this."""

import re

from ragsynth.records import Golden
from ragsynth.synthesis.candidates import Passage
from ragsynth.text.terms import names, stems

_TWO_QUESTIONS = re.compile(r"\band (?:how|what|when|where|which|who|why)\b", re.I)
_MANY_ANSWERS = re.compile(
    r"\b(?:is|was|are|were|'s|name) (?:one|some|another)\b(?!-)|\b(?:one|some) of\b"
    r"|\bknown for\W*$|^what role do"
    r"|\ban? (?:common|unique|typical|possible|potential|popular|well-known) (?!name|term|word)"
    r"|\ban? (?:\w+ )?(?:aspect|feature|characteristic|example|factor|benefit) of\b",
    re.I,
)
_UNNAMED = re.compile(
    r"\b(?:the|an?) (album|author|band|book|character|club|company|episode|film|game|group|movie"
    r"|narrator|novel|play|protagonist|series|show|singer|song|story|team)\b"
    r"(?! ?[\"'‘“,]? ?[A-Z\d]| (?:of|that|who|which|with|about|called|titled|named)\b)"
)
_NO_ANSWER = re.compile(
    r"(?:(?:in|by|from|for|it(?:'s| is| was)) )?(?:one of|some|various|certain|several|many"
    r"|numerous|different|other|an? (?:variety|number|range) of)\b"
)
_OPENING = 4  # letters, so that 'India' stands for 'Indian'


def unclear(golden: Golden, passage: Passage) -> str | None:
    question = golden.user_input
    if _TWO_QUESTIONS.search(question):
        return "it asks two things"
    if found := _MANY_ANSWERS.search(question):
        return f"it has many right answers: '{found[0].strip(' ?')}'"
    title = passage.topic.split(" > ")[0].split(" (")[0]
    subject = set(stems(title))
    is_named = 2 * len(subject & set(stems(question))) > len(subject)
    # Naming a work settles which is 'the singer', but not which of its characters is meant.
    if (found := _UNNAMED.search(question)) and (not is_named or found[1] == "character"):
        return f"nothing says which is '{found[0]}'"
    if is_named or names(question) or golden.style == "query" or " the " not in question:
        return None
    return f"it does not name {title}" if _is_a_name(title, passage.text) else None


def says_nothing(reference: str) -> bool:
    return bool(_NO_ANSWER.match(reference))


def invents_a_name(question: str, passage: Passage) -> bool:
    """Initials are let through: writers shorten names, and add 'TV'."""
    known = {stem[:_OPENING] for stem in stems(f"{passage.topic} {passage.text}")}
    return any(len(name) >= _OPENING and name[:_OPENING] not in known for name in names(question))


def _is_a_name(title: str, text: str) -> bool:
    """A title that keeps its capitals in the middle of a sentence."""
    return title != title.lower() and bool(re.search(rf"[a-z,`\"“] ?{re.escape(title)}\b", text))
