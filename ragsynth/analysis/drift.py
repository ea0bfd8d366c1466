"""Tells whether people ask what the golden set tests. It counts words, so it needs no model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import ndtr

from ragsynth.records import Golden, GoldenSet
from ragsynth.text.words import content_words, language

# With enough traffic any gap is significant; a smaller one than this is not worth a new set.
_GAP = 0.1
_SHOWN = 8


@dataclass(frozen=True)
class Drift:
    dataset: str
    version: int
    drifted: bool
    unfamiliar_share: float  # of live questions: most of their words are nowhere in the set
    expected_share: float  # the same for each of the set's own questions, against the rest
    p_value: float
    new_words: tuple[str, ...]
    examples: tuple[str, ...]
    languages: dict[str, tuple[float, float]]  # the share in the set, and in traffic


def measure_drift(questions: Sequence[str], golden_set: GoldenSet) -> Drift | None:
    """Returns None when either side is empty."""
    goldens = golden_set.goldens
    if not questions or not goldens:
        return None
    known = Counter(word for golden in goldens for word in _vocabulary(golden))
    # A golden knows its own words, so for it a word must be in a second golden too.
    own = sum(_unfamiliar(golden.user_input, known, needed=2) for golden in goldens)
    strange = [question for question in questions if _unfamiliar(question, known, needed=1)]
    share, expected = len(strange) / len(questions), own / len(goldens)

    pooled = (len(strange) + own) / (len(questions) + len(goldens))
    error = (pooled * (1 - pooled) * (1 / len(questions) + 1 / len(goldens))) ** 0.5
    p_value = float(ndtr((expected - share) / error)) if error else 1.0

    words = Counter(
        w for text in strange for w in dict.fromkeys(content_words(text)) if not known[w]
    )
    tested = Counter(language(golden.user_input) for golden in goldens)
    asked = Counter(map(language, questions))
    return Drift(
        dataset=golden_set.name,
        version=golden_set.version,
        drifted=p_value < 0.05 and share - expected >= _GAP,
        unfamiliar_share=share,
        expected_share=expected,
        p_value=p_value,
        new_words=tuple(word for word, _ in words.most_common(_SHOWN)),
        examples=tuple(question for question, _ in Counter(strange).most_common(_SHOWN)),
        languages={
            name: (tested[name] / len(goldens), asked[name] / len(questions))
            for name in sorted(tested | asked)
        },
    )


def _topic_words(text: str) -> set[str]:
    return {word for word in content_words(text) if not word[0].isdigit()}


def _vocabulary(golden: Golden) -> set[str]:
    texts = [golden.user_input, golden.reference or "", *golden.reference_contexts]
    return _topic_words("\n".join(texts))


def _unfamiliar(question: str, known: Counter[str], needed: int) -> bool:
    words = _topic_words(question)
    return sum(known[word] < needed for word in words) > len(words) / 2
