"""The local judge's logistic models. `python -m benchmarks.judge_fit DATA` prints `FITTED`."""

import math
from collections.abc import Mapping

Weights = Mapping[str, Mapping[str, float]]

FITTED: Weights = {
    "bare_relevance": {"bias": 2.8, "rank": 0.39, "fits": 1.36},
    "english": {
        "bias": 0.24,
        "entailment": 0.08,
        "sure": 1.45,
        "refuted": -0.65,
        "words": 1.79,
        "word_pairs": 1.3,
        "new_words": -0.76,
        "new_number": -1.45,
        "new_name": -0.39,
        "edited": -3.37,
        "word_swapped": -2.68,
    },
    "english_answer": {
        "bias": -3.34,
        "entailment": 0.35,
        "answer_words": 3.3,
        "question_beside": 2.86,
    },
    "japanese": {
        "bias": -0.95,
        "entailment": 0.04,
        "sure": 1.46,
        "refuted": -0.44,
        "words": 1.64,
        "word_pairs": 0.04,
        "new_words": 0.0,
        "new_number": -0.65,
        "new_name": -0.17,
        "edited": -2.0,
        "word_swapped": -1.52,
    },
    "japanese_answer": {
        "bias": -3.74,
        "entailment": 0.13,
        "answer_words": 3.38,
        "question_beside": 1.84,
    },
    "relevance": {"bias": 2.57, "rank": 1.07, "direct": 3.0},
    "confidence": {"bias": 0.97, "all_hold": 0.81},
}

# For the cases that no labelled data covers: translations, yes or no, two answers side by side.
_UNFITTED = {"bias": 0.0, "entailment": 0.5, "answer_words": 2.0, "new_number": -4.0}
WEIGHTS: Weights = {**FITTED, "unfitted": _UNFITTED}


def probability(weights: Mapping[str, float], values: Mapping[str, float]) -> float:
    total = weights["bias"] + sum(weights[name] * value for name, value in values.items())
    return (1 + math.tanh(total / 2)) / 2
