"""The local judge against people's labels: `python -m benchmarks.judge DATA [PART ...]`."""

import argparse
import random
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from rapidfuzz import fuzz
from scipy.stats import binomtest, rankdata, spearmanr

from benchmarks import judge_data as data
from benchmarks.judge_fit import examples, fit
from ragsynth.errors import ModelFailure
from ragsynth.local import nli
from ragsynth.local.contexts import indexed
from ragsynth.local.hub import ENGLISH, MULTILINGUAL, load
from ragsynth.local.judge import LocalJudge
from ragsynth.local.stances import THRESHOLD
from ragsynth.local.weights import WEIGHTS
from ragsynth.metrics.arithmetic import share
from ragsynth.metrics.catalogue import METRICS
from ragsynth.records import Exchange, Golden, Reply, Sample, Verdicts
from ragsynth.text.words import CJK, tokens

FOLDS = 5
Statistic = Callable[[np.ndarray, np.ndarray], float]


def auc(labels: np.ndarray, scores: np.ndarray, unscored: float = 0.5) -> float:
    """ROC-AUC. A pair that holds an unscored row (NaN) earns `unscored`: 0.5 is a coin's toss."""
    known = ~np.isnan(scores)
    true, false = labels[known].sum(), (~labels[known]).sum()
    wins = rankdata(scores[known])[labels[known]].sum() - true * (true + 1) / 2
    pairs = labels.sum() * (~labels).sum()
    return float((wins + unscored * (pairs - true * false)) / pairs)


def accuracy(labels: np.ndarray, scores: np.ndarray) -> float:
    return float(np.mean((scores >= THRESHOLD) == labels))


def kappa(labels: np.ndarray, scores: np.ndarray) -> float:
    ours, theirs = np.mean(scores >= THRESHOLD), labels.mean()
    chance = ours * theirs + (1 - ours) * (1 - theirs)
    return float((accuracy(labels, scores) - chance) / (1 - chance))


def interval(
    statistic: Statistic,
    labels: Sequence[object],
    scores: Sequence[float],
    groups: Sequence[object],
) -> str:
    """The statistic, with the 95% interval of 1,000 resamplings of whole groups."""
    truth, values = np.array(labels, dtype=bool), np.array(scores, dtype=float)
    members = [np.flatnonzero(np.array(groups) == group) for group in dict.fromkeys(groups)]
    rng = np.random.default_rng(0)
    draws = (
        np.concatenate([members[at] for at in rng.integers(len(members), size=len(members))])
        for _ in range(1000)
    )
    found = [statistic(truth[at], values[at]) for at in draws if 0 < truth[at].sum() < len(at)]
    low, high = np.percentile(found, [2.5, 97.5])
    return f"{statistic(truth, values):.3f} ({low:.2f}-{high:.2f})"


def faithfulness(folder: Path) -> None:
    """Each row is judged with weights fitted without its group."""
    sets = {name: data.responses(folder, name) for name in data.RESPONSE_SETS}
    fold: dict[str, int] = {}
    for rows in sets.values():
        groups = sorted({str(row["group"]) for row in rows})
        random.Random(0).shuffle(groups)
        fold |= {group: at % FOLDS for at, group in enumerate(groups)}
    seen = examples(folder)
    judges = [
        LocalJudge({**WEIGHTS, **fit(folder, seen, lambda g, k=k: fold.get(g) != k)})  # type: ignore[misc]
        for k in range(FOLDS)
    ]
    for name, rows in sets.items():
        labels, groups = [row["label"] for row in rows], [str(row["group"]) for row in rows]
        scores = [_faithfulness(judges[fold[str(row["group"])]], row) for row in rows]
        columns = {
            "faithfulness": [score[0] for score in scores],
            "faithfulness_confidence": [score[1] for score in scores],
            "word overlap": [_overlap(row) for row in rows],
        }
        if name == "mtrag":
            columns["published RAGAS"] = [row["published_ragas_faithfulness"] for row in rows]
        print(f"{name}: {len(rows)} rows, {np.isnan(columns['faithfulness']).sum()} unscored")
        for title, column in columns.items():
            worst = auc(np.array(labels, dtype=bool), np.array(column, dtype=float), unscored=0)
            print(f"  {title}: {interval(auc, labels, column, groups)}; worst case {worst:.3f}")
        confidence = np.nanmean(columns["faithfulness_confidence"])
        print(f"  mean confidence {confidence:.2f}; faithful by the labels {np.mean(labels):.2f}")


