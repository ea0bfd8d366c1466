"""Does a built set rank twelve retrievers as real questions do?

    python -m benchmarks.validity DATA qed-nq --size 200 --outputs DIR
    python -m benchmarks.validity DATA covid-qa --size 100 --documents 20 --outputs DIR

The build gets the corpus alone. Run it again with the same DIR and the model's replies are reused.
"""

import argparse
import json
import logging
import random
from pathlib import Path

import numpy as np
from scipy.stats import kendalltau

import ragsynth
from benchmarks.retrievers import NAMES, Retrievers
from ragsynth.curation.bias import mean_of, traits_of
from ragsynth.curation.overlap import REACH
from ragsynth.store.store import Store
from ragsynth.text.quotes import Haystack

RESAMPLES = 2000


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def answers_of(golden):
    """Where the reference starts in each alternative, or else where the quote does."""
    return [
        (span.doc_id, span.start_char + (Haystack(span.quote).find(golden.reference) or (0,))[0])
        for span in golden.evidence
    ]


def traits(asked, texts, titles):
    """What `balance` measures, of a person's question."""
    near = texts[asked["doc_id"]][max(0, asked["start"] - REACH) : asked["end"] + REACH]
    return traits_of(asked["user_input"], near, titles[asked["doc_id"]])


def row(name, hits, real, rng):
    def resampled(rows):
        return rows[rng.integers(len(rows), size=len(rows))].mean(axis=0)

    taus = [kendalltau(resampled(hits), resampled(real))[0] for _ in range(RESAMPLES)]
    low, high = np.nanpercentile(taus, [2.5, 97.5])
    rates, truth = hits.mean(axis=0), real.mean(axis=0)
    lead = 100 * (rates[2::4].mean() - rates[0::4].mean())
    return (
        f"| {name} | {len(hits)} | {kendalltau(rates, truth)[0]:.2f} ({low:.2f} to {high:.2f}) "
        f"| {100 * np.abs(rates - truth).mean():.1f} | {lead:+.1f} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpus")
    parser.add_argument("--size", type=int, required=True)
    parser.add_argument("--documents", type=int, help="use only the first so many")
    parser.add_argument("--outputs", type=Path, required=True)
    given = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("ragsynth").setLevel(logging.INFO)

    folder = given.data / "qa" / given.corpus
    documents = lines(folder / "corpus.jsonl")[: given.documents]
    corpus = given.outputs / f"{given.corpus}.jsonl"
    corpus.parent.mkdir(parents=True, exist_ok=True)
    corpus.write_text("".join(json.dumps(document) + "\n" for document in documents))
    sets = {}
    for name, build in (("curated", {}), ("raw", {"filters": "none"})):
        dataset = f"{given.corpus}-{name}"
        ragsynth.build(corpus, dataset, given.size, outputs=given.outputs, build=build)
        sets[name] = Store(given.outputs).golden_set(dataset).goldens

    titles = {document["doc_id"]: document["title"] for document in documents}
    asked = [each for each in lines(folder / "questions.jsonl") if each["doc_id"] in titles]
    retrievers = Retrievers(documents, given.outputs / "vectors")
    real = retrievers.hits(
        [each["user_input"] for each in asked], [[(e["doc_id"], e["start"])] for e in asked]
    )
    hits = {
        name: retrievers.hits([g.user_input for g in goldens], list(map(answers_of, goldens)))
        for name, goldens in sets.items()
    }
    curated = sets["curated"]
    hits["title only"] = retrievers.hits(
        [titles[golden.evidence[0].doc_id] for golden in curated], list(map(answers_of, curated))
    )

    rng = np.random.default_rng(0)
    print("| Questions | n | Kendall's tau (95%) | Mean gap, points | Dense less BM25, points |")
    print("|---|---|---|---|---|")
    for name, found in hits.items():
        print(row(name, found, real, rng))
    drawn, rest = np.split(rng.permutation(real), [given.size])
    print(row(f"people's, against the other {len(rest)}", drawn, rest, rng))
    print(row("people's, all", real, real, rng))
    for name, found in {"people's": real, **hits}.items():
        print(name, dict(zip(NAMES, found.mean(axis=0).round(2).tolist(), strict=True)))
    texts = {document["doc_id"]: document["text"] for document in documents}
    print("people's", mean_of([traits(each, texts, titles) for each in asked]))
    print("\nFifty to read:")
    for golden in random.Random(0).sample(curated, min(50, len(curated))):
        print(f"- {golden.user_input} => {golden.reference} || {golden.evidence[0].quote}")


if __name__ == "__main__":
    main()
