"""Deduplication at its default setting: accuracy on labelled pairs, then time and memory.

python -m benchmarks.dedup DATA
"""

import json
import random
import resource
import subprocess
import sys
import time
from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from ragsynth.curation.dedup import duplicates
from ragsynth.local.checker import LocalChecker
from ragsynth.local.hub import EMBEDDER
from ragsynth.local.judge import LocalJudge
from ragsynth.models.embedded import EmbeddedEmbedder
from ragsynth.records import Evidence, Golden
from ragsynth.settings.build import BuildSettings
from ragsynth.text.quotes import fold
from ragsynth.text.sentences import sentence_spans

PARAPHRASES = LocalChecker(LocalJudge()).paraphrases
PAIRS = 400  # of each kind, at random
SIMILARITY = BuildSettings().dedup_similarity


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def labelled(path):
    return [(Golden("a", row["a"]), Golden("b", row["b"]), row["label"]) for row in lines(path)]


def hard_negatives(folder):
    """Questions on one paragraph whose answers lie apart and differ."""
    texts = {row["doc_id"]: row["text"] for row in lines(folder / "corpus.jsonl")}
    spans = {doc_id: sentence_spans(text) for doc_id, text in texts.items()}
    paragraphs = defaultdict(list)
    for row in lines(folder / "questions.jsonl"):
        doc_id = row["doc_id"]
        start, end = next(span for span in spans[doc_id] if span[1] > row["start"])
        evidence = (Evidence(1, texts[doc_id][start:end], doc_id),)
        golden = Golden(row["id"], row["user_input"], row["reference"], evidence)
        paragraphs[doc_id, row["para_start"]].append(golden)
    return [
        (a, b, 0)
        for goldens in paragraphs.values()
        for a, b in combinations(goldens, 2)
        if fold(a.reference) not in fold(b.reference) and fold(b.reference) not in fold(a.reference)
    ]


def rate(hits, total):
    if not total:
        return "–"
    low, high = binomtest(hits, total).proportion_ci(method="wilson")
    return f"{hits}/{total}, {hits / total:.1%} ({low:.1%} to {high:.1%})"


def accuracy(data):
    hard = hard_negatives(data / "qa" / "xquad-en")
    covid = labelled(data / "pairs" / "covid-questions.jsonl")
    sets = {
        "covid-questions": covid,
        "covid-questions, all given one answer": [
            (replace(a, reference="soap"), replace(b, reference="soap"), label)
            for a, b, label in covid
        ],
        "jsts": labelled(data / "pairs" / "jsts.jsonl"),
        "xquad-en, with answers and evidence": hard,
        "xquad-en, questions alone": [
            (Golden("a", a.user_input), Golden("b", b.user_input), 0) for a, b, _ in hard
        ],
    }
    sets = {name: random.Random(0).sample(pairs, PAIRS) for name, pairs in sets.items()}
    texts = sorted({g.user_input for pairs in sets.values() for *two, _ in pairs for g in two})
    vectors = dict(zip(texts, EmbeddedEmbedder(EMBEDDER).embed(texts), strict=True))
    print("| Pairs | Paraphrases found | Distinct pairs merged | Precision |\n|---|---|---|---|")
    for name, pairs in sets.items():
        merged = {0: [], 1: []}
        for *two, label in pairs:
            matrix = np.array([vectors[golden.user_input] for golden in two])
            merged[label].append(bool(duplicates(two, matrix, SIMILARITY, PARAPHRASES)))
        right, wrong = sum(merged[1]), sum(merged[0])
        recall, merges = rate(right, len(merged[1])), rate(wrong, len(merged[0]))
        precision = f"{right / (right + wrong):.2f}" if merged[1] else "–"
        print(f"| {name} | {recall} | {merges} | {precision} |", flush=True)


def scale(count=50_000):
    """All are on one subject, at a cosine near 0.7, in closer clusters of five.

    Two of each five share an answer. The judge's time is left out, and its calls are counted.
    """
    rng, words = np.random.default_rng(0), random.Random(0)
    centres = (1.6 * rng.normal(size=384) + rng.normal(size=(count // 5, 384))).astype(np.float32)
    vectors = np.repeat(centres, 5, axis=0) + 0.3 * rng.normal(size=(count, 384)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    goldens = [
        Golden(
            str(n),
            f"How long does the {''.join(words.choices('abcdefghijklmnop', k=10))} part last?",
            f"{n - (n % 5 == 1)} hours",
        )
        for n in range(count)
    ]
    started = time.process_time()
    read = []
    duplicates(goldens, vectors, SIMILARITY, lambda *pair: read.append(pair))
    seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{count} candidates: {len(read)} pairs to judge, {seconds:.0f} CPU s, {peak:.0f} MB")


if __name__ == "__main__":
    if sys.argv[1] == "scale":
        scale()
    else:
        subprocess.run([sys.executable, "-m", "benchmarks.dedup", "scale"], check=True)
        accuracy(Path(sys.argv[1]))