def edits(folder: Path) -> None:
    judge = LocalJudge()
    for language in ("en", "ja"):
        cases = data.edited_sentences(folder, language, held_out=True, each=50)
        cases += data.reworded_sentences(language, held_out=True)
        _rates(language, cases, lambda c: _all(judge.claims(Exchange("", c.text), c.contexts)))


def retrieval(folder: Path) -> None:
    judge = LocalJudge()
    for name in data.QA_SETS:
        cases = data.short_answers(folder, name, held_out=True, count=50)
        _rates(
            name,
            cases,
            lambda c: _all(judge.retrieval(Exchange(c.question, c.text), c.contexts)[1]),
        )


def relevance(folder: Path) -> None:
    judge = LocalJudge()
    by_kind = defaultdict(list)
    for case in data.replies(folder, held_out=True, count=50):
        by_kind[case.kind].append(case)
    for kind, cases in by_kind.items():
        labels = np.array([case.label for case in cases])
        scores = np.array([judge.relevance(Exchange(c.question, c.text)).value for c in cases])
        found = interval(auc, list(labels), list(scores), [case.group for case in cases])
        print(
            f"{kind}: {found}; own {scores[labels].mean():.2f}, other {scores[~labels].mean():.2f}"
        )


def stances(folder: Path) -> None:
    """Of the unsupported claims in RAGTruth, which kind did its annotators find there?"""
    judge, counts = LocalJudge(), Counter[tuple[str, str]]()
    for row in data.responses(folder, "ragtruth-qa"):
        said = Exchange(row["user_input"], row["response"])
        for claim in judge.claims(said, row["retrieved_contexts"]):
            kinds = [
                span["label_type"]
                for span in row["spans"]
                if fuzz.partial_ratio(span["text"], claim.text) > 85
            ]
            theirs = "conflict" if "Conflict" in "".join(kinds) else "baseless" if kinds else "none"
            counts[str(claim.stance), theirs] += 1
    print("stance against annotated fault:", dict(sorted(counts.items())))


def declines(folder: Path) -> None:
    """Each turn's reference is taken as the response."""
    judge, counts = LocalJudge(), Counter[tuple[str, str]]()
    for turn in data.read(folder / "conversations" / "turns.jsonl"):
        try:
            declined: str = judge.declines(Exchange(turn["user_input"], turn["reference"]))
        except ModelFailure:
            declined = "failed"
        counts[turn["answerability"], declined] += 1
    print("declined, by answerability:", dict(sorted(counts.items())))


def correctness(folder: Path) -> None:
    """A response is held against each accepted reference, and the best score counts."""
    rows = data.responses(folder, "nq301-correctness")
    labels, groups = [row["label"] for row in rows], [row["group"] for row in rows]
    print(f"nq301: {len(rows)} responses to {len(set(groups))} questions")
    for name in ("correctness", "factual_correctness", "token overlap"):
        column = [max(_measure(name, row, each) for each in row["references"]) for row in rows]
        found = (
            f"{s.__name__} {interval(s, labels, column, groups)}" for s in (auc, accuracy, kappa)
        )
        print(f"  {name}: {', '.join(found)}")


def completeness(folder: Path) -> None:
    """Spearman's correlation with people's mean rating, on the answers that models wrote."""
    rows = [row for row in data.responses(folder, "mtrag") if row["model"] != "reference"]
    ratings = np.array([np.mean(row["human"]["completeness"]) for row in rows])
    draws = np.random.default_rng(0).integers(len(rows), size=(1000, len(rows)))
    for name in ("correctness", "factual_correctness", "token overlap"):
        column = np.array([_measure(name, row, row["reference"]) for row in rows])
        low, high = np.percentile(
            [spearmanr(column[at], ratings[at])[0] for at in draws], [2.5, 97.5]
        )
        print(
            f"mtrag, {len(rows)}: {name} {spearmanr(column, ratings)[0]:.3f} ({low:.2f}-{high:.2f})"
        )


