"""Fits the local judge's weights and prints them: `python -m benchmarks.judge_fit DATA`."""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from benchmarks import judge_data as data
from ragsynth.local.contexts import indexed
from ragsynth.local.judge import LocalJudge
from ragsynth.local.quantities import restated
from ragsynth.local.relevance import relevance_features
from ragsynth.local.support import Features, answer_features, response_features, statement_features
from ragsynth.local.weights import WEIGHTS, Weights
from ragsynth.records import Exchange
from ragsynth.text.answers import is_bare

# Each source's total say in a fit, for its true and its false cases. The annotated responses lead;
# the rest keep the judge right on edits and paraphrases, which those hardly hold.
SAY = {
    "ragtruth-qa": (400.0, 250.0),
    "jhars": (150.0, 30.0),
    "jnli": (150.0, 150.0),
    "paraphrase": (60.0, 0.0),
    "distortion": (0.0, 60.0),
}
# Most short answers that a system gives are on the question, and most references are right.
REPEATS = {
    ("right passage", True): 4,
    ("wrong passage that holds the words", False): 4,
    ("xquad-en bare", True): 3,
    ("jsquad bare", True): 3,
}
PENALTY = 0.3
# A sign of doubt may never count in a claim's favour, whatever a small sample suggests.
DOUBTS = {"refuted", "new_words", "new_number", "new_name", "edited", "word_swapped"}


@dataclass(frozen=True)
class Example:
    source: str
    group: str
    features: Features
    label: bool


def examples(folder: Path) -> list[Example]:
    return [
        Example(case.kind, case.group, features, case.label) for case, features in _observed(folder)
    ]


def fit(
    folder: Path, seen: list[Example], keep: Callable[[str], bool] = lambda group: True
) -> Weights:
    """All the weights, from the groups that `keep` allows."""
    by_kind = defaultdict(list)
    for example in seen:
        if keep(example.group):
            by_kind[example.features.kind].append(example)
    fitted = {kind: _logistic(by_kind[kind]) for kind in sorted(by_kind)}
    fitted.pop("unfitted", None)
    judge = LocalJudge({**WEIGHTS, **fitted})
    whole = []
    for name in data.RESPONSE_SETS:
        for row in data.responses(folder, name):
            if keep(str(row["group"])) and row["retrieved_contexts"]:
                said = Exchange(row["user_input"], row["response"])
                is_read = data.claims_of(said.question, said.answer)
                if claims := is_read and judge.claims(said, row["retrieved_contexts"]):
                    features = response_features([claim.probability or 0.0 for claim in claims])
                    whole.append(Example("response", row["group"], features, bool(row["label"])))
    return {**fitted, "confidence": _logistic(whole)}


def _observed(folder: Path) -> Iterator[tuple[data.Case, Features]]:
    statements = [
        case
        for name in ("ragtruth-qa", "jnli", "jhars")
        for case in data.labelled_claims(folder, name)
    ]
    for language in ("en", "ja"):
        statements += data.reworded_sentences(language, held_out=False)
        statements += data.edited_sentences(folder, language, held_out=False, each=20)
    for case in statements:
        passages = indexed(case.contexts)
        yield (
            case,
            statement_features(restated(case.text, passages.quantities), passages, case.lead),
        )
    for name in data.QA_SETS:
        for case in data.short_answers(folder, name, held_out=False, count=50):
            if is_bare(case.text):
                yield case, answer_features(case.text, indexed(case.contexts), case.question)
    for case in data.replies(folder, held_out=False, count=50):
        if claims := data.claims_of(case.question, case.text):
            yield case, relevance_features(case.question, claims)


def _logistic(seen: list[Example]) -> dict[str, float]:
    names = list(seen[0].features.values)
    x = np.array([[1.0, *(e.features.values[name] for name in names)] for e in seen])
    y = np.array([1.0 if e.label else -1.0 for e in seen])
    sizes = Counter((e.source, e.label) for e in seen)
    say = np.array(
        [
            SAY[e.source][not e.label] / sizes[e.source, e.label]
            if e.source in SAY
            else REPEATS.get((e.source, e.label), 1)
            for e in seen
        ]
    )

    def loss(weights: np.ndarray) -> float:
        misfit = say @ np.logaddexp(0, -y * (x @ weights))
        return float(misfit + PENALTY * weights[1:] @ weights[1:] / 2)

    bounds = [(None, None)] + [(None, 0) if name in DOUBTS else (0, None) for name in names]
    best = minimize(loss, np.zeros(x.shape[1]), bounds=bounds).x
    return {name: round(float(w), 2) for name, w in zip(["bias", *names], best, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="a file that keeps model outputs between runs")
    arguments = parser.parse_args()
    data.remember_model_outputs(arguments.cache or Path(":memory:"))
    print(json.dumps(fit(arguments.data, examples(arguments.data)), indent=4))


if __name__ == "__main__":
    main()
