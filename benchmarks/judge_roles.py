"""Fits and writes the classifier of roles: `python -m benchmarks.judge_roles DATA`."""

import argparse
import json
import random
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from benchmarks import judge_data as data
from benchmarks.judge_sentences import SENTENCES
from ragsynth.local import roles
from ragsynth.text.claims import split_claims

PENALTY = 1 / 30
RARE = 3.0  # the say of a sentence that is no claim, of which there are far fewer
FOLDS = 5


def plain_claims(folder):
    """Sentences of passages and people's bare answers, which neither decline nor chat."""
    rng = random.Random(0)
    for name, count in (("ragtruth-qa", 250), ("mtrag", 150), ("jhars", 100)):
        texts = {c for row in data.responses(folder, name) for c in row["retrieved_contexts"]}
        claims = sorted({s for text in texts for s in split_claims(text)})
        usable = [each for each in claims if 25 < len(each.encode()) < 300]
        yield from rng.sample(usable, min(count, len(usable)))
    for name in data.QA_SETS:
        yield from (row["reference"] for row in data.questions(folder, name, held_out=False)[:80])


def fit(x, y):
    """Multinomial logistic regression on standardised features, folded back into raw weights."""
    mean, scale = x.mean(axis=0), x.std(axis=0) * x.shape[1] ** 0.5
    scale[-1] = 3.0  # the wording is one feature against hundreds, and needs a scale of its own
    z = np.column_stack([(x - mean) / scale, np.ones(len(x))])
    truth, say = np.eye(len(roles.ROLES))[y], np.where(y == 0, 1.0, RARE)[:, None]

    def loss(flat):
        weights = flat.reshape(len(roles.ROLES), -1)
        logits, penalised = z @ weights.T, weights * (np.arange(z.shape[1]) < x.shape[1])
        misfit = (
            -(say * truth * log_softmax(logits, axis=1)).sum() + PENALTY * (penalised**2).sum() / 2
        )
        return misfit, (
            (say * (softmax(logits, axis=1) - truth)).T @ z + PENALTY * penalised
        ).ravel()

    start = np.zeros(len(roles.ROLES) * z.shape[1])
    weights = minimize(loss, start, jac=True, method="L-BFGS-B").x.reshape(len(roles.ROLES), -1)
    raw = weights[:, :-1] / scale
    return np.column_stack([raw, weights[:, -1] - raw @ mean])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="a file that keeps model outputs between runs")
    given = parser.parse_args()
    data.remember_model_outputs(given.cache or Path(":memory:"))
    written = [(text, role) for role, texts in SENTENCES.items() for text in texts]
    cases = written + [(text, "claim") for text in plain_claims(given.data)]
    fitted = {}
    for language in ("en", "ja"):
        own = [case for case in cases if roles.language_of(case[0]) == language]
        x = np.array([roles.meaning(text) for text, _ in own], dtype=float)
        y = np.array([roles.ROLES.index(role) for _, role in own])
        fold, guess = np.arange(len(own)) % FOLDS, np.empty_like(y)
        for k in range(FOLDS):
            weights = fit(x[fold != k], y[fold != k])
            guess[fold == k] = (x[fold == k] @ weights[:, :-1].T + weights[:, -1]).argmax(axis=1)
        for at, role in enumerate(roles.ROLES):
            print(f"{language} {role}: {(guess[y == at] == at).sum()} of {(y == at).sum()} right")
        fitted[language] = fit(x, y).round(4).tolist()
    Path(roles.__file__).with_suffix(".json").write_text(json.dumps(fitted) + "\n")


if __name__ == "__main__":
    main()