def speed(folder: Path) -> None:
    judge = LocalJudge()
    # Imports are paid for here. Each entailment model's load is in the first set that uses it.
    judge.relevance(Exchange("What comes first?", "The imports come first."))
    for name in data.RESPONSE_SETS:
        rows = random.Random(0).sample(data.responses(folder, name), 20)
        start = time.process_time()
        for row in rows:
            _faithfulness(judge, row)
        print(f"{name}: faithfulness {(time.process_time() - start) / len(rows):.2f} CPU s a row")
        if name == "mtrag":
            for row in rows:
                judge.relevance(Exchange(row["user_input"], row["response"]))
                wanted = Exchange(row["user_input"], row["reference"])
                judge.retrieval(wanted, row["retrieved_contexts"])
            print(
                f"{name}: four metrics {(time.process_time() - start) / len(rows):.2f} CPU s a row"
            )


def precision(folder: Path) -> None:
    """The eight-bit models against the library's own float32 ones."""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    for name, source in ((ENGLISH, "ragtruth-qa"), (MULTILINGUAL, "jnli")):
        tokenizer = load(AutoTokenizer.from_pretrained, name)
        model = load(AutoModelForSequenceClassification.from_pretrained, name).float()
        pairs = []
        for case in random.Random(0).sample(list(data.labelled_claims(folder, source)), 30):
            passages = indexed(case.contexts)
            premise = passages.premise(passages.evidence(case.text))
            with torch.inference_mode():
                logits = model(**tokenizer(premise, case.text, return_tensors="pt")).logits[0]
            exact = float(logits[0] - logits[1:].logsumexp(0))
            pairs.append((exact, nli.log_odds(name, premise, case.text)))
        full, small = np.array(pairs).T
        same, gap = np.sum((full > 0) == (small > 0)), np.abs(full - small)
        print(f"{name}: {same} of 30 agree; log-odds off by {gap.mean():.2f}, max {gap.max():.2f}")


def _faithfulness(judge: LocalJudge, row: data.Row) -> tuple[float, float]:
    try:
        claims = judge.claims(
            Exchange(row["user_input"], row["response"]), row["retrieved_contexts"]
        )
    except ModelFailure:
        claims = ()
    return (share(claims), judge.confidence(claims)) if claims else (np.nan, np.nan)


class _Direct:
    """The judge as the metrics call it, with no cache of replies between."""

    def run(self, method, *arguments):
        return getattr(LocalJudge(), method.name)(*arguments)


def _measure(name: str, row: data.Row, reference: str) -> float:
    """A row with no value counts as 0."""
    if name == "token overlap":
        wanted = set(tokens(reference))
        return len(wanted & set(tokens(row["response"]))) / max(1, len(wanted))
    sample = Sample(Golden("", row["user_input"], reference), Reply(row["response"]))
    try:
        return METRICS[name].compute(sample, _Direct()).value or 0.0
    except ModelFailure:
        return 0.0


def _all(verdicts: Verdicts) -> bool:
    return bool(verdicts) and share(verdicts) == 1


def _overlap(row: data.Row) -> float:
    """The share of the response's distinct words, or Japanese trigrams, in the contexts."""
    japanese = re.search(f"[{CJK}]", row["user_input"])
    pattern = r"(?=(...))" if japanese else r"\w+"
    words = set(re.findall(pattern, row["response"].lower()))
    held = set(re.findall(pattern, " ".join(row["retrieved_contexts"]).lower()))
    return len(words & held) / max(1, len(words))


def _rates(title: str, cases: list[data.Case], passes: Callable[[data.Case], bool]) -> None:
    right = defaultdict(list)
    for case in cases:
        try:
            right[case.kind].append(passes(case) == case.label)
        except ModelFailure:
            right[case.kind].append(False)
    for kind, found in right.items():
        low, high = binomtest(sum(found), len(found)).proportion_ci(method="wilson")
        print(f"{title} {kind}: {sum(found)} of {len(found)} right ({low:.2f}-{high:.2f})")


def main() -> None:
    # Speed comes first, while no model output is remembered.
    parts = [speed, faithfulness, stances, edits, retrieval, relevance]
    parts += [declines, correctness, completeness, precision]
    names = [part.__name__ for part in parts]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--cache", type=Path, help="a file that keeps model outputs between runs")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(names):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    chosen = [part for part in parts if part.__name__ in (arguments.parts or names)]
    if speed in chosen:
        chosen.pop(0)(arguments.data)
    data.remember_model_outputs(arguments.cache or Path(":memory:"))
    for part in chosen:
        part(arguments.data)


if __name__ == "__main__":
    main()
