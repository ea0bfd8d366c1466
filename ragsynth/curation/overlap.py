"""How much of a question is its source's wording. Copying flatters keyword search."""

from difflib import SequenceMatcher

from ragsynth.records import Evidence
from ragsynth.text.terms import stems
from ragsynth.text.words import HAS_CJK, content_words, tokens

REACH = 250  # characters either side of the middle of the evidence


def near_answer(text: str, span: Evidence) -> str:
    middle = (span.start_char or 0) + len(span.quote) // 2
    return text[max(0, middle - REACH) : middle + REACH]


def shared_words(question: str, source: str) -> float:
    words = set(content_words(question))
    return len(words & set(content_words(source))) / len(words) if words else 0.0


def borrowed_words(question: str, source: str, topic: str) -> float:
    """Any asker knows the topic's name. The source's other words come from having read it."""
    return _words(sorted(set(stems(question)) & set(stems(source)) - set(stems(topic))))


def longest_copy(question: str, source: str, topic: str = "") -> int:
    """Counts words. The topic's own name counts as one, since no asker can avoid it."""
    asked = tokens(question)
    name = _longest_run(asked, tokens(topic))
    run = _longest_run(asked, tokens(source))
    return round(_words([asked[at] for at in run if at not in name[1:]]))


def length(question: str) -> float:
    return _words(tokens(question))


def _longest_run(asked: list[str], source: list[str]) -> range:
    match = SequenceMatcher(None, asked, source, autojunk=False).find_longest_match()
    return range(match.a, match.a + match.size)


def _words(some: list[str]) -> float:
    # A Japanese token is one more character, and a word with its particle is about two and a half.
    return sum(0.4 if HAS_CJK.match(token) else 1 for token in some)
