"""These rules tell whether two short answers say the same."""

from ragsynth.text.answers import polarity
from ragsynth.text.quotes import fold
from ragsynth.text.terms import implied_numbers, negations, numbers, stems


def gives(answer: str, reference: str, question: str = "") -> float:
    """Returns the share of the reference that the answer holds, less the question's words."""
    if fold(answer) == fold(reference):
        return 1.0
    if polarity(reference) is not None:
        return float(polarity(answer, opening=True) == polarity(reference))
    if numbers(reference) - numbers(question) - implied_numbers(answer):
        return 0.0
    if bool(negations(answer)) != bool(negations(reference)):
        return 0.0
    words = set(stems(reference))
    words = words - set(stems(question)) or words
    held, plain = set(stems(answer)), fold(answer)
    # A lone kanji is one token in '2年' and half of one in '2年間'.
    found = [word for word in words if word in held or (not word.isascii() and word in plain)]
    return len(found) / len(words) if words else 0.0


def agree(first: str, second: str, question: str = "") -> bool:
    """One is mostly within the other, as '1874' is within 'in May 1874'."""
    return max(gives(first, second, question), gives(second, first, question)) > 0.6
