"""The local judge's logistic models. `python -m benchmarks.judge_fit DATA` prints `FITTED`."""

import math
from collections.abc import Mapping

Weights = Mapping[str, Mapping[str, float]]

FITTED: Weights = {
    "bare_relevance": {"bias": 2.77, "rank": 0.38, "fits": 1.39},
    "english": {
        "bias": 0.3,
        "entailment": 0.09,
        "sure": 1.34,
        "refuted": -0.63,
        "words": 1.74,
        "word_pairs": 1.4,
        "new_words": -0.8,
        "new_number": -1.53,
        "new_name": -0.41,
        "edited": -3.46,
        "word_swapped": -2.83,
    },
    "english_answer": {
        "bias": -3.31,
        "entailment": 0.35,
        "answer_words": 3.3,
        "question_beside": 2.78,
    },
    "japanese": {
        "bias": -1.05,
        "entailment": 0.02,
        "sure": 1.5,
        "refuted": -0.56,
        "words": 1.9,
        "word_pairs": 0.12,
        "new_words": 0.0,
        "new_number": -0.63,
        "new_name": -0.1,
        "edited": -1.93,
        "word_swapped": -1.48,
    },
    "japanese_answer": {
        "bias": -3.75,
        "entailment": 0.13,
        "answer_words": 3.39,
        "question_beside": 1.85,
    },
    "relevance": {"bias": 2.4, "rank": 1.03, "direct": 1.54},
    "confidence": {"bias": 0.99, "all_hold": 0.78},
}

# For the cases that no labelled data covers: translations, yes or no, two answers side by side.
_UNFITTED = {"bias": 0.0, "entailment": 0.5, "answer_words": 2.0, "new_number": -4.0}
WEIGHTS: Weights = {**FITTED, "unfitted": _UNFITTED}


def probability(weights: Mapping[str, float], values: Mapping[str, float]) -> float:
    total = weights["bias"] + sum(weights[name] * value for name, value in values.items())
    return (1 + math.tanh(total / 2)) / 2
