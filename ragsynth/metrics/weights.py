"""The local judge's logistic models. `python -m benchmarks.judge_fit DATA` prints `FITTED`."""

import math
from collections.abc import Mapping

Weights = Mapping[str, Mapping[str, float]]

FITTED: Weights = {
    "english": {
        "bias": -1,
        "entailment": 0.5,
        "words": 3,
        "word_pairs": 0,
        "new_words": -0.3,
        "new_number": -2,
        "new_name": -1,
        "edited": -4,
        "word_swapped": -2,
    },
    "japanese": {
        "bias": -1,
        "entailment": 0.5,
        "words": 3,
        "word_pairs": 0,
        "new_words": -0.3,
        "new_number": -2,
        "new_name": -1,
        "edited": -4,
        "word_swapped": -2,
    },
    "answer": {
        "bias": -7,
        "entailment": 0.4,
        "answer_words": 6,
        "question_words": 2,
        "question_beside": 2,
    },
    "confidence": {"bias": 0, "all_hold": 1},
    "relevance": {"bias": 1, "rank": 1},
    "bare_relevance": {"bias": 3, "rank": 1},
}

# For the cases that no labelled data covers: translations, yes or no, two answers side by side.
_UNFITTED = {"bias": 0.0, "entailment": 0.5, "answer_words": 2.0, "new_number": -4.0}
WEIGHTS: Weights = {**FITTED, "unfitted": _UNFITTED}


def probability(weights: Mapping[str, float], values: Mapping[str, float]) -> float:
    total = weights["bias"] + sum(weights[name] * value for name, value in values.items())
    return (1 + math.tanh(total / 2)) / 2
