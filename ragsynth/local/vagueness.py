"""Signs that a written English factoid has no one right answer. An LLM judge needs none of this."""

import re

from ragsynth.candidates import Passage
from ragsynth.records import Golden
from ragsynth.text.terms import names, stems
from ragsynth.text.words import normalise

_TWO_QUESTIONS = re.compile(r"\band (?:how|what|when|where|which|who|why)\b")
_MANY_ANSWERS = re.compile(
    r"^(?:wh(?:at|ich|o)(?: is| was| are| were|'s)|name) (?:(?:one|some|another)\b(?!-)"
    r"|an? (?:common|unique|typical|possible|potential|popular|well-known)\b(?! name| term| word)"
    r"|an? (?:\w+ )?(?:aspect|feature|characteristic|example|factor|benefit) of\b)"
    r"|\b(?:is|was|as) one of\b|\bknown for\W*$|^what role do",
    re.I,
)
_UNNAMED = re.compile(
    r"\b(?:a(?= character)|the) (album|author|band|book|character|club|company|episode|film|game"
    r"|group|movie|narrator|novel|play|protagonist|series|show|singer|song|story|team)\b"
    r"(?! ?[\"'‘“,]? ?[A-Z\d]| (?:of|that|who|which|with|about|called|titled|named"
    r"|limit|count|set|encoding)\b)"
)
_NO_ANSWER = re.compile(
    r"(?i:(?:(?:in|by|from|for|it(?:'s| is| was)) )?(?:one of|some|various|certain|several|many"
    r"|numerous|different|other|an? (?:variety|number|range) of))"
    r"(?:\W*$| (?![A-Z\d]|(?:second|minute|hour|day|week|month|year)s))"
)
_OPENING = 4  # letters, so that 'India' stands for 'Indian'


def unclear(golden: Golden, passage: Passage) -> str | None:
    question = golden.user_input
    if _TWO_QUESTIONS.search(question):
        return "it asks two things"
    if found := _MANY_ANSWERS.search(question):
        return f"it has many right answers: '{found[0].strip(' ?')}'"
    title = passage.topic.split(" > ")[0].split(" (")[0]
    subject, asked = set(stems(title)), set(stems(question))
    is_named = 2 * len(subject & asked) > len(subject) or subject & names(question)
    if found := _UNNAMED.search(question):
        is_particular = found[0] in passage.text.lower() or _is_a_name(title, passage.text)
        # Naming a work settles which is 'the singer', but not which of its characters is meant.
        if is_particular and (not is_named or found[1] == "character"):
            return f"nothing says which is '{found[0]}'"
    # 'The bridge', for the Orla Bridge.
    kind = title.rpartition(" ")[2]
    if kind.istitle() and f" the {kind.lower()}" in question and not (is_named or names(question)):
        return f"it does not name {title}" if _is_a_name(title, passage.text) else None
    return None


def says_nothing(reference: str) -> bool:
    return bool(_NO_ANSWER.match(reference))


def invents_a_name(question: str, passage: Passage) -> bool:
    """Initials are let through: writers shorten names, and add 'TV'."""
    source = normalise(f"{passage.topic} {passage.text}")
    known = re.sub(r"[^\w ]", "", " ".join((source, *stems(source))))
    return any(len(name) >= _OPENING and name[:_OPENING] not in known for name in names(question))


def _is_a_name(title: str, text: str) -> bool:
    """A title that keeps its capitals within a sentence, or that a sentence sets out to define."""
    name = re.escape(title)
    pattern = rf"[a-z,`\"“] ?{name}\b" + (rf"|{name} (?:is|was|\()" if " " in title else "")
    return title != title.lower() and bool(re.search(pattern, text))
